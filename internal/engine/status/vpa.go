package status

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/utils/ptr"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
)

// ConditionFieldsUnused names the fields of a VPA that have no meaning under snug's sizing.
const ConditionFieldsUnused = "FieldsUnused"

// ConditionHPABounds says where the bounds of the target's HPA are the waste or the risk.
const ConditionHPABounds = "HPABounds"

// OfVPA returns the status that a VerticalPodAutoscaler should have, or nil if it has it. Its present recommendation is given apart.
func (f *Findings) OfVPA(vpa *vpav1.VerticalPodAutoscaler, present Recommended) *vpav1.VerticalPodAutoscalerStatus {
	s := vpaStatus{vpa.Status, present, vpa.Generation, metav1.NewTime(f.Now)}
	s.Conditions = slices.Clone(s.Conditions)
	f.fill(&s)
	if slices.Equal(s.recommended, present) && says(&vpa.Status, &s.VerticalPodAutoscalerStatus) {
		return nil
	}
	s.Recommendation = s.recommended.resources()
	return &s.VerticalPodAutoscalerStatus
}

// says is true if a stored status has the wanted conditions. One without generations is not behind: older CRDs drop them.
func says(stored, want *vpav1.VerticalPodAutoscalerStatus) bool {
	return (stored.ObservedGeneration == nil || ptr.Equal(stored.ObservedGeneration, want.ObservedGeneration)) &&
		slices.EqualFunc(stored.Conditions, want.Conditions, func(stored, want vpav1.VerticalPodAutoscalerCondition) bool {
			stored.ObservedGeneration = cmp.Or(stored.ObservedGeneration, want.ObservedGeneration)
			return stored == want
		})
}

// WithoutGenerations returns a status that names no generation.
func WithoutGenerations(status vpav1.VerticalPodAutoscalerStatus) vpav1.VerticalPodAutoscalerStatus {
	status.ObservedGeneration, status.Conditions = nil, slices.Clone(status.Conditions)
	for i := range status.Conditions {
		status.Conditions[i].ObservedGeneration = 0
	}
	return status
}

func (f *Findings) fill(s *vpaStatus) {
	if f.Upstream != "" {
		s.set(snugv1.ConditionApplied, verdict{
			false, string(plan.OtherAutoscaler),
			"the upstream Vertical Pod Autoscaler is running (" + f.Upstream + "), so snug only learns: remove it to let snug take over",
		})
		return
	}
	s.ObservedGeneration, s.recommended = new(s.generation), nil

	ready, doubt := f.ready(), f.doubt()
	unsupported := f.Binding.Invalid != "" || len(f.Workloads) == 0
	noPods := !slices.ContainsFunc(f.Workloads, func(w Workload) bool { return w.Replicas > 0 })
	switch {
	case f.recommends() && f.Binding.Invalid == "":
		s.recommended = f.recommended()
		s.set(vpav1.RecommendationProvided, verdict{ok: true})
	case noPods:
		s.set(vpav1.RecommendationProvided, verdict{false, "NoPodsMatched", "No pods match this VPA object"})
	default:
		s.set(vpav1.RecommendationProvided, ready)
	}
	s.setIf(noPods, vpav1.NoPodsMatched, "NoPodsMatched", "No pods match this VPA object")
	s.setIf(unsupported, vpav1.ConfigUnsupported, ready.reason, ready.message)
	s.setIf(doubt != "", vpav1.LowConfidence, string(plan.LowConfidence), doubt)
	s.setIf(len(f.Binding.Unused) > 0, ConditionFieldsUnused, "NoMeaning", "snug has no use for "+strings.Join(f.Binding.Unused, "; "))
	var advice string
	for _, w := range f.Workloads {
		advice = cmp.Or(advice, w.Advice)
	}
	s.setIf(advice != "", ConditionHPABounds, "Advice", advice)
	s.set(snugv1.ConditionApplied, f.applied())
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

type vpaStatus struct {
	vpav1.VerticalPodAutoscalerStatus
	recommended Recommended
	generation  int64
	now         metav1.Time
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
