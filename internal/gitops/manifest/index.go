package manifest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/snug-k8s/snug/internal/model/workload"
)

const (
	// everyNamespace files an entry for those who name none, and so agree with any.
	everyNamespace = "*"
	// anyName files a pattern, which has to be tried on each name.
	anyName = "*"
)

// nameIndex holds positions in a list, by name and then namespace.
type nameIndex map[[2]string][]int

func (x nameIndex) add(namespace, name string, position int) {
	for _, key := range [][2]string{{name, namespace}, {name, everyNamespace}} {
		x[key] = append(x[key], position)
	}
}

// find lists in order the entries with one of the names, in a namespace that either side may have left out.
func (x nameIndex) find(namespace string, names ...string) (positions []int) {
	namespaces := []string{namespace, ""}
	if namespace == "" {
		namespaces = []string{everyNamespace}
	}
	for _, name := range names {
		for _, namespace := range namespaces {
			positions = append(positions, x[[2]string{name, namespace}]...)
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// index keeps a lookup from going through all objects, or all mappings, for each workload.
type index struct {
	// sources holds the objects of a kind that the table knows, and values the table's entries for Helm values.
	sources, values nameIndex
	// makers are the table's entries that name workloads, if there is an object of their kind.
	makers []source
}

func indexOf(objects []object, t table) index {
	x := index{sources: nameIndex{}, values: nameIndex{}}
	known := map[schema.GroupKind]bool{}
	for i, o := range objects {
		if _, seen := known[o.GroupKind()]; !seen {
			sources := t.sourcesFor(o.Ref)
			known[o.GroupKind()] = len(sources) > 0
			x.makers = append(x.makers, slices.DeleteFunc(sources, func(s source) bool { return len(s.Workloads.Names) == 0 })...)
		}
		if known[o.GroupKind()] {
			x.sources.add(o.Namespace, o.Name, i)
		}
	}
	for i, v := range t.Values {
		name := v.Workload
		if strings.ContainsAny(name, `*?[\`) {
			name = anyName
		}
		x.values.add(v.Namespace, name, i)
	}
	return x
}

// valuesFor lists in order the table's entries that may be for one of the owners.
func (x index) valuesFor(owners []workload.Ref) (positions []int) {
	for _, owner := range owners {
		positions = append(positions, x.values.find(owner.Namespace, owner.Name, anyName)...)
	}
	slices.Sort(positions)
	return positions
}
