package kube

import (
	"slices"
	"strings"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/pause"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Authority is who decides on a workload, and whether snug may act. The leader and the webhook
// both ask for it, so they agree.
type Authority struct {
	// Winner is nil if no binding that snug serves covers the workload.
	Winner *Binding
	// Halt says why nothing may change, and Revert that the template's values are to go back.
	Halt   *plan.Hold
	Revert bool
	// Frozen is true under a Halt that still lets the webhook size new pods.
	Frozen bool
}

// Policy is the winner's, or the default.
func (a Authority) Policy() policy.Policy {
	if a.Winner == nil {
		return policy.Default()
	}
	return a.Winner.Policy
}

// Authority weighs a workload's bindings, given winner first, for the recommender of this name.
func (v *View) Authority(chain workload.Chain, bindings []*Binding, recommender string) (a Authority) {
	if i := slices.IndexFunc(bindings, func(c *Binding) bool { return c.ServedBy(recommender) }); i >= 0 {
		a.Winner = bindings[i]
	}
	upstream := v.Facts().UpstreamVPAIn(chain.Workload().Namespace)
	if i := slices.IndexFunc(bindings, func(c *Binding) bool { return c.Origin != policy.FromAutoscaler && c.Acts() }); i >= 0 {
		if recommender != policy.DefaultRecommender {
			a.Halt = plan.Holdf(plan.OtherAutoscaler, "as recommender %s, snug leaves it to upstream's updater to apply %s", recommender, bindings[i])
		} else if upstream != "" {
			a.Halt = plan.Holdf(plan.OtherAutoscaler, "the upstream Vertical Pod Autoscaler is running (%s) and would apply %s too: remove it to let snug act", upstream, bindings[i])
		}
	}
	if setting, resume := v.Switches().For(chain.FromWorkload()); setting != "" {
		// Under another autoscaler, the pods' sizes are not snug's to take back.
		a.Revert = setting == pause.Reverted && a.Halt == nil
		a.Frozen = setting == pause.Frozen && a.Halt == nil
		a.Halt = plan.Holdf(plan.Paused, "%s by hand; to go on, run snug resume %s", setting, resume)
	}
	if top, cut := chain.Cut(); cut && a.Halt == nil && v.pausesIn(top.Namespace) {
		a.Halt = plan.Holdf(plan.Paused, "something in this namespace is paused, and snug can't tell yet whether it owns %s: its log says why", top)
	}
	return a
}

func (v *View) pausesIn(namespace string) bool {
	for key := range v.Switches() {
		if strings.HasPrefix(key, namespace+".") {
			return true
		}
	}
	return false
}
