package cluster

import (
	"cmp"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/horizontal"
	"github.com/snug-k8s/snug/internal/plan"
	"github.com/snug-k8s/snug/internal/untyped"
	"github.com/snug-k8s/snug/internal/workload"
)

// Rescaler is something that sets a workload's replicas: an HPA, or a KEDA ScaledObject.
type Rescaler struct {
	metav1.ObjectMeta
	// HPA is nil for a ScaledObject.
	HPA    *autoscalingv2.HorizontalPodAutoscaler
	target workload.Ref
}

func (r *Rescaler) String() string {
	if r.HPA == nil {
		return "ScaledObject/" + r.Name
	}
	return "HorizontalPodAutoscaler/" + r.Name
}

// Snugs is true for an HPA that an Autoscaler owns.
func (r *Rescaler) Snugs() bool {
	owner := metav1.GetControllerOfNoCopy(r)
	return owner != nil && owner.Kind == "Autoscaler" && owner.APIVersion == snugv1.GroupVersion().String()
}

func (v *View) hpaFeed() feed {
	const resource = "horizontalpodautoscalers"
	source := cache.NewListWatchFromClient(v.typed.AutoscalingV2().RESTClient(), resource, v.options.Namespace, fields.Everything())
	return feed{
		resource: autoscalingv2.SchemeGroupVersion.WithResource(resource), example: &autoscalingv2.HorizontalPodAutoscaler{},
		list: source.ListWithContext, watch: source.WatchWithContext,
		transform: strip(func(hpa *autoscalingv2.HorizontalPodAutoscaler) *Rescaler {
			hpa.ManagedFields = nil
			target := hpa.Spec.ScaleTargetRef
			return &Rescaler{identity(hpa), hpa, workload.LenientRefTo(hpa.Namespace, target.APIVersion, target.Kind, target.Name)}
		}),
		handler: handle(func(before, after *Rescaler) {
			if before == nil || after == nil || !horizontal.Same(before.HPA.Spec, after.HPA.Spec) {
				v.changed(cmp.Or(after, before).Namespace)
			}
		}),
	}
}

func scaledObjectOf(object *unstructured.Unstructured) metav1.Object {
	target := func(field string) string { return untyped.Text(object.Object, "spec", "scaleTargetRef", field) }
	return &Rescaler{
		ObjectMeta: identity(object),
		target:     workload.LenientRefTo(object.GetNamespace(), target("apiVersion"), cmp.Or(target("kind"), "Deployment"), target("name")),
	}
}

// Target is what it scales.
func (r *Rescaler) Target() workload.Ref { return r.target }

// Rescalers lists what scales the workload or any of its owners: in a fixed order with ScaledObjects first.
func (v *View) Rescalers(w *Workload) (all []*Rescaler) {
	stores := []cache.Indexer{v.hpas}
	if scaledObjects := v.scaledObjects.Load(); scaledObjects != nil {
		stores = append(stores, *scaledObjects)
	}
	for _, store := range stores {
		for _, link := range w.Chain.FromWorkload() {
			all = append(all, byIndex[*Rescaler](store, targetIndex, targetKey(link.Ref))...)
		}
	}
	slices.SortFunc(all, func(a, b *Rescaler) int { return cmp.Compare(b.String(), a.String()) })
	return all
}

// HPA finds an HPA by name.
func (v *View) HPA(namespace, name string) (*Rescaler, bool) {
	return get[*Rescaler](v.hpas, namespace+"/"+name)
}

// Scaler returns the workload's HPA, whoever owns it, or the one that an Autoscaler is about to get, or nil.
func (v *View) Scaler(w *Workload) *horizontal.Scaler {
	if len(w.Pods) == 0 {
		return v.scalerOf(w)
	}
	return v.scalerOf(w).Over(plan.Newest(w.Pods).PodLevel.Request)
}

func (v *View) scalerOf(w *Workload) *horizontal.Scaler {
	for _, rescaler := range v.Rescalers(w) {
		if hpa := rescaler.HPA; hpa != nil {
			return horizontal.ScalerOf(&hpa.Spec, &hpa.Status)
		}
	}
	if claim := w.HorizontalClaim(); claim != nil {
		if target, scalable := w.Chain.ScaleTarget(claim.Target); scalable {
			return horizontal.ScalerOf(new(horizontal.Spec(claim.Autoscaler().Spec.Horizontal, target)), &autoscalingv2.HorizontalPodAutoscalerStatus{})
		}
	}
	return nil
}

// HorizontalClaim is the oldest Autoscaler that asks for an HPA, or nil.
func (w *Workload) HorizontalClaim() (oldest *Claim) {
	for _, claim := range w.Claims {
		if autoscaler := claim.Autoscaler(); autoscaler != nil && autoscaler.Spec.Horizontal != nil &&
			(oldest == nil || cmp.Or(claim.Created.Compare(oldest.Created), cmp.Compare(claim.Name, oldest.Name)) < 0) {
			oldest = claim
		}
	}
	return oldest
}
