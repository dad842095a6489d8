package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/untyped"
)

// snugRecommender is the name by which a VPA asks for snug's numbers while upstream's updater applies them.
const snugRecommender = "snug"

// upstreams is true for a VPA that the upstream Vertical Pod Autoscaler serves.
func (c *checker) upstreams(a *autoscaler) bool { return a.isVPA() && !c.SnugServesVPAs }

// sizes is true for an autoscaler that changes pods' requests.
func (a *autoscaler) sizes() bool { return a.binding != nil && a.binding.Acts() }

func (c *checker) requestBounds(a *autoscaler) {
	if a.binding == nil {
		return
	}
	for fault := range strings.SplitSeq(a.binding.Invalid, "; ") {
		f := Finding{Rule: InvalidField, Message: fault + ", so the VPA is refused or changes no pod", Fix: "correct the value"}
		switch {
		case fault == "" || strings.HasPrefix(fault, "targetRef"):
		case strings.Contains(fault, "maxAllowed"):
			f.Rule, f.Fix = InvalidBounds, "correct minAllowed or maxAllowed"
			c.report(a.item, "spec.resourcePolicy.containerPolicies", f)
		default:
			c.report(a.item, "spec", f)
		}
	}
	for name, rules := range a.binding.Policy.Containers {
		for _, r := range compute.Resources() {
			if rule := rules.Resource[r]; rule.Min > compute.OrUnbounded(rule.Max) {
				c.report(a.item, "spec.vertical.containers", Finding{
					Rule:    InvalidBounds,
					Message: fmt.Sprintf("for %s, the %s min of %s is above the max of %s, so it can't be kept", name, r, r.Format(rule.Min), r.Format(rule.Max)),
					Fix:     "lower the one or raise the other",
				})
			}
		}
	}
}

func (c *checker) conflict(a *autoscaler) {
	if !c.upstreams(a) || a.binding.Recommender == snugRecommender || a.binding.Policy.Mode == snugv1.ModeRecommend {
		return
	}
	containers := slices.Collect(maps.Keys(a.binding.Policy.Containers))
	if holder := c.templateOf(a); holder != nil {
		containers = nil
		for _, container := range untyped.Objects(holder.pods.spec, "containers") {
			containers = append(containers, untyped.Text(container, "name"))
		}
	}
	for _, other := range c.onSamePods(a) {
		var shared []string
		for _, r := range compute.Resources() {
			if slices.ContainsFunc(containers, func(name string) bool {
				_, watched := other.utilization().Watching(r, name)
				return watched && !a.binding.Policy.For(name).Resource[r].Ignore
			}) {
				shared = append(shared, r.String())
			}
		}
		if resources := strings.Join(shared, " and "); resources != "" {
			c.report(a.item, "spec.updatePolicy.updateMode", Finding{
				Rule:    HPAVPAConflict,
				Message: fmt.Sprintf("it changes the %s requests that %s measures against, so the two drive each other to a replica bound", resources, other.item),
				Fix:     fmt.Sprintf("leave %s out of controlledResources, scale on an AverageValue, or let snug serve this VPA", resources),
			})
		}
	}
}

func (c *checker) cronJobLabels(a *autoscaler) {
	if holder := c.templateOf(a); c.upstreams(a) && holder != nil && holder.is("batch", "CronJob") && len(holder.pods.labels) == 0 {
		c.report(holder, "spec.jobTemplate.spec.template", Finding{
			Rule:    CronJobWithoutLabels,
			Message: fmt.Sprintf("its pods have no labels, so upstream's VPA finds none of them for %s", a.ref),
			Fix:     "add a label of its own under spec.jobTemplate.spec.template.metadata.labels, or let snug serve the VPA",
		})
	}
}

func (c *checker) singleReplica(a *autoscaler) {
	if !c.upstreams(a) || !a.binding.Policy.Evicts() && !a.binding.Policy.Resizes() || a.target == nil || c.scaleOf(a.named.GroupKind()).field != "spec.replicas" {
		return
	}
	replicas, isNumber := a.target.spec["replicas"].(int64)
	if !isNumber && !untyped.Has(a.target.spec, "replicas") {
		replicas = 1
	}
	for _, other := range c.onSamePods(a) {
		if other.hpa != nil {
			replicas = int64(other.hpa.MaxReplicas)
		}
	}
	if needed := a.binding.Policy.MinReplicas; replicas > 0 && replicas < int64(needed) {
		c.report(a.item, "spec.updatePolicy", Finding{
			Rule:    VPASingleReplica,
			Message: fmt.Sprintf("upstream's updater needs %d live pods and %s has %d, so no running pod is ever updated", needed, a.named, replicas),
			Fix:     fmt.Sprintf("set updatePolicy.minReplicas to %d if a restart is acceptable, add replicas, or let snug serve this VPA and resize in place", replicas),
		})
	}
}
