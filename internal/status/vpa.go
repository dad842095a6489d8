package status

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/plan"
)

// ConditionFieldsUnused names the fields of a VPA that have no meaning under snug's sizing.
const ConditionFieldsUnused = "FieldsUnused"

// ConditionHPABounds says where the bounds of the target's HPA are the waste or the risk.
const ConditionHPABounds = "HPABounds"

// Band is the range around a target in which a request is good enough to leave.
func Band(target compute.Amounts) (lower, upper compute.Amounts) {
	for _, r := range compute.Resources() {
		lower[r], upper[r] = min(r.RoundUp(compute.Scale(target[r], 0.9)), target[r]), r.RoundUp(compute.Scale(target[r], 1.15))
	}
	return lower, upper
}

// OfVPA returns the status that a VerticalPodAutoscaler should have.
func (f *Findings) OfVPA(vpa *vpav1.VerticalPodAutoscaler) vpav1.VerticalPodAutoscalerStatus {
	s := vpaStatus{*vpa.Status.DeepCopy(), vpa.Generation, metav1.NewTime(f.Now)}
	if f.Upstream != "" {
		s.set(snugv1.ConditionApplied, verdict{
			false, string(plan.OtherAutoscaler),
			"the upstream Vertical Pod Autoscaler is running (" + f.Upstream + "), so snug only learns: remove it to let snug take over",
		})
		return s.VerticalPodAutoscalerStatus
	}
	s.ObservedGeneration = new(vpa.Generation)

	ready, doubt := f.ready(), f.doubt()
	unsupported := f.Claim.Invalid != "" || len(f.Workloads) == 0
	noPods := !slices.ContainsFunc(f.Workloads, func(w Workload) bool { return w.Replicas > 0 })
	switch {
	case f.recommends() && f.Claim.Invalid == "":
		s.Recommendation = f.vpaRecommendation()
		s.set(vpav1.RecommendationProvided, verdict{ok: true})
	case noPods:
		s.Recommendation = nil
		s.set(vpav1.RecommendationProvided, verdict{false, "NoPodsMatched", "No pods match this VPA object"})
	default:
		s.Recommendation = nil
		s.set(vpav1.RecommendationProvided, ready)
	}
	s.setIf(noPods, vpav1.NoPodsMatched, "NoPodsMatched", "No pods match this VPA object")
	s.setIf(unsupported, vpav1.ConfigUnsupported, ready.reason, ready.message)
	s.setIf(doubt != "", vpav1.LowConfidence, string(plan.LowConfidence), doubt)
	s.setIf(len(f.Claim.Unused) > 0, ConditionFieldsUnused, "NoMeaning", "snug has no use for "+strings.Join(f.Claim.Unused, "; "))
	var advice string
	for _, w := range f.Workloads {
		advice = cmp.Or(advice, w.Advice)
	}
	s.setIf(advice != "", ConditionHPABounds, "Advice", advice)
	s.set(snugv1.ConditionApplied, f.applied())
	return s.VerticalPodAutoscalerStatus
}

func (f *Findings) doubt() string {
	for _, w := range f.Workloads {
		for _, goal := range w.Goals {
			if !goal.Recommendation.Confident() {
				return "container " + goal.Container.Name + " may only be raised: " + goal.Recommendation.Doubt
			}
		}
	}
	return ""
}

// vpaRecommendation has room for one size per container, so of several workloads the largest shows.
func (f *Findings) vpaRecommendation() *vpav1.RecommendedPodResources {
	type sizes struct{ target, uncapped compute.Amounts }
	largest := map[string]sizes{}
	for _, w := range f.Workloads {
		for _, goal := range w.Goals {
			var own sizes
			for r, request := range goal.Size.Request {
				if request == 0 {
					continue
				}
				own.target[r], own.uncapped[r] = request, cmp.Or(goal.Recommendation.Request[r], request)
				// Upstream applies any target at once, so one in doubt must not be a shrink.
				if f.AppliedByUpstream && !goal.Recommendation.Confident() {
					own.target[r] = max(request, goal.Current[r])
				}
			}
			if so := largest[goal.Container.Name]; own != (sizes{}) {
				largest[goal.Container.Name] = sizes{so.target.Max(own.target), so.uncapped.Max(own.uncapped)}
			}
		}
	}
	recommendation := &vpav1.RecommendedPodResources{}
	for _, name := range slices.Sorted(maps.Keys(largest)) {
		target := largest[name].target
		lower, upper := Band(target)
		for _, r := range compute.Resources() {
			if rule := f.Claim.Policy.For(name).Resource[r]; target[r] != 0 {
				lower[r] = min(rule.Bound(lower[r]), target[r])
				upper[r] = max(rule.Bound(upper[r]), target[r])
			}
		}
		recommendation.ContainerRecommendations = append(recommendation.ContainerRecommendations, vpav1.RecommendedContainerResources{
			ContainerName: name, Target: target.List(), LowerBound: lower.List(), UpperBound: upper.List(), UncappedTarget: largest[name].uncapped.List(),
		})
	}
	return recommendation
}

type vpaStatus struct {
	vpav1.VerticalPodAutoscalerStatus
	generation int64
	now        metav1.Time
}

func (s *vpaStatus) set(conditionType vpav1.VerticalPodAutoscalerConditionType, v verdict) {
	next := vpav1.VerticalPodAutoscalerCondition{
		Type: conditionType, Status: corev1.ConditionFalse, Reason: v.reason, Message: v.message,
		ObservedGeneration: s.generation, LastTransitionTime: s.now,
	}
	if v.ok {
		next.Status = corev1.ConditionTrue
	}
	for i, old := range s.Conditions {
		if old.Type == conditionType {
			if old.Status == next.Status {
				next.LastTransitionTime = old.LastTransitionTime
			}
			s.Conditions[i] = next
			return
		}
	}
	s.Conditions = append(s.Conditions, next)
}

// setIf keeps a condition only while it holds, as upstream does.
func (s *vpaStatus) setIf(holds bool, conditionType vpav1.VerticalPodAutoscalerConditionType, reason, message string) {
	if holds {
		s.set(conditionType, verdict{true, reason, message})
		return
	}
	s.Conditions = slices.DeleteFunc(s.Conditions, func(c vpav1.VerticalPodAutoscalerCondition) bool { return c.Type == conditionType })
}
