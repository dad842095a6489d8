package plan

import (
	"fmt"
	"time"

	"github.com/snug-k8s/snug/internal/sizing"
	"github.com/snug-k8s/snug/internal/workload"
)

const longestSetback = 14 * 24 * time.Hour

// harm says what has gone wrong in a pod that took the step, if anything has.
func (p *planner) harm() string {
	step := p.State.Step
	for _, pod := range p.live {
		if !p.tookStep(pod) {
			continue
		}
		restartsOnResize := false
		for _, c := range pod.Containers {
			restarts := c.RestartsOn != [2]bool{}
			restartsOnResize = restartsOnResize || restarts
			switch {
			case c.Role == workload.Init || !p.during(step, c.LastExit):
			case c.OOMKilled:
				return fmt.Sprintf("container %s of pod %s was OOM-killed", c.Name, pod.Name)
			case !restarts && pod.Job == "":
				return fmt.Sprintf("container %s of pod %s restarted", c.Name, pod.Name)
			}
		}
		// A pod that is new, or was restarted on purpose, gets time to become ready.
		starting := restartsOnResize || !pod.Created.Add(p.Settle).Before(step.Started.Truncate(time.Second))
		if pod.Job == "" && pod.Scheduled && p.during(step, pod.ReadyChanged) &&
			(!starting || !pod.Ready && p.passed(pod.ReadyChanged, p.startGrace())) {
			return fmt.Sprintf("pod %s lost readiness", pod.Name)
		}
	}
	return ""
}

// startGrace is how long a pod may take to become ready.
func (p *planner) startGrace() time.Duration { return max(p.Settle, 5*time.Minute) }

// during allows for the API's times, which have whole seconds.
func (*planner) during(step *Step, t time.Time) bool {
	return !t.Before(step.Started.Truncate(time.Second))
}

// tookStep reports whether a pod is smaller than it would be without the step.
func (p *planner) tookStep(pod *workload.Pod) bool {
	before, after := p.fitAsNew(pod, p.State.Step.Previous).Sizes, p.fitAsNew(pod, p.State.Applied).Sizes
	for i, c := range pod.Containers {
		if c.Actual.Below(before[i]) && after[i].Below(before[i]) {
			return true
		}
	}
	return false
}

func (p *planner) takeBack(harm string) {
	count := p.State.Setback.Count + 1
	wait := min(max(p.MinHistory, 6*p.Settle)<<min(count-1, 10), longestSetback)
	p.State.Applied, p.State.Step = p.State.Step.Previous, nil
	p.State.Setback = Setback{Count: count, Until: p.Now.Add(wait), Cause: harm}
}

// unhealthy says why this is no time to start a step: its effect couldn't be told from present trouble.
func (p *planner) unhealthy() *Hold {
	if unready := p.unready(); unready > 0 && unready >= min(p.Policy.Budget(len(p.live)), len(p.live)) {
		return Holdf(Unhealthy, "too many pods are not ready to start a shrink")
	}
	for _, pod := range p.live {
		for _, c := range pod.Containers {
			if c.Role != workload.Init && pod.Job == "" && !c.LastExit.IsZero() && !p.passed(c.LastExit, p.Settle+time.Second) {
				return Holdf(Unhealthy, "container %s restarted in the last %s, so no shrink starts", c.Name, sizing.FormatDuration(p.Settle))
			}
		}
	}
	return nil
}

func (p *planner) unready() (count int) {
	for _, pod := range p.live {
		if !pod.Ready && pod.Job == "" {
			count++
		}
	}
	return count
}
