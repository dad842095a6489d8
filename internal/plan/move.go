package plan

import (
	"slices"

	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/workload"
)

// movePods brings pods to the applied target. Raises go to all at once, and shrinks as the step allows.
func (p *planner) movePods() {
	allowance := p.shrinkAllowance()
	for _, pod := range p.urgentFirst() {
		if p.moved(pod) {
			continue
		}
		choice := p.choose(pod, p.State.Applied, false)
		if choice.withdraws {
			p.State.Refuse(pod, pod.Sizes(), *choice.hold, p.Now)
			p.hold(choice.hold)
			p.add(choice.Move)
			continue
		}
		shrinks := choice.Way != "" && choice.shrinks()
		if shrinks && (allowance <= 0 || !pod.Ready) {
			p.hold(p.shrinkHold())
			if p.State.Step == nil && p.shrinkHold() == nil {
				p.hold(Holdf(Resizing, "pods shrink a few at a time, once they are ready"))
			}
			choice, shrinks = p.choose(pod, p.State.Applied, true), false
		}
		p.hold(choice.hold)
		if choice.Way == "" {
			continue
		}
		if choice.Way != Resize {
			if hold := p.disruptionHold(choice); hold != nil {
				p.hold(hold)
				continue
			}
		}
		if p.add(choice.Move); shrinks {
			allowance--
		}
	}
	if len(p.plan.Moves) > 0 {
		p.hold(Holdf(Resizing, "waiting for the kubelet to finish a resize"))
	}
}

// urgentFirst puts the pods that are down ahead of the rest.
func (p *planner) urgentFirst() []*workload.Pod {
	pods := slices.Clone(p.live)
	slices.SortStableFunc(pods, func(a, b *workload.Pod) int {
		switch {
		case a.Ready == b.Ready:
			return 0
		case b.Ready:
			return -1
		default:
			return 1
		}
	})
	return pods
}

// resizeTo plans a resize towards sizes that come from no target, if it needs no restart.
func (p *planner) resizeTo(pod *workload.Pod, sizes []compute.Size) {
	if slices.Equal(sizes, pod.Sizes()) {
		return
	}
	if hold := p.cannotResize(pod); hold != nil {
		p.hold(hold)
		return
	}
	if refusal := p.State.Refusals[pod.UID]; refusal.Reason == ResizeRefused {
		p.hold(&refusal.Hold)
		return
	}
	fit := Fit{Sizes: sizes}
	p.inPlace(nil).approach(pod, &fit)
	for _, bind := range fit.Binds {
		p.hold(&bind.Hold)
	}
	if !slices.Equal(fit.Sizes, pod.Sizes()) {
		p.add(Move{Pod: pod, Way: Resize, Sizes: fit.Sizes})
	}
}

// revert puts the template's values back, wherever that needs no restart and kills nothing.
func (p *planner) revert() {
	p.State.Applied, p.State.Step = nil, nil
	for _, pod := range p.live {
		sizes := pod.Sizes()
		for i := range pod.Containers {
			c := &pod.Containers[i]
			for _, r := range compute.Resources() {
				if c.Role == workload.Init || c.Original.Request[r] == c.Spec.Request[r] && c.Original.Limit[r] == c.Spec.Limit[r] {
					continue
				}
				if hold := p.cannotRevert(c, r); hold != nil {
					p.hold(hold)
					continue
				}
				sizes[i].Request[r], sizes[i].Limit[r] = c.Original.Request[r], c.Original.Limit[r]
			}
		}
		p.resizeTo(pod, sizes)
	}
}

func (p *planner) cannotRevert(c *workload.Container, r compute.Resource) *Hold {
	lowersMemory := r == compute.Memory && c.Original.Ceiling(r) < c.Spec.Ceiling(r)
	switch {
	case lowersMemory && c.Original.Limit[r] < seenPeak(p.recommendation(c.Name).MemoryLimit):
		return Holdf(MemoryCapped, "container %s keeps its memory: the template's limit is under a seen peak", c.Name)
	case c.RestartsOn[r], lowersMemory && (c.Runtime.ReadsLimitOnce || !p.Server.LowerMemoryLimit),
		c.Original.Request[r] == 0, c.Original.Limit[r] == 0 && c.Spec.Limit[r] != 0:
		return Holdf(ResizeUnsupported, "container %s gets the template's %s back only in a new pod: restart the workload", c.Name, r)
	default:
		return nil
	}
}
