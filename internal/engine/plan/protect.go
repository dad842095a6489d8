package plan

import (
	"cmp"
	"slices"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// protection says why a pod may be neither evicted nor restarted.
func (p *planner) protection(pod *workload.Pod) *Hold {
	switch {
	case pod.Job != "":
		return Holdf(JobRunning, "a running Job's pods are not disrupted; the next run starts at the new size")
	case pod.DoNotDisrupt.Protects(p.Now):
		return Holdf(DoNotDisrupt, "pods are marked %s", pod.DoNotDisrupt.Annotation)
	case p.sets[pod.Owner].live < p.Policy.MinReplicas && !downForMemory(pod):
		return Holdf(TooFewPods, "with fewer than %d replicas, no pod is evicted or restarted", p.Policy.MinReplicas)
	default:
		return nil
	}
}

// closedFor says why a pod may not be disrupted at this time. One that is down for memory, or from a step that was taken back, can only gain.
func (p *planner) closedFor(pod *workload.Pod) *Hold {
	if downForMemory(pod) || !pod.Ready && p.Now.Before(p.State.Backoff.Until) {
		return nil
	}
	return p.Closed
}

// cannotBeSpared is true for a protection that is about the workload's availability, and no wish of the pod's own.
func (p *planner) cannotBeSpared(protection *Hold) bool {
	return protection != nil && (protection.Reason == TooFewPods || protection == p.Closed)
}

// evictionRequirementsHold protects a pod from a disruption that a VPA's evictionRequirements rule out.
func (p *planner) evictionRequirementsHold(pod *workload.Pod, anew []compute.Size) *Hold {
	if meets(p.Policy.Only, actualSizes(pod), anew) {
		return nil
	}
	return Holdf(EvictionRequirements, "the change doesn't meet the eviction requirements")
}

// meets reports whether some container's change goes every required way.
func meets(required []policy.Direction, from, to []compute.Size) bool {
	for i := range from {
		unmet := func(d policy.Direction) bool {
			return !slices.ContainsFunc(d.Resources, func(r compute.Resource) bool {
				return from[i].Request[r] == 0 || from[i].Request[r] != to[i].Request[r] && d.Up == (to[i].Request[r] > from[i].Request[r])
			})
		}
		if len(required) == 0 || from[i] != to[i] && !slices.ContainsFunc(required, unmet) {
			return true
		}
	}
	return false
}

// killedLately is true after an OOM kill that no resize has answered yet.
func (p *planner) killedLately(pod *workload.Pod) bool {
	return slices.ContainsFunc(pod.Containers, func(c workload.Container) bool {
		return c.Exit.ForMemory() && c.LastExit.After(p.State.ResizedAt) && !p.passed(c.LastExit, p.startGrace())
	})
}

// downForMemory is true for a pod that a disruption can only help.
func downForMemory(pod *workload.Pod) bool {
	return !pod.Ready && slices.ContainsFunc(pod.Containers, func(c workload.Container) bool { return c.Exit.ForMemory() && !c.Running })
}

// replacementHold says why the pod's replacement would not run. A rule that came after a pod doesn't touch it, until it is gone.
func (p *planner) replacementHold(pod *workload.Pod) *Hold {
	fresh := p.Constraints.asAdmitted(pod)
	sizes := p.Workload.fitAsNew(fresh, p.State.Applied).Sizes
	if refusal := cmp.Or(p.Constraints.Refuses(fresh, sizes), p.Constraints.Overdraft.refuses(pod, fresh, sizes)); refusal != nil {
		return Holdf(NotReplaceable, "pod %s is not evicted, since the API server would refuse its replacement: %s", pod.Name, refusal.Message)
	}
	for i, c := range pod.Containers {
		if limit := sizes[i].Ceiling(compute.Memory); limit < min(c.Actual.Ceiling(compute.Memory), seenPeak(p.State.Applied[c.Name].MemoryLimit)) {
			return Holdf(NotReplaceable, "pod %s is not evicted, since container %s would come back with a memory limit of %s, under a seen peak", pod.Name, c.Name, compute.Memory.Format(limit))
		}
	}
	return nil
}
