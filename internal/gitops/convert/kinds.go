package convert

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/snug-k8s/snug/internal/model/untyped"
)

func unchanged(*unstructured.Unstructured, *Notes) error { return nil }

// workload spells out the selector, which used to default to the template's labels.
func workload(o *unstructured.Unstructured, _ *Notes) error {
	spec := untyped.At[fields](o.Object, "spec")
	if labels := untyped.At[fields](spec, "template", "metadata", "labels"); spec["selector"] == nil && len(labels) > 0 {
		spec["selector"] = fields{"matchLabels": maps.Clone(labels)}
	}
	delete(spec, "rollbackTo")
	delete(spec, "templateGeneration")
	return nil
}

// disruptionBudget keeps an empty selector matching no pod, as the server did. In policy/v1 it matches them all.
func disruptionBudget(o *unstructured.Unstructured, _ *Notes) error {
	selector := untyped.At[fields](o.Object, "spec", "selector")
	if selector != nil && len(untyped.At[fields](selector, "matchLabels"))+len(untyped.Objects(selector, "matchExpressions")) == 0 {
		selector["matchExpressions"] = []any{fields{"key": "pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match", "operator": "Exists"}}
	}
	return nil
}

func ingress(o *unstructured.Unstructured, _ *Notes) error {
	spec := untyped.At[fields](o.Object, "spec")
	ingressBackend(untyped.At[fields](spec, "backend"))
	move(spec, "backend", "defaultBackend")
	for _, rule := range untyped.Objects(spec, "rules") {
		for _, path := range untyped.Objects(rule, "http", "paths") {
			ingressBackend(untyped.At[fields](path, "backend"))
			fill(path, "pathType", "ImplementationSpecific")
		}
	}
	return nil
}

func ingressBackend(backend fields) {
	move(backend, "serviceName", "service", "name")
	if _, named := backend["servicePort"].(string); named {
		move(backend, "servicePort", "service", "port", "name")
	}
	move(backend, "servicePort", "service", "port", "number")
}

func webhooks(o *unstructured.Unstructured, _ *Notes) error {
	for _, webhook := range untyped.Objects(o.Object, "webhooks") {
		fill(webhook, "admissionReviewVersions", []any{"v1beta1"})
	}
	return nil
}

func flowControl(o *unstructured.Unstructured, _ *Notes) error {
	move(untyped.At[fields](o.Object, "spec", "limited"), "assuredConcurrencyShares", "nominalConcurrencyShares")
	return nil
}

// scaledObject leaves each trigger's metadata alone, since only its scaler knows what that means.
func scaledObject(o *unstructured.Unstructured, _ *Notes) error {
	spec := untyped.At[fields](o.Object, "spec")
	if spec["scaleType"] == "job" || spec["jobTargetRef"] != nil {
		o.SetKind("ScaledJob")
	}
	delete(spec, "scaleType")
	move(untyped.At[fields](spec, "scaleTargetRef"), "deploymentName", "name")
	move(untyped.At[fields](spec, "scaleTargetRef"), "containerName", "envSourceContainerName")
	return nil
}

func fill(parent fields, name string, value any) {
	if parent != nil && parent[name] == nil {
		parent[name] = value
	}
}
