package drift

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/untyped"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func scalerKinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{
		snugv1.GroupVersion().WithKind("Autoscaler"),
		{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject"},
		autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"),
	}
}

// byTarget holds autoscalers by the workload whose replicas they set.
type byTarget map[workload.Ref][]*unstructured.Unstructured

// add passes over any other object.
func (b byTarget) add(scaler *unstructured.Unstructured) {
	spec := scaler.Object["spec"]
	if !slices.Contains(scalerKinds(), scaler.GroupVersionKind()) || scaler.GetKind() == "Autoscaler" && !untyped.Has(spec, "horizontal") {
		return
	}
	ref := untyped.At[any](spec, "scaleTargetRef")
	if ref == nil {
		ref = untyped.At[any](spec, "targetRef")
	}
	target := workload.LenientRefTo(scaler.GetNamespace(), untyped.Text(ref, "apiVersion"), cmp.Or(untyped.Text(ref, "kind"), "Deployment"), untyped.Text(ref, "name"))
	b[target] = append(b[target], scaler)
}

// scalesFrom is false for an HPA whose workload is at zero, unless it may go there itself.
func scalesFrom(scaler *unstructured.Unstructured, replicas any) bool {
	return replicas != int64(0) || scaler.GetKind() == "ScaledObject" || untyped.At[any](scaler.Object, "spec", "minReplicas") == int64(0)
}

// replicasPath is the field behind a kind's /scale.
func replicasPath(d *definition, version string) string {
	if subresources := versionIn(d, version).Subresources; subresources != nil && subresources.Scale != nil {
		return strings.TrimPrefix(subresources.Scale.SpecReplicasPath, ".")
	}
	return "spec.replicas"
}

// leaveReplicas takes replicas out of a forecast where an autoscaler owns them, and returns what there is to say.
func (c *Cluster) leaveReplicas(ctx context.Context, f forecast, path string) []string {
	changes := f.estimate()
	i := slices.IndexFunc(changes, func(change Change) bool { return change.Path == path })
	if i < 0 {
		return nil
	}
	change := changes[i]
	inCluster, unlisted := c.scalersIn(ctx, f.live.GetNamespace())
	target := workload.RefTo(f.live.GetNamespace(), f.live.GetAPIVersion(), f.live.GetKind(), f.live.GetName())
	for _, scaler := range slices.Concat(inCluster[target], c.writtenScalers[target]) {
		if scalesFrom(scaler, change.Cluster) {
			f.keep(change.steps...)
			inFile := "the file no longer sets it"
			if change.File != nil {
				inFile = compact(change.File) + " in the file"
			}
			return []string{fmt.Sprintf("%s is left to %s/%s (%s in the cluster, %s), but an apply may reset it",
				path, scaler.GetKind(), scaler.GetName(), compact(change.Cluster), inFile)}
		}
	}
	return unlisted
}

type scalers struct {
	found byTarget
	// unlisted has a note for each kind that could not be listed.
	unlisted []string
}

func (c *Cluster) scalersIn(ctx context.Context, namespace string) (found byTarget, unlisted []string) {
	s, known := c.scalers[namespace]
	if known {
		return s.found, s.unlisted
	}
	s.found = byTarget{}
	for _, kind := range scalerKinds() {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		if err := c.api.List(ctx, list, client.InNamespace(namespace)); err != nil && !meta.IsNoMatchError(err) {
			s.unlisted = append(s.unlisted, fmt.Sprintf("can't tell whether any %s owns the replicas: %v", kind.Kind, err))
		}
		for i := range list.Items {
			s.found.add(&list.Items[i])
		}
	}
	c.scalers[namespace] = s
	return s.found, s.unlisted
}
