package manifest

import (
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// cursor is a position in a file. It may point at keys that have yet to be added.
type cursor struct {
	file *file
	// node is the deepest node on the way that exists, and missing the keys below it that don't.
	node    *yaml.Node
	missing []string
	// owner is node's key, and inFlow whether node stands within braces or brackets.
	owner  *yaml.Node
	inFlow bool
	// address tells the position from every other in the file, and survives an edit.
	address string
	// obstacle says why nothing here may be edited, if so.
	obstacle string
}

func (f *file) root(document int) cursor {
	return cursor{file: f, address: strconv.Itoa(document)}.enter(f.documents[document])
}

func (c cursor) enter(n *yaml.Node) cursor {
	c.inFlow = c.inFlow || c.node != nil && c.node.Style&yaml.FlowStyle != 0
	c.node = resolve(n)
	if c.file.aliased[c.node] {
		c.obstacle = fmt.Sprintf("is shared through the anchor &%s; edit it by hand, or give the container its own value", c.node.Anchor)
	}
	return c
}

func (c cursor) key(name string) cursor {
	c.address = below(c.address, name)
	if len(c.missing) == 0 {
		if entries := entriesOf(c.node, name); len(entries) > 0 {
			if len(entries) > 1 || entries[0].merged {
				c.obstacle = fmt.Sprintf("comes from a merge key or a repeated key (%s); edit it by hand", name)
			}
			c.owner = entries[0].key
			return c.enter(entries[0].value)
		}
		if c.node.Kind != yaml.MappingNode && !isNull(c.node) {
			c.obstacle = "belongs under something that is not a mapping; correct the file or --mappings"
		}
	}
	c.missing = append(slices.Clip(c.missing), name)
	return c
}

// keys lists a mapping's keys, merged ones too.
func (c cursor) keys() (keys []string) {
	if !c.exists() || c.node.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i < len(c.node.Content); i += 2 {
		if key := c.node.Content[i]; key.Tag != "!!merge" {
			keys = append(keys, resolve(key).Value)
			continue
		}
		merged := c.enter(c.node.Content[i+1])
		for _, from := range append(merged.items(), merged) {
			keys = append(keys, from.keys()...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c cursor) items() []cursor {
	if !c.exists() || c.node.Kind != yaml.SequenceNode {
		return nil
	}
	items := make([]cursor, len(c.node.Content))
	for i, n := range c.node.Content {
		items[i] = c.enter(n)
		items[i].address, items[i].owner = below(c.address, strconv.Itoa(i)), nil
	}
	return items
}

func (c cursor) exists() bool { return len(c.missing) == 0 && !isNull(c.node) }

// text is the scalar here, or "".
func (c cursor) text() string {
	if !c.exists() {
		return ""
	}
	return c.node.Value
}

// spot identifies a position among all the files.
type spot struct {
	file    *file
	address string
}

func (c cursor) spot() spot { return spot{c.file, c.address} }

func (c cursor) String() string { return fmt.Sprintf("%s:%d", c.file.name, c.node.Line) }

func below(address, name string) string { return address + "\x00" + name }

type entry struct {
	key, value *yaml.Node
	merged     bool
}

// entriesOf gives the entries that compete for a key, the winner first. Kubernetes reads a mapping from
// top to bottom, so a merge key overrides what precedes it.
func entriesOf(mapping *yaml.Node, name string) []entry {
	if mapping.Kind != yaml.MappingNode {
		return nil
	}
	var entries []entry
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.Tag == "!!merge" && len(entries) == 0 {
			entries = mergedEntry(resolve(value), name)
		} else if resolve(key).Value == name {
			entries = append(entries, entry{key: key, value: value})
		}
	}
	return entries
}

func mergedEntry(from *yaml.Node, name string) []entry {
	sources := []*yaml.Node{from}
	if from.Kind == yaml.SequenceNode {
		sources = from.Content
	}
	for _, source := range sources {
		if found := entriesOf(resolve(source), name); len(found) > 0 {
			return []entry{{key: found[0].key, value: found[0].value, merged: true}}
		}
	}
	return nil
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }
