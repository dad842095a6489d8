package crd

import (
	"maps"
	"slices"
)

// place is where a node is in its schema.
type place struct {
	// path holds the keys that lead to the node in the CRD as written.
	path []string
	// field is what the node describes, such as .spec.ports[].name. It is empty at the root.
	field string
	// name is the node's key among its parent's properties, if it has one.
	name   string
	parent *node
	depth  int
	// sheltered is set where the server keeps unknown fields, whatever the node says.
	sheltered bool
}

func (p place) isRoot() bool { return p.parent == nil }

func (p place) below(parent *node, field string, keys ...string) place {
	return place{path: slices.Concat(p.path, keys), field: p.field + field, parent: parent, depth: p.depth + 1}
}

// walk visits n, then the nodes that n has after the visit, in a stable order.
func walk(n *node, at place, visit func(*node, place)) {
	visit(n, at)
	for _, name := range slices.Sorted(maps.Keys(n.Properties)) {
		child, next := n.Properties[name], at.below(n, "."+name, "properties", name)
		next.name = name
		next.sheltered = name == "metadata" && (at.isRoot() || n.XEmbeddedResource) || at.sheltered && at.name != ""
		walk(&child, next, visit)
		n.Properties[name] = child
	}
	if n.Items != nil && n.Items.Schema != nil {
		next := at.below(n, "[]", "items")
		next.sheltered = at.sheltered || preserves(n)
		walk(n.Items.Schema, next, visit)
	}
	if n.AdditionalProperties != nil && n.AdditionalProperties.Schema != nil {
		walk(n.AdditionalProperties.Schema, at.below(n, ".*", "additionalProperties"), visit)
	}
}

func preserves(n *node) bool { return n.XPreserveUnknownFields != nil && *n.XPreserveUnknownFields }

// prunes reports whether the server drops the fields of an object that n doesn't list.
func prunes(n *node, at place) bool {
	return n.Type == "object" && n.AdditionalProperties == nil && !preserves(n) && !at.sheltered
}

func setProperty(n *node, name string, property node) {
	if n.Properties == nil {
		n.Properties = map[string]node{}
	}
	n.Properties[name] = property
}

func anyObject() node { return node{Type: "object", XPreserveUnknownFields: new(true)} }
