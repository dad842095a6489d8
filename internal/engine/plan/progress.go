package plan

import (
	"slices"
	"time"

	"github.com/snug-k8s/snug/internal/model/workload"
)

// progress counts the live pods by how far they are on the way to a target.
type progress struct {
	// waiting have a shrink ahead, and moving a resize that isn't in force.
	waiting, moving int
	// arrived may try a step and have no shrink ahead. proven are also ready at their new size.
	arrived, proven int
}

func (p progress) unfinished() bool { return p.waiting > 0 || p.moving > 0 }

func (p *planner) progress(targets Targets) (count progress) {
	for _, pod := range p.live {
		if p.sidelined(pod) {
			continue
		}
		if pod.Resizing() {
			count.moving++
		}
		switch choice := p.choose(pod, targets, false); {
		case choice.Way != "" && choice.shrinks():
			count.waiting++
		case p.mayTry(pod) && (choice.Way != "" || !choice.shrinks()):
			count.arrived++
			if pod.Ready && !pod.Resizing() {
				count.proven++
			}
		}
	}
	return count
}

// sidelined is true for a pod whose own trouble must not hold up the rest for ever.
func (p *planner) sidelined(pod *workload.Pod) bool {
	return !pod.Scheduled || !pod.Ready && p.passed(pod.ReadyChanged, p.startGrace()) ||
		pod.Resize.State == workload.ResizeDeferred && p.passed(pod.Resize.Since, p.startGrace())
}

func (p *planner) followStep() {
	step, count := p.State.Step, p.progress(p.State.Applied)
	runsAtStep := func(pod *workload.Pod) bool { return pod.Ready && !pod.Resizing() && p.mayTry(pod) && p.tookStep(pod) }
	if step.Tried.IsZero() && (slices.ContainsFunc(p.live, runsAtStep) || count.proven > 0 && count.waiting > 0) {
		step.Tried, step.Done = p.Now, time.Time{}
	}
	// A trial whose pod is gone before its time has shown nothing.
	if !p.passed(step.Tried, p.Settle) && count.waiting > 0 && count.arrived == 0 && !slices.ContainsFunc(p.live, p.tookStep) {
		step.Tried = time.Time{}
	}
	if step.Done.IsZero() && !count.unfinished() && p.State.Disruption == nil {
		step.Done = p.Now
	}
	if !step.Tried.IsZero() && p.passed(step.Done, p.Settle) {
		p.State.Step = nil
		if !p.Now.Before(p.State.Backoff.Until.Add(longestBackoff)) {
			p.State.Backoff = Backoff{}
		}
	}
}

// shrinkAllowance is how many more pods may start to shrink now.
func (p *planner) shrinkAllowance() int {
	if p.shrinkHold() != nil {
		return 0
	}
	count := p.progress(p.State.Applied)
	switch step := p.State.Step; {
	case step != nil && step.Tried.IsZero() && p.State.Disruption != nil:
		return 0
	case step != nil && step.Tried.IsZero():
		return 1 - count.arrived
	case step != nil && !p.passed(step.Tried, p.Settle):
		return 0
	default:
		return p.Policy.Budget(len(p.live)) - count.moving
	}
}
