package engine

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/pause"
	"github.com/snug-k8s/snug/internal/model/policy"
)

// Control is whose policy a workload follows, and whether snug may act on it.
type Control struct {
	// Winner is nil if no binding that snug serves covers the workload.
	Winner *policy.Binding
	// Halt says why nothing may change, and Revert that the template's values are to go back.
	Halt   *plan.Hold
	Revert bool
	// Frozen is true under a Halt that still lets the webhook size new pods.
	Frozen bool
}

// Acts is true where the winner asks for pods to change.
func (c Control) Acts() bool { return c.Winner != nil && c.Winner.Acts() }

// Admits is true where new pods are sized.
func (c Control) Admits() bool { return c.Acts() && (c.Halt == nil || c.Frozen) }

func (c Control) policy() policy.Policy {
	if c.Winner == nil {
		return policy.Default()
	}
	return c.Winner.Policy
}

func (s *Snapshot) control() Control {
	c := Control{Winner: policy.Winner(s.Bindings, s.Settings.Recommender), Halt: s.upstreamHold()}
	if len(s.Chain.Links) == 0 {
		return c
	}
	if setting, resume := s.Cluster.Pauses.For(s.Chain.FromWorkload()); setting != "" {
		// Under another autoscaler, the pods' sizes are not snug's to take back.
		c.Revert = setting == pause.Reverted && c.Halt == nil
		c.Frozen = setting == pause.Frozen && c.Halt == nil
		c.Halt = plan.Holdf(plan.Paused, "%s by hand; to go on, run snug resume %s", setting, resume)
	}
	if top, cut := s.Chain.Cut(); cut && c.Halt == nil && s.Cluster.Pauses.AnyIn(top.Namespace) {
		c.Halt = plan.Holdf(plan.Paused, "something in this namespace is paused, and snug can't tell yet whether it owns %s: its log says why", top)
	}
	return c
}

// upstreamHold keeps snug off the pods that the upstream Vertical Pod Autoscaler would change too.
func (s *Snapshot) upstreamHold() *plan.Hold {
	vpa := policy.First(s.Bindings, func(b *policy.Binding) bool { return b.Origin != policy.FromAutoscaler && b.Acts() })
	switch {
	case vpa == nil:
		return nil
	case s.Settings.Recommender != policy.DefaultRecommender:
		return plan.Holdf(plan.OtherAutoscaler, "as recommender %s, snug leaves it to upstream's updater to apply %s", s.Settings.Recommender, vpa)
	case s.Cluster.UpstreamVPA != "":
		return plan.Holdf(plan.OtherAutoscaler, "the upstream Vertical Pod Autoscaler is running (%s) and would apply %s too: remove it to let snug act", s.Cluster.UpstreamVPA, vpa)
	default:
		return nil
	}
}

// scaler is the workload's HPA, or the one that an Autoscaler is about to get, or nil.
func (s *Snapshot) scaler() *horizontal.Scaler {
	binding := policy.HorizontalWinner(s.Bindings)
	if s.HPA != nil || binding == nil || len(s.Chain.Links) == 0 {
		return s.HPA
	}
	target, scalable := s.Chain.ScaleTarget(binding.Target)
	if !scalable {
		return nil
	}
	return horizontal.ScalerOf(new(horizontal.Spec(binding.Horizontal, target)), &autoscalingv2.HorizontalPodAutoscalerStatus{})
}
