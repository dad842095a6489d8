package crd

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
)

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

// alternatives repairs anyOf, oneOf and allOf, where a structural schema allows validation but no types.
func (r *repair) alternatives(n *node, at place) {
	// The server tolerates exactly this, in this order.
	intOrString := []node{{Type: "integer"}, {Type: "string"}}
	if same(n.AnyOf, intOrString) && (n.XIntOrString || preserves(n) || n.Type != "") {
		return
	}
	for _, branches := range []*[]node{&n.AnyOf, &n.OneOf} {
		switch types := typesOf(*branches); {
		case n.Type != "" || len(types) < 2:
		case slices.Equal(types, []string{"integer", "string"}) && len(*branches) == 2 && !slices.ContainsFunc(*branches, hasEnum) &&
			(branches == &n.AnyOf || n.AnyOf == nil):
			// Bounds apply only to numbers and patterns only to strings, so both can always hold.
			n.AllOf = append(n.AllOf, constraintsOf(*branches)...)
			*branches = nil
			n.AnyOf, n.XIntOrString, n.XPreserveUnknownFields = intOrString, true, nil
			r.note(NotStructural, at, "is an integer or a string, in a form that the server refuses", "set x-kubernetes-int-or-string: true, with integer first in anyOf")
			return
		case len(constraintsOf(*branches)) == 0:
			*branches, n.XIntOrString, n.XPreserveUnknownFields = nil, false, new(true)
			r.note(NotStructural, at, "has a choice of types, which a CRD can't express", "remove the choice and "+addPreserve+", which allows any value")
		}
	}
	lifted := false
	for _, branches := range [][]node{n.AllOf, n.AnyOf, n.OneOf} {
		if len(typesOf(branches)) > 1 {
			continue
		}
		for i := range branches {
			lifted = lift(n, &branches[i]) || lifted
		}
	}
	if lifted {
		r.note(NotStructural, at, "describes fields or types inside allOf, anyOf or oneOf", "describe them outside, and leave the validation inside")
	}
}

func hasEnum(n node) bool { return len(n.Enum) > 0 }

func typesOf(branches []node) (types []string) {
	for _, branch := range branches {
		types = append(types, branch.Type)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// constraintsOf returns what the branches ask for beyond a type.
func constraintsOf(branches []node) (constraints []node) {
	for _, branch := range branches {
		branch.Type, branch.Format, branch.Title, branch.Description = "", "", "", ""
		if !isEmpty(branch) {
			constraints = append(constraints, branch)
		}
	}
	return constraints
}

// lift moves the structure in a branch out to n. A type that contradicts n's stays, for the validator to report.
func lift(n, branch *node) (changed bool) {
	if branch.Type != "" && !n.XIntOrString && (n.Type == "" || n.Type == branch.Type) {
		n.Type, branch.Type, changed = branch.Type, "", true
	}
	if branch.Title != "" || branch.Description != "" {
		branch.Title, branch.Description, changed = "", "", true
	}
	for _, name := range slices.Sorted(maps.Keys(branch.Properties)) {
		inner := branch.Properties[name]
		outer, described := n.Properties[name]
		changed = lift(&outer, &inner) || !described || changed
		branch.Properties[name] = inner
		setProperty(n, name, outer)
	}
	if branch.Items != nil && branch.Items.Schema != nil && n.Items != nil && n.Items.Schema != nil {
		changed = lift(n.Items.Schema, branch.Items.Schema) || changed
	}
	return changed
}
