package kube

import (
	"cmp"
	"context"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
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
		transform: strip(ScalerOfHPA),
		handler: handle(func(before, after *ReplicaScaler) {
			if before == nil || after == nil || !horizontal.Same(before.HPA.Spec, after.HPA.Spec) {
				v.changed(cmp.Or(after, before).Namespace)
			}
		}),
	}
}

// ScalerOfHPA keeps an HPA, which must not change afterwards.
func ScalerOfHPA(hpa *autoscalingv2.HorizontalPodAutoscaler) *ReplicaScaler {
	hpa.ManagedFields = nil
	target := hpa.Spec.ScaleTargetRef
	return &ReplicaScaler{identity(hpa), hpa, workload.LenientRefTo(hpa.Namespace, target.APIVersion, target.Kind, target.Name)}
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

// scaler reads the workload's HPA, whoever owns it, or returns nil.
func (v *View) scaler(w *Workload) *horizontal.Scaler {
	for _, scaler := range v.ReplicaScalers(w) {
		if hpa := scaler.HPA; hpa != nil {
			return horizontal.ScalerOf(&hpa.Spec, &hpa.Status)
		}
	}
	return nil
}

// ApplyHPA gives an Autoscaler's HPA this spec, and returns what the API server made of it.
func (c *Client) ApplyHPA(ctx context.Context, autoscaler *snugv1.Autoscaler, spec autoscalingv2.HorizontalPodAutoscalerSpec) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta: metav1.TypeMeta{APIVersion: autoscalingv2.SchemeGroupVersion.String(), Kind: "HorizontalPodAutoscaler"},
		ObjectMeta: metav1.ObjectMeta{Namespace: autoscaler.Namespace, Name: autoscaler.Name, OwnerReferences: []metav1.OwnerReference{{
			APIVersion: snugv1.GroupVersion().String(), Kind: "Autoscaler", Name: autoscaler.Name, UID: autoscaler.UID, Controller: new(true),
		}}},
		Spec: spec,
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(hpa)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	applied := &unstructured.Unstructured{Object: content}
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.ForceOwnership); err != nil {
		return nil, err
	}
	hpa = &autoscalingv2.HorizontalPodAutoscaler{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(applied.Object, hpa); err != nil || horizontal.Same(spec, hpa.Spec) {
		return hpa, err
	}
	// An apply can't take away a field that someone else added, or a default that outlived its cause.
	hpa.Spec = spec
	return hpa, c.Update(ctx, hpa)
}

// DeleteHPA deletes this very HPA. The replicas stay where they are.
func (c *Client) DeleteHPA(ctx context.Context, hpa *autoscalingv2.HorizontalPodAutoscaler) error {
	return c.Delete(ctx, hpa.DeepCopy(), client.Preconditions{UID: &hpa.UID})
}
