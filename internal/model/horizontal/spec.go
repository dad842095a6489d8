// Package horizontal reads HorizontalPodAutoscalers, and derives one from an Autoscaler.
package horizontal

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/workload"
)

const defaultCPUUtilization = 90

// Spec is the HPA that an Autoscaler asks for. It depends on nothing that came before.
func Spec(asked *snugv1.Horizontal, target workload.Link) autoscalingv2.HorizontalPodAutoscalerSpec {
	asked = asked.DeepCopy()
	if asked.TargetCPUUtilization == nil && asked.TargetMemoryUtilization == nil && len(asked.Metrics) == 0 {
		asked.TargetCPUUtilization = new(int32(defaultCPUUtilization))
	}
	// CPU utilisation goes last: that is the one order which survives a trip through autoscaling/v1.
	metrics := slices.Concat(asked.Metrics, utilization(corev1.ResourceMemory, asked.TargetMemoryUtilization), utilization(corev1.ResourceCPU, asked.TargetCPUUtilization))
	return autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name},
		MinReplicas:    new(ptr.Deref(asked.MinReplicas, 1)),
		MaxReplicas:    asked.MaxReplicas,
		Metrics:        metrics,
		Behavior:       asked.Behavior,
	}
}

func utilization(resource corev1.ResourceName, percent *int32) []autoscalingv2.MetricSpec {
	if percent == nil {
		return nil
	}
	return []autoscalingv2.MetricSpec{{
		Type: autoscalingv2.ResourceMetricSourceType,
		Resource: &autoscalingv2.ResourceMetricSource{
			Name: resource, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: percent},
		},
	}}
}

// Same reports whether two specs mean the same. The order of metrics and the server's defaults make no difference.
func Same(a, b autoscalingv2.HorizontalPodAutoscalerSpec) bool {
	unmatched := slices.Clone(b.Metrics)
	for _, metric := range a.Metrics {
		i := slices.IndexFunc(unmatched, func(other autoscalingv2.MetricSpec) bool { return equality.Semantic.DeepEqual(metric, other) })
		if i < 0 {
			return false
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	return len(unmatched) == 0 && a.ScaleTargetRef == b.ScaleTargetRef && a.MaxReplicas == b.MaxReplicas &&
		ptr.Deref(a.MinReplicas, 1) == ptr.Deref(b.MinReplicas, 1) &&
		equality.Semantic.DeepEqual(withDefaults(a.Behavior), withDefaults(b.Behavior))
}

// withDefaults fills in a behaviour as the server does. No behaviour is not the same as an empty one.
func withDefaults(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) *autoscalingv2.HorizontalPodAutoscalerBehavior {
	if behavior == nil {
		return nil
	}
	fill := func(given *autoscalingv2.HPAScalingRules, window *int32, policies ...autoscalingv2.HPAScalingPolicy) *autoscalingv2.HPAScalingRules {
		rules := ptr.Deref(given, autoscalingv2.HPAScalingRules{})
		rules.SelectPolicy = new(ptr.Deref(rules.SelectPolicy, autoscalingv2.MaxChangePolicySelect))
		if rules.StabilizationWindowSeconds == nil {
			rules.StabilizationWindowSeconds = window
		}
		if len(rules.Policies) == 0 {
			rules.Policies = policies
		}
		return &rules
	}
	doubling := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	fourPods := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
	return &autoscalingv2.HorizontalPodAutoscalerBehavior{
		ScaleUp:   fill(behavior.ScaleUp, new(int32(0)), fourPods, doubling),
		ScaleDown: fill(behavior.ScaleDown, nil, doubling),
	}
}
