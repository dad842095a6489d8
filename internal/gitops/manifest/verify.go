package manifest

import (
	"errors"
	"maps"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// verify parses the edited file afresh, and checks that the assignments are all that differs.
func (f *file) verify(edited []byte, assignments []assignment) error {
	after := &file{name: f.name, data: edited}
	if after.parse() != nil || f.isJSON && !after.isJSON {
		return errors.New("the edit would break its syntax")
	}
	want, got := f.leaves(), after.leaves()
	for _, a := range assignments {
		// The null or {} that the new keys went into is no longer a leaf.
		delete(want, strings.TrimSuffix(a.address, below("", strings.Join(a.missing, below("", "")))))
		want[a.address] = leaf{text: a.text, tag: got[a.address].tag}
	}
	if !maps.Equal(want, got) {
		return errors.New("the edit would change more than the resources")
	}
	return nil
}

type leaf struct{ tag, text string }

// leaves gives every scalar and empty collection by its address, with aliases expanded.
func (f *file) leaves() map[string]leaf {
	leaves := map[string]leaf{}
	var walk func(n *yaml.Node, address string)
	walk = func(n *yaml.Node, address string) {
		n = resolve(n)
		switch {
		case len(n.Content) == 0:
			leaves[address] = leaf{n.Tag, n.Value}
		case n.Kind == yaml.MappingNode:
			for i := 0; i < len(n.Content); i += 2 {
				walk(n.Content[i+1], below(address, resolve(n.Content[i]).Value))
			}
		default:
			for i, item := range n.Content {
				walk(item, below(address, strconv.Itoa(i)))
			}
		}
	}
	for i, document := range f.documents {
		walk(document, strconv.Itoa(i))
	}
	return leaves
}
