package status

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/engine/plan"
)

// The reasons why an Autoscaler has no HPA as it asks.
const (
	TargetNotFound plan.Reason = "TargetNotFound"
	NotScalable    plan.Reason = "NotScalable"
	AlreadyScaled  plan.Reason = "AlreadyScaled"
	HPARefused     plan.Reason = "HPARefused"
	Pending        plan.Reason = "Pending"
)

// Scaling is an Autoscaler's HPA, or else the obstacle to it.
type Scaling struct {
	HPA      *autoscalingv2.HorizontalPodAutoscaler
	Obstacle *plan.Hold
}

// verdict passes on the HPA's own trouble, in its own words.
func (s *Scaling) verdict() verdict {
	if s.Obstacle != nil {
		return verdict{false, string(s.Obstacle.Reason), s.Obstacle.Message}
	}
	if len(s.HPA.Status.Conditions) == 0 {
		return verdict{false, string(Pending), "the HPA controller has yet to look at the HPA"}
	}
	working := verdict{true, "Active", "the HPA is scaling " + s.HPA.Spec.ScaleTargetRef.Kind + "/" + s.HPA.Spec.ScaleTargetRef.Name}
	for _, c := range s.HPA.Status.Conditions {
		switch {
		case (c.Type == autoscalingv2.AbleToScale || c.Type == autoscalingv2.ScalingActive) && c.Status == corev1.ConditionFalse:
			return verdict{false, c.Reason, c.Message}
		case c.Type == autoscalingv2.ScalingLimited && c.Status == corev1.ConditionTrue && c.Reason == "TooManyReplicas":
			working = verdict{false, "AtMaxReplicas", "the HPA wants more replicas than maxReplicas allows"}
		}
	}
	return working
}
