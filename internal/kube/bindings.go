package kube

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/status"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Binding is a policy.Binding with the object that it was read from: an Autoscaler or a VPA.
type Binding struct {
	policy.Binding
	client.Object
	// Recommended is the recommendation in a VPA's status.
	Recommended status.Recommended
}

// VPA returns the binding's object if it is a VerticalPodAutoscaler, or else nil. Its recommendation is in Recommended.
func (c *Binding) VPA() *vpav1.VerticalPodAutoscaler {
	vpa, _ := c.Object.(*vpav1.VerticalPodAutoscaler)
	return vpa
}

// Autoscaler returns the binding's object if it is an Autoscaler, or else nil.
func (c *Binding) Autoscaler() *snugv1.Autoscaler {
	autoscaler, _ := c.Object.(*snugv1.Autoscaler)
	return autoscaler
}

func autoscalerOf(object *unstructured.Unstructured) metav1.Object {
	return bindingOf(object, &snugv1.Autoscaler{}, policy.OfAutoscaler)
}

func vpaOf(object *unstructured.Unstructured) metav1.Object {
	vpa := &vpav1.VerticalPodAutoscaler{}
	binding := bindingOf(object, vpa, policy.OfVPA)
	binding.Recommended, vpa.Status.Recommendation = status.RecommendedOf(vpa.Status.Recommendation), nil
	return binding
}

func bindingOf[T client.Object](from *unstructured.Unstructured, object T, read func(T) policy.Binding) *Binding {
	unstructured.RemoveNestedField(from.Object, "metadata", "managedFields")
	// Metadata converts first, so it is whole even if the spec is not.
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(from.Object, object)
	binding := &Binding{Binding: read(object), Object: object}
	if err != nil {
		binding.Invalid, binding.Policy = fmt.Sprintf("a value can't be read: %v", err), policy.Default()
	}
	return binding
}

func targetKey(ref workload.Ref) string {
	return ref.Namespace + "/" + ref.Group + "/" + ref.Kind + "/" + ref.Name
}

func (v *View) wakeOnSpecChange() cache.ResourceEventHandler {
	return handle(func(before, after *Binding) {
		if before == nil || after == nil || before.GetGeneration() != after.GetGeneration() {
			v.changed(cmp.Or(after, before).GetNamespace())
		}
	})
}

func (v *View) bindingStores() []cache.Indexer {
	if vpas := v.vpas.Load(); vpas != nil {
		return []cache.Indexer{v.autoscalers, *vpas}
	}
	return []cache.Indexer{v.autoscalers}
}

// Bindings lists the Autoscalers and VPAs of a namespace, or of all if it is empty.
func (v *View) Bindings(namespace string) (bindings []*Binding) {
	for _, store := range v.bindingStores() {
		bindings = append(bindings, inNamespace[*Binding](store, namespace)...)
	}
	return bindings
}

// Targeted is true if an Autoscaler or a VPA names this very object.
func (v *View) Targeted(ref workload.Ref) bool {
	return len(v.addBindings(nil, workload.Chain{Links: []workload.Link{{Ref: ref}}})) > 0
}

func (v *View) addBindings(bindings []*Binding, chain workload.Chain) []*Binding {
	for _, link := range chain.Links {
		for _, store := range v.bindingStores() {
			for _, binding := range byIndex[*Binding](store, targetIndex, targetKey(link.Ref)) {
				if !slices.ContainsFunc(bindings, func(c *Binding) bool { return c.GetUID() == binding.GetUID() }) {
					bindings = append(bindings, binding)
				}
			}
		}
	}
	slices.SortFunc(bindings, func(a, b *Binding) int { return a.CompareAge(&b.Binding) })
	return bindings
}
