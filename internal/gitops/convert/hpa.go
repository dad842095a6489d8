package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/snug-k8s/snug/internal/model/untyped"
)

// annotationPrefix marks where the old versions keep what they have no field for.
const annotationPrefix = "autoscaling.alpha.kubernetes.io/"

func hpaExtensions(o *unstructured.Unstructured, notes *Notes) error {
	spec := hpaSpec(o, notes, "scaleRef", "cpuUtilization")
	target := untyped.At[fields](spec, "scaleRef")
	delete(target, "subresource")
	if target["kind"] == "ReplicationController" {
		fill(target, "apiVersion", "v1")
	}
	fill(target, "apiVersion", "apps/v1")
	move(spec, "scaleRef", "scaleTargetRef")
	addCPU(spec, untyped.At[any](spec, "cpuUtilization", "targetPercentage"))
	delete(spec, "cpuUtilization")
	return nil
}

func hpaV1(o *unstructured.Unstructured, notes *Notes) error {
	spec := hpaSpec(o, notes, "scaleTargetRef", "targetCPUUtilizationPercentage")
	var metrics []any
	if err := readAnnotation(o, "metrics", &metrics); err != nil {
		return err
	}
	if len(metrics) > 0 {
		fill(spec, "metrics", metrics)
	}
	// The annotation's metrics have the shape of v2beta1.
	upgradeMetrics(spec)
	addCPU(spec, spec["targetCPUUtilizationPercentage"])
	delete(spec, "targetCPUUtilizationPercentage")
	return takeBehavior(o)
}

func hpaV2beta1(o *unstructured.Unstructured, notes *Notes) error {
	_, newer := upgradeMetrics(hpaSpec(o, notes, "scaleTargetRef", "metrics"))
	notes.Foreign = append(notes.Foreign, newer...)
	return takeBehavior(o)
}

func hpaV2beta2(o *unstructured.Unstructured, notes *Notes) error {
	older, _ := upgradeMetrics(hpaSpec(o, notes, "scaleTargetRef", "metrics", "behavior"))
	notes.Foreign = append(notes.Foreign, older...)
	return nil
}

// hpaSpec drops the status and, as the server did, each field of the spec that the version doesn't have.
func hpaSpec(o *unstructured.Unstructured, notes *Notes, own ...string) fields {
	delete(o.Object, "status")
	spec := untyped.At[fields](o.Object, "spec")
	for name := range spec {
		if name != "minReplicas" && name != "maxReplicas" && !slices.Contains(own, name) {
			notes.Foreign = append(notes.Foreign, "spec."+name)
			delete(spec, name)
		}
	}
	return spec
}

// addCPU appends, as the server does. That is how a trip through autoscaling/v1 reorders metrics.
func addCPU(spec fields, percent any) {
	if percent == nil {
		return
	}
	metrics, _ := spec["metrics"].([]any)
	spec["metrics"] = append(metrics, fields{
		"type":     "Resource",
		"resource": fields{"name": "cpu", "target": fields{"type": "Utilization", "averageUtilization": percent}},
	})
}

// takeBehavior moves the behaviour out of its annotations, and drops all of the server's own.
func takeBehavior(o *unstructured.Unstructured) error {
	var behavior fields
	if err := readAnnotation(o, "behavior", &behavior); err != nil {
		return err
	}
	tidy(behavior)
	if len(behavior) > 0 {
		fill(untyped.At[fields](o.Object, "spec"), "behavior", behavior)
	}
	annotations := untyped.At[fields](o.Object, "metadata", "annotations")
	for _, name := range []string{"metrics", "behavior", "conditions", "current-metrics", "scale-up-tolerance", "scale-down-tolerance"} {
		delete(annotations, annotationPrefix+name)
	}
	if len(annotations) == 0 {
		delete(untyped.At[fields](o.Object, "metadata"), "annotations")
	}
	return nil
}

func readAnnotation[T any](o *unstructured.Unstructured, name string, into *T) error {
	value := untyped.At[any](o.Object, "metadata", "annotations", annotationPrefix+name)
	if value == nil {
		return nil
	}
	text, _ := value.(string)
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("the annotation %s must be a string that holds the %s as JSON: %w", annotationPrefix+name, name, err)
	}
	return nil
}

// tidy undoes how the server writes a behaviour: with Go's field names, and a null for each that is unset.
func tidy(object fields) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		for _, item := range append(untyped.Objects(object, name), untyped.At[fields](object, name)) {
			tidy(item)
		}
		if name != "" {
			move(object, name, strings.ToLower(name[:1])+name[1:])
		}
	}
}
