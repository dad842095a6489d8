package kube

import (
	"cmp"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/untyped"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// ReplicaScaler is something that sets a workload's replicas: an HPA, or a KEDA ScaledObject.
type ReplicaScaler struct {
	metav1.ObjectMeta
	// HPA is nil for a ScaledObject.
	HPA    *autoscalingv2.HorizontalPodAutoscaler
	target workload.Ref
}

func (r *ReplicaScaler) String() string {
	if r.HPA == nil {
		return "ScaledObject/" + r.Name
	}
	return "HorizontalPodAutoscaler/" + r.Name
}

// Snugs is true for an HPA that an Autoscaler owns.
func (r *ReplicaScaler) Snugs() bool {
	owner := metav1.GetControllerOfNoCopy(r)
	return owner != nil && owner.Kind == "Autoscaler" && owner.APIVersion == snugv1.GroupVersion().String()
}

func (v *View) hpaFeed() feed {
	const resource = "horizontalpodautoscalers"
	source := cache.NewListWatchFromClient(v.typed.AutoscalingV2().RESTClient(), resource, v.options.Namespace, fields.Everything())
	return feed{
		resource: autoscalingv2.SchemeGroupVersion.WithResource(resource), example: &autoscalingv2.HorizontalPodAutoscaler{},
		list: source.ListWithContext, watch: source.WatchWithContext,
		transform: strip(func(hpa *autoscalingv2.HorizontalPodAutoscaler) *ReplicaScaler {
			hpa.ManagedFields = nil
			target := hpa.Spec.ScaleTargetRef
			return &ReplicaScaler{identity(hpa), hpa, workload.LenientRefTo(hpa.Namespace, target.APIVersion, target.Kind, target.Name)}
		}),
		handler: handle(func(before, after *ReplicaScaler) {
			if before == nil || after == nil || !horizontal.Same(before.HPA.Spec, after.HPA.Spec) {
				v.changed(cmp.Or(after, before).Namespace)
			}
		}),
	}
}

func scaledObjectOf(object *unstructured.Unstructured) metav1.Object {
	target := func(field string) string { return untyped.Text(object.Object, "spec", "scaleTargetRef", field) }
	return &ReplicaScaler{
		ObjectMeta: identity(object),
		target:     workload.LenientRefTo(object.GetNamespace(), target("apiVersion"), cmp.Or(target("kind"), "Deployment"), target("name")),
	}
}

// Target is what it scales.
func (r *ReplicaScaler) Target() workload.Ref { return r.target }

// ReplicaScalers lists what scales the workload or any of its owners: in a fixed order with ScaledObjects first.
func (v *View) ReplicaScalers(w *Workload) (all []*ReplicaScaler) {
	stores := []cache.Indexer{v.hpas}
	if scaledObjects := v.scaledObjects.Load(); scaledObjects != nil {
		stores = append(stores, *scaledObjects)
	}
	for _, store := range stores {
		for _, link := range w.Chain.FromWorkload() {
			all = append(all, byIndex[*ReplicaScaler](store, targetIndex, targetKey(link.Ref))...)
		}
	}
	slices.SortFunc(all, func(a, b *ReplicaScaler) int { return cmp.Compare(b.String(), a.String()) })
	return all
}

// HPA finds an HPA by name.
func (v *View) HPA(namespace, name string) (*ReplicaScaler, bool) {
	return get[*ReplicaScaler](v.hpas, namespace+"/"+name)
}

// Scaler returns the workload's HPA, whoever owns it, or the one that an Autoscaler is about to get, or nil.
func (v *View) Scaler(w *Workload) *horizontal.Scaler {
	if len(w.Pods) == 0 {
		return v.scalerOf(w)
	}
	return v.scalerOf(w).Over(plan.Newest(w.Pods).PodLevel.Request)
}

func (v *View) scalerOf(w *Workload) *horizontal.Scaler {
	for _, scaler := range v.ReplicaScalers(w) {
		if hpa := scaler.HPA; hpa != nil {
			return horizontal.ScalerOf(&hpa.Spec, &hpa.Status)
		}
	}
	if binding := w.HorizontalBinding(); binding != nil {
		if target, scalable := w.Chain.ScaleTarget(binding.Target); scalable {
			return horizontal.ScalerOf(new(horizontal.Spec(binding.Autoscaler().Spec.Horizontal, target)), &autoscalingv2.HorizontalPodAutoscalerStatus{})
		}
	}
	return nil
}

// HorizontalBinding is the oldest Autoscaler that asks for an HPA, or nil.
func (w *Workload) HorizontalBinding() (oldest *Binding) {
	for _, binding := range w.Bindings {
		if autoscaler := binding.Autoscaler(); autoscaler != nil && autoscaler.Spec.Horizontal != nil &&
			(oldest == nil || cmp.Or(binding.Created.Compare(oldest.Created), cmp.Compare(binding.Name, oldest.Name)) < 0) {
			oldest = binding
		}
	}
	return oldest
}
