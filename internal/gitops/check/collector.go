package check

import (
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/untyped"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// scalesItself also knows v1alpha1, which has the bounds directly in the spec.
func scalesItself(collector *item) bool {
	return untyped.Has(collector.spec, "autoscaler", "maxReplicas") || untyped.Has(collector.spec, "maxReplicas")
}

// readCollector works out the HPA that the OpenTelemetry operator makes.
func (a *autoscaler) readCollector() error {
	if !scalesItself(a.item) {
		return nil
	}
	a.targetField, a.named = "spec.autoscaler", a.ref
	a.minField, a.maxField, a.metricsField = "spec.autoscaler.minReplicas", "spec.autoscaler.maxReplicas", "spec.autoscaler"
	var asked snugv1.Horizontal
	for _, layer := range []fields{{"minReplicas": a.spec["minReplicas"], "maxReplicas": a.spec["maxReplicas"]}, untyped.At[fields](a.spec, "autoscaler")} {
		if err := decode(layer, &asked); err != nil {
			return err
		}
	}
	if asked.TargetCPUUtilization == nil && asked.TargetMemoryUtilization == nil {
		asked.TargetCPUUtilization = new(int32(90))
	}
	a.hpa = new(horizontal.Spec(&asked, workload.Link{}))
	a.hpa.MinReplicas = asked.MinReplicas
	return nil
}

func (c *checker) collectorHPAs() {
	made := map[*item]*autoscaler{}
	for _, it := range c.items {
		if it.isHPA() {
			if maker := c.makerOfHPA(it); maker != nil && maker.isCollector() {
				made[maker] = autoscalerOf(it)
			}
		}
	}
	for _, it := range c.items {
		if !it.isCollector() || it.err != nil {
			continue
		}
		f := Finding{Rule: HPAOutOfDate, Fix: "look at the operator's log, and delete the HPA to have it made again, or move spec.autoscaler to an Autoscaler"}
		switch asked, actual := autoscalerOf(it), made[it]; {
		case asked == nil && actual != nil:
			f.Message, f.Fix = fmt.Sprintf("it has no spec.autoscaler, but %s still scales it", actual.item), "delete the HPA"
		case asked != nil && actual != nil:
			if differences := differences(*asked.hpa, *actual.hpa); len(differences) > 0 {
				f.Message = fmt.Sprintf("spec.autoscaler hasn't reached %s, which still has %s", actual.item, strings.Join(differences, "; "))
			}
		case asked != nil && c.Live && c.Listed(schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}):
			f.Message, f.Fix = "spec.autoscaler has no HPA, so nothing is scaled", "see that the operator runs, and look at its log"
		}
		if f.Message != "" {
			c.report(it, "spec.autoscaler", f)
		}
	}
}

func differences(asked, actual autoscalingv2.HorizontalPodAutoscalerSpec) (found []string) {
	type spec = autoscalingv2.HorizontalPodAutoscalerSpec
	// Left out, minReplicas is whatever spec.replicas was when the operator filled it in.
	if has := ptr.Deref(actual.MinReplicas, 1); asked.MinReplicas != nil && *asked.MinReplicas != has {
		found = append(found, fmt.Sprintf("minReplicas %d, not %d", has, *asked.MinReplicas))
	}
	if asked.MaxReplicas != actual.MaxReplicas {
		found = append(found, fmt.Sprintf("maxReplicas %d, not %d", actual.MaxReplicas, asked.MaxReplicas))
	}
	if !horizontal.Same(spec{Metrics: asked.Metrics}, spec{Metrics: actual.Metrics}) {
		found = append(found, fmt.Sprintf("the metrics [%s], not [%s]", describe(actual.Metrics), describe(asked.Metrics)))
	}
	if !horizontal.Same(spec{Behavior: asked.Behavior}, spec{Behavior: actual.Behavior}) {
		found = append(found, "another behavior")
	}
	return found
}

// describe spells out the kinds of metric that a collector can ask for.
func describe(metrics []autoscalingv2.MetricSpec) string {
	var all []string
	for _, m := range metrics {
		switch {
		case m.Resource != nil && m.Resource.Target.AverageUtilization != nil:
			all = append(all, fmt.Sprintf("%s %d%%", m.Resource.Name, *m.Resource.Target.AverageUtilization))
		case m.Pods != nil && m.Pods.Target.AverageValue != nil:
			all = append(all, fmt.Sprintf("%s %s", m.Pods.Metric.Name, m.Pods.Target.AverageValue))
		default:
			all = append(all, string(m.Type))
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}
