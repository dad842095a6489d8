package drift

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/snug-k8s/snug/internal/gitops/convert"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/untyped"
)

// A forecast is a live object, and what it would be with its manifest applied but no default put back.
type forecast struct {
	live, next *unstructured.Unstructured
	root       place
}

func newForecast(live, written *unstructured.Unstructured, d *definition) forecast {
	gvk := live.GroupVersionKind()
	f := forecast{live: content(live), root: place{schema: rootOf(d, gvk.Version), builtIn: scheme.Scheme.Recognizes(gvk)}}
	merged := mergeFields(f.live.Object, written.Object, ownersOf(live, written.Object, f.root.schema), f.root.schema)
	f.next = (&unstructured.Unstructured{Object: merged}).DeepCopy()
	f.keepStamps()
	switch gvk.GroupKind().String() {
	case "HorizontalPodAutoscaler.autoscaling":
		f.settleHPA(written)
	case "ClusterRole.rbac.authorization.k8s.io":
		if merged["aggregationRule"] != nil {
			f.keep("rules")
		}
	case "Service":
		if untyped.Text(merged, "spec", "clusterIP") == "" && untyped.Text(merged, "spec", "type") != "ExternalName" && untyped.Text(live.Object, "spec", "clusterIP") != "None" {
			f.keep("spec", "clusterIP")
		}
	}
	return f
}

// keep leaves a field as it is in the cluster.
func (f forecast) keep(path ...string) {
	if value := untyped.At[any](f.live.Object, path...); value == nil {
		unstructured.RemoveNestedField(f.next.Object, path...)
	} else {
		_ = unstructured.SetNestedField(f.next.Object, value, path...) // it fails only under a malformed parent, which is a change
	}
}

// keepStamps leaves the labels and annotations that a deployment tool adds to what it applies.
func (f forecast) keepStamps() {
	stamps := []string{
		"meta.helm.sh/", "helm.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/name", "argocd.argoproj.io/tracking-id",
		"argocd.argoproj.io/installation-id", "app.kubernetes.io/managed-by", "app.kubernetes.io/instance",
		"applyset.kubernetes.io/", "kubernetes.io/metadata.name", "deprecated.daemonset.template.generation",
	}
	for section, entries := range map[string]map[string]string{"labels": f.live.GetLabels(), "annotations": f.live.GetAnnotations()} {
		for key := range entries {
			if !untyped.Has(f.next.Object, "metadata", section, key) && slices.ContainsFunc(stamps, func(stamp string) bool { return strings.HasPrefix(key, stamp) }) {
				f.keep("metadata", section, key)
			}
		}
	}
}

// settleHPA has the manifest answer for all metrics, whoever wrote them, and passes over what means the same.
func (f forecast) settleHPA(written *unstructured.Unstructured) {
	metrics := untyped.At[any](written.Object, "spec", "metrics")
	if list, isList := metrics.([]any); metrics == nil || isList && len(list) == 0 {
		cpu := fields{"name": "cpu", "target": fields{"type": "Utilization", "averageUtilization": int64(80)}}
		_ = unstructured.SetNestedField(f.next.Object, []any{fields{"type": "Resource", "resource": cpu}}, "spec", "metrics") // as in keep
	}
	var live, next autoscalingv2.HorizontalPodAutoscaler
	converter := runtime.DefaultUnstructuredConverter
	if converter.FromUnstructured(f.live.Object, &live) != nil || converter.FromUnstructured(f.next.Object, &next) != nil {
		return
	}
	type spec = autoscalingv2.HorizontalPodAutoscalerSpec
	if horizontal.Same(spec{Behavior: live.Spec.Behavior}, spec{Behavior: next.Spec.Behavior}) {
		f.keep("spec", "behavior")
	}
	target := next.Spec.ScaleTargetRef
	if removal, ok := convert.RemovalOf(schema.FromAPIVersionAndKind(target.APIVersion, target.Kind)); ok && removal.Use == live.Spec.ScaleTargetRef.APIVersion {
		f.keep("spec", "scaleTargetRef", "apiVersion")
	}
}

// raw is every field that the apply would touch. If there is none, no server need be asked.
func (f forecast) raw() []Change { return f.root.compare(f.live.Object, f.next.Object) }

// estimate is the changes that would be left once the server had put its defaults back.
func (f forecast) estimate() []Change {
	changes := slices.DeleteFunc(f.raw(), func(c Change) bool { return c.refilled })
	live, liveFits := typed(f.live)
	next, nextFits := typed(f.next)
	addsZero := func(c Change) bool {
		return c.Type == Added && slices.Contains([]string{"false", "0", `""`, "[]", "{}"}, compact(c.File))
	}
	switch {
	case liveFits && nextFits:
		// The Go type only filters, since it adds zeros of its own, such as targetPort: 0.
		kept := f.root.compare(live, next)
		return slices.DeleteFunc(changes, func(c Change) bool { return !c.touches(kept) })
	case liveFits && slices.ContainsFunc(changes, func(c Change) bool { return !addsZero(c) }):
		// A value has the wrong type. Zeros that the server may drop would bury it.
		return slices.DeleteFunc(changes, addsZero)
	}
	return changes
}

// confirm is the changes according to the outcome of a dry run.
func (f forecast) confirm(outcome *unstructured.Unstructured) []Change {
	raw := f.raw()
	// What changed elsewhere is the work of a webhook, or of a writer in between.
	changes := slices.DeleteFunc(f.root.compare(f.live.Object, content(outcome).Object), func(c Change) bool { return !c.touches(raw) })
	for _, c := range f.estimate() {
		// The server drops a field whose feature gate is off, although its schema has it.
		if c.Type == Added && f.root.builtIn && !c.touches(changes) {
			changes = append(changes, Change{Type: Pruned, Path: c.Path, steps: c.steps})
		}
	}
	return changes
}
