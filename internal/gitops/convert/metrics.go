package convert

import (
	"fmt"
	"maps"
	"slices"

	"github.com/snug-k8s/snug/internal/model/untyped"
)

// upgradeMetrics gives each metric the shape of autoscaling/v2, and returns the paths of the fields that it met in
// the older shape (v2beta1) and in the newer. People often change the apiVersion and nothing else, so it reads both.
func upgradeMetrics(spec fields) (older, newer []string) {
	for i, metric := range untyped.Objects(spec, "metrics") {
		for _, kind := range []string{"resource", "containerResource", "pods", "object", "external"} {
			source := untyped.At[fields](metric, kind)
			// In the older shape, the target of an Object metric is the object.
			describes := kind == "object" && untyped.Has(source, "target", "kind")
			for name := range source {
				path := fmt.Sprintf("spec.metrics[%d].%s.%s", i, kind, name)
				switch {
				case olderField(name) != nil, name == "target" && describes:
					older = append(older, path)
				case slices.Contains([]string{"target", "metric", "describedObject"}, name):
					newer = append(newer, path)
				}
			}
			if describes {
				move(source, "target", "describedObject")
			}
			upgradeSource(source)
		}
	}
	return older, newer
}

// olderField is where a field of v2beta1 has gone, or nil.
func olderField(name string) []string {
	switch name {
	case "metricName":
		return []string{"metric", "name"}
	case "selector", "metricSelector":
		return []string{"metric", "selector"}
	case "targetAverageUtilization":
		return []string{"target", "averageUtilization"}
	case "targetAverageValue", "averageValue":
		return []string{"target", "averageValue"}
	case "targetValue":
		return []string{"target", "value"}
	}
	return nil
}

func upgradeSource(source fields) {
	for _, name := range slices.Sorted(maps.Keys(source)) {
		if to := olderField(name); to != nil {
			move(source, name, to...)
		}
	}
	switch target := untyped.At[fields](source, "target"); {
	case target["averageUtilization"] != nil:
		fill(target, "type", "Utilization")
	case target["averageValue"] != nil:
		fill(target, "type", "AverageValue")
		// The older shape can't leave targetValue out, and has a zero there.
		if fmt.Sprint(target["value"]) == "0" {
			delete(target, "value")
		}
	case target["value"] != nil:
		fill(target, "type", "Value")
	}
}
