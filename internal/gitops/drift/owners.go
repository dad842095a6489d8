package drift

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/snug-k8s/snug/internal/gitops/convert"
)

// owners tells, at one place in a live object, which fields the manifest answers for and which it doesn't.
type owners struct{ ours, theirs ownership }

func (o owners) at(step fieldpath.PathElement) owners {
	return owners{o.ours.at(step), o.theirs.at(step)}
}

// ownership is a field set as seen from one place in an object.
type ownership struct {
	// whole is true where the value itself is in the set, and not just something in it.
	whole bool
	below *fieldpath.Set
}

func (o ownership) at(step fieldpath.PathElement) ownership {
	if o.below == nil {
		return ownership{}
	}
	below, _ := o.below.Children.Get(step)
	return ownership{o.below.Members.Has(step), below}
}

func (o ownership) none() bool { return !o.whole && o.below == nil }

// ownersOf gives the manifest the fields of the last apply, and those that someone added by hand.
func ownersOf(live *unstructured.Unstructured, written fields, root node) owners {
	ours, theirs := fieldpath.NewSet(), fieldpath.NewSet()
	entries := live.GetManagedFields()
	applier := applierOf(entries, fieldSetOf(written, root))
	serverSide := false
	for _, entry := range entries {
		managed := fieldSetIn(entry)
		applied := entry.Operation == metav1.ManagedFieldsOperationApply
		switch {
		case entry.Subresource != "", entry.Manager != applier && !editsByHand(entry.Manager):
			theirs = theirs.Union(managed)
			continue
		case !applied && !deploys(entry.Manager):
			// A label or annotation that came by an update is somebody's bookkeeping.
			managed = withoutMetadata(managed)
		}
		serverSide = serverSide || applied
		ours = ours.Union(managed)
	}
	// After a move to server-side apply, the annotation is stale.
	last := &unstructured.Unstructured{}
	if !serverSide && last.UnmarshalJSON([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])) == nil {
		if last, _, err := convert.ToCurrent(last); err == nil {
			ours = ours.Union(asStored(fieldSetOf(content(last).Object, root)))
		}
	}
	return owners{ownership{below: ours}, ownership{below: theirs}}
}

// applierOf picks the manager that owns most of the manifest's fields. It is empty if none could have applied it.
func applierOf(entries []metav1.ManagedFieldsEntry, written *fieldpath.Set) (applier string) {
	best := 0
	for _, entry := range entries {
		score := 2 * written.Intersection(fieldSetIn(entry)).Size()
		if deploys(entry.Manager) {
			score++
		}
		if score > best && entry.Subresource == "" && !editsByHand(entry.Manager) {
			applier, best = entry.Manager, score
		}
	}
	return applier
}

func deploys(manager string) bool {
	return slices.Contains([]string{
		"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace",
		"helm", "helm-controller", "kustomize-controller", "argocd-controller",
	}, manager)
}

func editsByHand(manager string) bool {
	return slices.Contains([]string{"kubectl-edit", "kubectl-patch", "kubectl-set"}, manager)
}

// fieldSetIn is empty for an entry that can't be read.
func fieldSetIn(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := fieldpath.NewSet()
	if entry.FieldsV1 == nil || set.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
		return fieldpath.NewSet()
	}
	return asStored(set)
}

// asStored adds the data that a Secret's stringData becomes.
func asStored(set *fieldpath.Set) *fieldpath.Set {
	data := fieldpath.NewSet()
	for path := range set.All() {
		if path[0].Equals(fieldpath.FieldNameElement("stringData")) {
			data.Insert(append(fieldpath.Path{fieldpath.FieldNameElement("data")}, path[1:]...))
		}
	}
	return set.Union(data)
}

// fieldSetOf is what applying an object would own. The library's ToFieldSet takes only what fits the schema.
func fieldSetOf(object fields, root node) *fieldpath.Set {
	set := fieldpath.NewSet()
	var walk func(value any, n node, path fieldpath.Path)
	walk = func(value any, n node, path fieldpath.Path) {
		object, _ := value.(fields)
		items, _ := value.([]any)
		switch {
		case len(object) > 0:
			for name, field := range object {
				walk(field, fieldOf(n, name), append(path, fieldpath.FieldNameElement(name)))
			}
		case len(items) > 0 && isKeyed(n):
			for _, item := range items {
				path := append(path, keyOf(item, n))
				set.Insert(path)
				walk(item, itemOf(n), path)
			}
		default:
			set.Insert(path)
		}
	}
	walk(object, root, nil)
	return set
}

// withoutMetadata leaves out the metadata of an object and of its templates, but for those in lists.
func withoutMetadata(set *fieldpath.Set) *fieldpath.Set {
	rest := fieldpath.NewSet()
	for path := range set.All() {
		i := slices.IndexFunc(path, func(step fieldpath.PathElement) bool { return step.FieldName == nil || *step.FieldName == "metadata" })
		if i < 0 || path[i].FieldName == nil {
			rest.Insert(path)
		}
	}
	return rest
}
