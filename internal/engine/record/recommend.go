package record

import (
	"cmp"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/sizing"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Recommend brings the recommendations up to date with the histories. The scaler is nil without an HPA.
func (r *Record) Recommend(pods []*workload.Pod, p *policy.Policy, scaler *horizontal.Scaler, options sizing.Options) {
	var model *workload.Pod
	if len(pods) > 0 {
		model = plan.Newest(pods)
	} else {
		model = r.Plan.Template.Pod()
	}
	scaler = scaler.Over(model.PodLevel.Request)
	next := make(map[string]sizing.Recommendation, len(r.Histories))
	for name, history := range r.Histories {
		rules, own := p.For(name), options
		memory, _ := scaler.Watching(compute.Memory, name)
		own.KillFactor, own.KillBump, own.MemoryTarget = rules.KillFactor, rules.KillBump, memory.Target
		recommendation := sizing.Steady(history, r.previous(name, model), own)
		if _, scaled := scaler.Watching(compute.CPU, name); p.Follows() && recommendation.Confident() && !scaled && !options.Periodic {
			recommendation.Following = r.follow(name, pods)
		}
		next[name] = recommendation
	}

	r.Advice = ""
	if len(scaler.CPUMetrics()) > 0 {
		members := r.members(model, p, next)
		r.Advice = sizing.BesideHPA(members, scaler, options)
		for _, member := range members {
			if _, known := next[member.Name]; known {
				next[member.Name] = member.Recommendation
			}
		}
	}
	r.Recommendations = next
}

func (r *Record) follow(container string, pods []*workload.Pod) sizing.Following {
	running := 0
	for _, pod := range pods {
		if c := pod.Container(container); c != nil && c.Running && pod.Live() {
			running++
		}
	}
	if r.followers == nil {
		r.followers = map[string]sizing.Follower{}
	}
	follower := r.followers[container]
	following := follower.Follow(r.Histories[container], running, r.Recommendations[container].Following)
	r.followers[container] = follower
	return following
}

// previous is what Steady stays at if it can: its own last answer, or else what the pod has.
func (r *Record) previous(container string, model *workload.Pod) sizing.Recommendation {
	previous, starting := r.Recommendations[container], sizing.Starting(presentRequests(model.Container(container)))
	for resource, reason := range previous.Reason {
		if reason.Basis == sizing.NoData || reason.Basis.BesideHPA() {
			previous.Request[resource], previous.Reason[resource] = starting.Request[resource], starting.Reason[resource]
		}
	}
	return previous
}

func presentRequests(c *workload.Container) compute.Amounts {
	switch {
	case c == nil:
		return compute.Amounts{}
	case c.AfterBoost != nil:
		return c.AfterBoost.Request
	default:
		return c.Spec.Request
	}
}

func (r *Record) members(model *workload.Pod, p *policy.Policy, perPod map[string]sizing.Recommendation) (members []sizing.Member) {
	for _, c := range model.Containers {
		if c.Role == workload.Init {
			continue
		}
		rules, present := p.For(c.Name).Resource, presentRequests(&c)
		cpu := rules[compute.CPU]
		m := sizing.Member{
			Name: c.Name, History: cmp.Or(r.Histories[c.Name], &usage.History{}), Recommendation: perPod[c.Name],
			Present: present[compute.CPU], Running: present[compute.CPU], Reason: sizing.Reason{Basis: sizing.AboutRight}, Memory: present[compute.Memory],
			Min: cpu.Min, Max: cpu.Max, Fixed: cpu.Ignore,
		}
		// An answer from total demand stands while pods are on their way to it. One from per-pod use doesn't.
		if last := r.Recommendations[c.Name]; !m.Fixed && last.Reason[compute.CPU].Basis.BesideHPA() {
			m.Present, m.Reason = last.Request[compute.CPU], last.Reason[compute.CPU]
		} else if applied := r.Plan.Applied[c.Name]; !m.Fixed && last.Reason[compute.CPU].Basis == sizing.AboutRight && applied.AtMost[compute.CPU] != 0 {
			m.Present = last.Request[compute.CPU]
		}
		if memory := rules[compute.Memory]; !memory.Ignore && m.Recommendation.Confident() && m.Recommendation.Request[compute.Memory] != 0 {
			m.Memory = max(memory.Bound(m.Recommendation.Request[compute.Memory]), min(c.Runtime.Needs, m.Memory))
		}
		members = append(members, m)
	}
	return members
}

// FollowsBelowSteady reports whether some container's CPU for the time of day is under what Steady would give.
func (r *Record) FollowsBelowSteady() bool {
	for _, recommendation := range r.Recommendations {
		if recommendation.Followed().Request[compute.CPU] < recommendation.Request[compute.CPU] {
			return true
		}
	}
	return false
}
