package plan

import (
	"maps"
	"time"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/compute"
)

// hpaHold says why no step starts: the HPA has yet to take in the last change.
func (p *planner) hpaHold() *Hold {
	s := p.Scaler
	// A busy HPA may never be still for a whole --settle.
	if s == nil || len(s.Metrics) == 0 || !s.Moving && (s.LastScale.IsZero() || p.passed(s.LastScale, min(p.Settle, 2*time.Minute))) {
		return nil
	}
	return Holdf(Settling, "waiting for the HPA to settle")
}

// absorbable cuts a CPU raise that an HPA depends on to one step. All at once, it would set off a scale-in.
func (p *planner) absorbable(goal Targets) Targets {
	const r = compute.CPU
	goal, ready := maps.Clone(goal), p.hpaHold() == nil && !p.Now.Before(p.State.RaisedAt.Add(p.Settle))
	for name, want := range goal {
		metric, watched := p.Scaler.Watching(r, name)
		from := max(p.State.Applied[name].AtLeast[r], p.lowestRequest(name, r))
		// With no pod to move or no request to move from, there is nothing to upset.
		if !watched || p.lowestRequest(name, r) == 0 || p.Policy.Mode == snugv1.ModeInitial || want.AtLeast[r] <= from {
			continue
		}
		to := from
		if _, up := metric.StepRange(); ready {
			to, p.State.RaisedAt = min(r.RoundUp(compute.Scale(from, up)+1), want.AtLeast[r]), p.Now
		}
		if to < want.AtLeast[r] {
			p.hold(Holdf(Settling, "raising CPU in steps that the HPA can absorb"))
			want.AtLeast[r], want.AtMost[r] = to, max(to, p.State.Floors[name].Request[r])
		}
		goal[name] = want
	}
	return goal
}

func (p *planner) lowestRequest(container string, r compute.Resource) (lowest int64) {
	for _, pod := range p.live {
		if c := pod.Container(container); c != nil && (lowest == 0 || c.Spec.Request[r] < lowest) {
			lowest = c.Spec.Request[r]
		}
	}
	return lowest
}
