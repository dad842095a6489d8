package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/snug-k8s/snug/internal/gitops/convert"
	"github.com/snug-k8s/snug/internal/gitops/crd"
	"github.com/snug-k8s/snug/internal/gitops/manifest"
	"github.com/snug-k8s/snug/internal/model/untyped"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// item is an object, with what several rules need of it.
type item struct {
	manifest.Object
	ref     workload.Ref
	content fields
	// written is what its author wrote. In a cluster that is the last applied manifest, or nil.
	written *unstructured.Unstructured
	// spec is in the current API version, and foreign holds the fields that don't belong to the written one.
	spec    fields
	foreign []string
	// owner is its controller, if it has one.
	owner workload.Ref
	// pods is nil unless it has a pod template or is a pod.
	pods *pods
	// err says why it can't be understood.
	err error
}

func (it *item) is(group, kind string) bool { return it.ref.Group == group && it.ref.Kind == kind }

// String tells where to find it.
func (it *item) String() string {
	if it.File == "" {
		return it.ref.String()
	}
	return fmt.Sprintf("%s (%s:%d)", it.ref, it.File, it.Line())
}

// inventory indexes the objects.
type inventory struct {
	Input
	items []*item
	// named is keyed by refs without a namespace, since a file may leave that out.
	named       map[workload.Ref][]*item
	inNamespace map[string][]*item
	limitRanges []*item
	definitions map[schema.GroupKind]definition
	autoscalers []*autoscaler
	// families groups the autoscalers whose targets have the same owner, or are the same.
	families map[workload.Ref][]*autoscaler
}

func newInventory(in Input) *inventory {
	v := &inventory{
		Input: in, named: map[workload.Ref][]*item{}, inNamespace: map[string][]*item{},
		definitions: map[schema.GroupKind]definition{}, families: map[workload.Ref][]*autoscaler{},
	}
	for _, o := range in.Definitions {
		v.define(o)
	}
	for _, o := range in.Objects {
		it := itemOf(o, in.Live)
		if crd.Is(o.Unstructured) {
			it.ref.Namespace = ""
			v.define(o.Unstructured)
		}
		v.items = append(v.items, it)
		v.named[anywhere(it.ref)] = append(v.named[anywhere(it.ref)], it)
	}
	v.dropPatches()
	for _, it := range v.items {
		v.inNamespace[it.ref.Namespace] = append(v.inNamespace[it.ref.Namespace], it)
		if it.is("", "LimitRange") {
			v.limitRanges = append(v.limitRanges, it)
		}
	}
	for _, it := range v.items {
		if a := autoscalerOf(it); a != nil && !v.isGenerated(a) {
			v.aim(a)
			v.autoscalers, v.families[a.top()] = append(v.autoscalers, a), append(v.families[a.top()], a)
		}
	}
	return v
}

func itemOf(o manifest.Object, live bool) *item {
	it := &item{Object: o, content: o.Object, written: o.Unstructured}
	if live {
		it.written = &unstructured.Unstructured{}
		if json.Unmarshal([]byte(o.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &it.written.Object) != nil {
			it.written = nil
		}
	}
	readable := o.Unstructured
	if o.GetAPIVersion() == "autoscaling/v2" {
		// v2beta2 has the same fields, and its conversion knows those of older versions.
		readable = o.DeepCopy()
		readable.SetAPIVersion("autoscaling/v2beta2")
	}
	current, notes, err := convert.ToCurrent(readable)
	if err != nil {
		current, it.err = o.Unstructured, err
	}
	it.ref = workload.LenientRefTo(o.Namespace, current.GetAPIVersion(), current.GetKind(), current.GetName())
	it.spec, it.foreign, it.pods = untyped.At[fields](current.Object, "spec"), notes.Foreign, podsOf(it.ref, current.Object)
	if owner := metav1.GetControllerOfNoCopy(o); owner != nil {
		it.owner = workload.RefTo(o.Namespace, owner.APIVersion, owner.Kind, owner.Name)
	}
	return it
}

// dropPatches leaves out what looks like a Kustomize patch: a namesake of a whole object, without its selector or target.
func (v *inventory) dropPatches() {
	whole := func(it *item) bool {
		return untyped.Has(it.spec, "selector") || untyped.Has(it.spec, "scaleTargetRef") || untyped.Has(it.spec, "targetRef") || untyped.Has(it.spec, "schedule")
	}
	for ref, namesakes := range v.named {
		if !v.Live && slices.ContainsFunc(namesakes, whole) {
			v.named[ref] = slices.DeleteFunc(namesakes, func(it *item) bool { return !whole(it) })
		}
	}
	v.items = slices.DeleteFunc(v.items, func(it *item) bool { return !v.Live && !slices.Contains(v.named[anywhere(it.ref)], it) })
}

func anywhere(ref workload.Ref) workload.Ref {
	ref.Namespace = ""
	return ref
}

// find gives the object that another means by a ref, or nil. Of several, it takes one that agrees on the
// namespace, and then the nearest among the folders.
func (v *inventory) find(ref workload.Ref, from *item) (best *item) {
	closeness := func(it *item) int {
		if it.ref.Namespace == ref.Namespace {
			return 1<<16 + sharedSteps(it.File, from.File)
		}
		return sharedSteps(it.File, from.File)
	}
	for _, it := range v.named[anywhere(ref)] {
		if agree(it.ref.Namespace, ref.Namespace) && (best == nil || closeness(it) >= closeness(best)) {
			best = it
		}
	}
	return best
}

// agree compares two namespaces, either of which a file may have left out.
func agree(a, b string) bool { return cmp.Or(a, b) == cmp.Or(b, a) }

func sharedSteps(a, b string) (count int) {
	as, bs := strings.Split(a, string(filepath.Separator)), strings.Split(b, string(filepath.Separator))
	for count < min(len(as), len(bs)) && as[count] == bs[count] {
		count++
	}
	return count
}
