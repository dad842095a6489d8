package plan

import (
	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/workload"
)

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
