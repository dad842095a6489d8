package drift

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// A place is somewhere in an object.
type place struct {
	path   string
	steps  []string
	schema node
	// builtIn is true in Kubernetes' own kinds, whose schemas leave most defaults out.
	builtIn bool
	holders []holder
}

func (p place) field(name string) place {
	path := strings.TrimPrefix(p.path+"."+name, ".")
	if name == "" || strings.ContainsAny(name, `./[]" `) {
		path = p.path + "[" + strconv.Quote(name) + "]"
	}
	return place{path, append(slices.Clip(p.steps), name), fieldOf(p.schema, name), p.builtIn, p.holders}
}

func (p place) item(label string, index int) place {
	return place{p.path + "[" + label + "]", append(slices.Clip(p.steps), strconv.Itoa(index)), itemOf(p.schema), p.builtIn, p.holders}
}

// step counts back from the last, which is 0.
func (p place) step(back int) string {
	if back >= len(p.steps) {
		return ""
	}
	return p.steps[len(p.steps)-1-back]
}

func (p place) change(what ChangeType, live, next any) []Change {
	return []Change{{Type: what, Path: p.path, Cluster: live, File: next, steps: p.steps, holders: p.holders}}
}

// compare lists what differs in meaning between a live value and the next. Nil stands for an absent value.
func (p place) compare(live, next any) []Change {
	liveFields, liveIsObject := live.(fields)
	nextFields, nextIsObject := next.(fields)
	liveItems, liveIsList := live.([]any)
	nextItems, nextIsList := next.([]any)
	absent := live == nil || next == nil
	switch {
	case liveIsObject && nextIsObject, absent && isMap(p.schema) && (liveIsObject || nextIsObject):
		return p.compareFields(liveFields, nextFields)
	case liveIsList && nextIsList, absent && isKeyed(p.schema) && (liveIsList || nextIsList):
		return p.compareItems(liveItems, nextItems)
	case compact(live) == compact(next), p.holdsQuantity() && sameQuantity(live, next):
		return nil
	case live == nil:
		return p.change(Added, nil, next)
	case next == nil:
		return p.change(Removed, live, nil)
	}
	return p.change(Changed, live, next)
}

func (p place) compareFields(live, next fields) (changes []Change) {
	both := fields{}
	maps.Copy(both, live)
	maps.Copy(both, next)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		field := p.field(name)
		field.holders = append(slices.Clip(p.holders), holder{live, next, name})
		found := field.compare(live[name], next[name])
		if next[name] == nil && !isMap(p.schema) && field.isDefault(live[name], next) {
			for i := range found {
				found[i].refilled = true
			}
		}
		changes = append(changes, found...)
	}
	return changes
}

// holdsQuantity goes by the schema. Where that gives no type, as in many CRDs, it knows a container's resources.
func (p place) holdsQuantity() bool {
	return strings.Contains(p.schema.Pattern, quantityMark) ||
		p.schema.Type == "" && p.step(2) == "resources" && (p.step(1) == "requests" || p.step(1) == "limits")
}

func sameQuantity(a, b any) bool {
	x, xOK := quantityOf(a)
	y, yOK := quantityOf(b)
	return xOK && yOK && x.Cmp(y) == 0
}

func quantityOf(value any) (resource.Quantity, bool) {
	text := strings.Trim(compact(value), `"`)
	// Arithmetic on 1e999999999 would take minutes.
	if vast, _ := regexp.MatchString(`[eE][-+]?\d{3}`, text); vast {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}
