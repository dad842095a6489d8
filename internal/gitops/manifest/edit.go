package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Change is a new size for a container. A zero amount leaves that value alone, so another change that
// lands on the same value may raise it but not lower it.
type Change struct {
	Target
	Size compute.Size
	// Admit, unless nil, says why the workload's namespace would refuse a pod. It may fill in defaults.
	Admit func(*corev1.Pod) error

	// The rest is for WritePatches, which has no manifest to look at. Now is the present size, as far as it is known.
	Role workload.Role
	Now  compute.Size
	// NoPatch says why any patch could do harm, and NoListItem why the source's list of containers may lack this one.
	NoPatch, NoListItem error
}

// Edits is the new content of the files that change.
type Edits struct {
	files []editedFile
	notes []string
	noted map[string]bool
}

type editedFile struct {
	*file
	splices []splice
	edited  []byte
}

// assignment is a value to write.
type assignment struct {
	cursor
	text string
}

// resourceEdit gathers the changes that land on one request and limit.
type resourceEdit struct {
	bounds
	target           Target
	resource         compute.Resource
	requests, limits []int64
}

// Edit works out the edits, and writes nothing.
func (s *Set) Edit(changes []Change) *Edits {
	e := &Edits{noted: map[string]bool{}}
	var all []assignment
	for _, w := range e.gather(s, changes) {
		all = append(all, e.settle(w)...)
	}
	assignments := map[*file][]assignment{}
	for _, a := range e.keepValid(s, changes, all) {
		assignments[a.file] = append(assignments[a.file], a)
	}
	for _, f := range slices.SortedFunc(maps.Keys(assignments), func(a, b *file) int { return strings.Compare(a.name, b.name) }) {
		if f.readOnly != nil {
			e.note("%s is left as it is: %v; save it as UTF-8 YAML, or edit it by hand", f.name, f.readOnly)
			continue
		}
		splices, err := f.splicesFor(assignments[f])
		edited := f.spliced(0, len(f.data), splices)
		if err == nil {
			err = f.verify(edited, assignments[f])
		}
		if err != nil {
			e.note("%s is left as it is: %v; edit it by hand", f.name, err)
			continue
		}
		e.files = append(e.files, editedFile{f, splices, edited})
	}
	return e
}

// Notes says what was reported instead of edited, and why.
func (e *Edits) Notes() []string { return e.notes }

// Files names the files that would change.
func (e *Edits) Files() []string {
	var names []string
	for _, f := range e.files {
		names = append(names, f.name)
	}
	return names
}

func (e *Edits) gather(s *Set, changes []Change) []*resourceEdit {
	var edits []*resourceEdit
	byValue := map[[2]spot]*resourceEdit{}
	for _, change := range changes {
		report := func(err error) {
			switch {
			case change.Size == compute.Size{}:
			case errors.Is(err, errNoManifest):
				e.note("%s: not in the manifests; give its file to -f, or say where it comes from with --mappings", change.workload())
			default:
				e.note("%s: %v", change.Target, err)
			}
		}
		p, err := s.locate(change.Target)
		if err != nil {
			report(err)
			continue
		}
		for _, r := range compute.Resources() {
			b, err := p.bounds(r)
			if err != nil {
				report(err)
				continue
			}
			k := [2]spot{b.request.spot(), b.limit.spot()}
			w := byValue[k]
			if w == nil {
				w = &resourceEdit{bounds: b, target: change.Target, resource: r}
				byValue[k], edits = w, append(edits, w)
			}
			w.requests, w.limits = append(w.requests, change.Size.Request[r]), append(w.limits, change.Size.Limit[r])
		}
	}
	return edits
}

// settle decides a request and its limit together, so that the one never ends above the other.
func (e *Edits) settle(w *resourceEdit) []assignment {
	r := w.resource
	if w.limit.set && w.limit.amount == 0 {
		if slices.Max(w.requests) != 0 {
			e.note("%s: its %s stays, since no request may be above the limit of 0 at %s; remove that limit to have it sized", w.target, r, w.limit.cursor)
		}
		return nil
	}
	request := e.allowed(w, "request", w.request, largest(w.requests, w.effectiveRequest()))
	limit := largest(w.limits, compute.OrUnbounded(w.limit.amount))
	if limit != 0 {
		limit = max(limit, slices.Max(w.requests))
	}
	limit = cmp.Or(e.allowed(w, "limit", w.limit, limit), w.limit.amount)
	if limit != 0 && request > limit {
		e.note("%s: the %s request is held at its limit of %s (%s); raise the limit to allow %s", w.target, r, r.Format(limit), w.limit.cursor, r.Format(request))
		request = limit
	}
	if request == 0 || w.request.obstacle != "" {
		request = w.request.amount
	}
	if limit != w.limit.amount && limit < request {
		e.note("%s: the %s limit at %s stays, because %s would be below the request", w.target, r, w.limit.cursor, r.Format(limit))
		limit = w.limit.amount
	}
	var assignments []assignment
	if request != w.request.amount {
		text := r.Format(request)
		// The amount of a limit such as 1.1Gi is rounded up, and so above it.
		if limit == w.limit.amount && limit != 0 && w.limit.quantity.Cmp(r.Quantity(request)) < 0 {
			text = w.limit.spelling
		}
		assignments = append(assignments, assignment{w.request.cursor, text})
	}
	if limit != w.limit.amount {
		assignments = append(assignments, assignment{w.limit.cursor, r.Format(limit)})
	}
	return assignments
}

// largest picks among amounts, where zero speaks for the current one. It gives zero if that wins.
func largest(amounts []int64, current int64) int64 {
	most := slices.Max(amounts)
	if most <= current && slices.Contains(amounts, 0) {
		return 0
	}
	return most
}

// allowed gives the amount, or zero and a note if the value may not be edited.
func (e *Edits) allowed(w *resourceEdit, what string, v value, amount int64) int64 {
	if amount == 0 || amount == v.amount || v.obstacle == "" {
		return amount
	}
	e.note("%s: the %s %s should be %s, but at %s it %s", w.target, w.resource, what, w.resource.Format(amount), v.cursor, v.obstacle)
	return 0
}

func (e *Edits) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !e.noted[note] {
		e.noted[note], e.notes = true, append(e.notes, note)
	}
}
