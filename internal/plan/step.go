package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/sizing"
	"github.com/snug-k8s/snug/internal/workload"
)

// The share of a value that one step keeps. A step that replaces every pod goes further.
const (
	stepKeeps         = 0.5
	evictingStepKeeps = 0.25
)

const longestSetback = 14 * 24 * time.Hour

// moveTarget moves the applied target towards the goal: up at once, and down a step at a time.
func (p *planner) moveTarget() {
	goal := p.goalTargets()
	p.raiseTo(goal)
	if p.State.Step != nil {
		if harm := p.harm(); harm != "" {
			p.takeBack(harm)
			p.raiseTo(goal)
		} else {
			p.followStep()
		}
	}
	// A step that no pod can take goes further on time alone, and stays open for the first pod that does.
	if step := p.State.Step; (step == nil || step.Tried.IsZero() && p.passed(step.Done, p.Settle)) && p.shrinkHold() == nil {
		p.startStep(goal)
	}
	p.noteQuotaShare()
	p.explainGap(goal)
}

func (p *planner) raiseTo(goal Targets) {
	applied := Targets{}
	for name, want := range goal {
		target := p.State.Applied[name]
		for r, rule := range p.Policy.For(name).Resource {
			// What a person takes back stops being handed out at once. Running pods still step down.
			if target.AtLeast[r] == target.Min[r] && rule.Min < target.Min[r] || target.AtLeast[r] > compute.OrUnbounded(rule.Max) {
				target.AtLeast[r] = want.AtLeast[r]
			}
			target.Min[r] = rule.Min
		}
		target.AtLeast = target.AtLeast.Max(want.AtLeast)
		target.MemoryLimit = max(target.MemoryLimit, want.MemoryLimit)
		for r := range target.AtMost {
			if target.AtMost[r] != 0 {
				target.AtMost[r] = max(target.AtMost[r], target.AtLeast[r], want.AtMost[r])
			}
		}
		applied[name] = target
	}
	p.State.Applied = applied
}

// noteQuotaShare keeps the first new pods from taking the quota that the rest need.
func (p *planner) noteQuotaShare() {
	if len(p.live) == 0 {
		return
	}
	p.State.QuotaShare = nil
	fitting := Fitting{Policy: &p.Policy, Targets: p.State.Applied, Room: p.shared}
	model := asNew(p.Model())
	if fit := fitting.Fit(model); slices.ContainsFunc(fit.Binds, func(b Bind) bool { return b.Reason == ResourceQuota }) {
		p.State.QuotaShare = new(model.Total(fit.Sizes))
	}
}

// shrinkHold says why no pod may shrink now.
func (p *planner) shrinkHold() *Hold {
	if setback := p.State.Setback; p.Now.Before(setback.Until) {
		return Holdf(RolledBack, "a shrink was taken back because %s; the next try is at %s", setback.Cause, stamp(setback.Until))
	}
	return p.Blind
}

func (p *planner) startStep(goal Targets) {
	next := p.nextStep(goal)
	if maps.Equal(next, p.State.Applied) || p.progress(p.State.Applied).unfinished() {
		return
	}
	model := p.Model()
	from, to := p.fitAsNew(model, p.State.Applied).Sizes, p.fitAsNew(model, next).Sizes
	if slices.Equal(from, to) && p.progress(next).waiting == 0 {
		p.State.Applied = next // no pod would notice
		return
	}
	if hold := p.unhealthy(); hold != nil {
		p.hold(hold)
		return
	}
	proven := p.State.Applied
	if p.State.Step != nil {
		proven = p.State.Step.Previous
	}
	p.State.Step, p.State.Applied = &Step{Previous: proven, Started: p.Now}, next
	p.plan.Announce = "Shrinking a step, one pod first"
	if changes := Describe(model, from, to); changes != "" {
		p.plan.Announce += ": " + changes
	}
}

// nextStep lowers the applied target of each container that snug is confident about.
func (p *planner) nextStep(goal Targets) Targets {
	keeps := stepKeeps
	if p.Policy.Mode == snugv1.ModeRecreate {
		keeps = evictingStepKeeps
	}
	lower := func(r compute.Resource, from, goal int64) int64 {
		return max(min(r.RoundUp(compute.Scale(from, keeps)), from-1), goal)
	}
	next := maps.Clone(p.State.Applied)
	for name, target := range next {
		if !p.recommendation(name).Confident() {
			continue
		}
		want := goal[name]
		for _, r := range compute.Resources() {
			if want.AtMost[r] == 0 {
				target.AtLeast[r], target.AtMost[r] = want.AtLeast[r], 0
				continue
			}
			top := min(compute.OrUnbounded(target.AtMost[r]), max(p.highestRequest(name, r), target.AtLeast[r]))
			target.AtLeast[r] = lower(r, target.AtLeast[r], want.AtLeast[r])
			target.AtMost[r] = lower(r, top, want.AtMost[r])
		}
		target.MemoryLimit = lower(compute.Memory, target.MemoryLimit, want.MemoryLimit)
		next[name] = target
	}
	return next
}

// highestRequest is the most that any pod has for a container, or that a new one would have.
func (p *planner) highestRequest(container string, r compute.Resource) (highest int64) {
	for _, pod := range append(slices.Clip(p.live), p.Model()) {
		if c := pod.Container(container); c != nil {
			highest = max(highest, c.Original.Request[r], c.Spec.Request[r])
		}
	}
	return highest
}

// progress counts the live pods by how far they are on the way to a target.
type progress struct {
	// waiting have a shrink ahead, and arrived don't. moving have a resize that isn't in force.
	waiting, arrived, moving int
	// proven have arrived and are ready at their new size.
	proven int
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
		case choice.Way != "" || !choice.shrinks():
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
	runsAtStep := func(pod *workload.Pod) bool { return pod.Ready && !pod.Resizing() && p.tookStep(pod) }
	if step.Tried.IsZero() && (slices.ContainsFunc(p.live, runsAtStep) || count.proven > 0 && count.waiting > 0) {
		step.Tried, step.Done = p.Now, time.Time{}
	}
	if step.Done.IsZero() && !count.unfinished() && p.State.Disruption == nil {
		step.Done = p.Now
	}
	if !step.Tried.IsZero() && p.passed(step.Done, p.Settle) {
		p.State.Step = nil
		if !p.Now.Before(p.State.Setback.Until.Add(longestSetback)) {
			p.State.Setback = Setback{}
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

// explainGap says why the applied target is not yet the goal.
func (p *planner) explainGap(goal Targets) {
	model := p.Model()
	now, end := p.fitAsNew(model, p.State.Applied), p.fitAsNew(model, goal)
	for _, bind := range end.Binds {
		if bind.Reason == MemoryCapped || bind.Reason == ResourceQuota || bind.Reason == NodeSize {
			p.hold(Holdf(bind.Reason, "container %s: %s", bind.Container, bind.Message))
		}
	}
	for i, c := range model.Containers {
		if floor, raised := p.State.Floors[c.Name]; raised {
			p.hold(Holdf(TemplateRaised, "container %s was raised in the template, which stands until %s", c.Name, stamp(floor.Until)))
		}
		if now.Sizes[i] == end.Sizes[i] {
			continue
		}
		p.hold(p.shrinkHold())
		if doubt := p.recommendation(c.Name).Doubt; doubt != "" {
			p.hold(Holdf(LowConfidence, "container %s may only be raised: %s", c.Name, doubt))
		}
	}
	if step := p.State.Step; step != nil && (!step.Tried.IsZero() || step.Done.IsZero() || !slices.Equal(now.Sizes, end.Sizes)) {
		p.hold(Holdf(Settling, "shrinking in steps, one pod first, %s apart", sizing.FormatDuration(p.Settle)))
	}
}

// Describe lists the differences between two sets of sizes for a pod's containers.
func Describe(pod *workload.Pod, from, to []compute.Size) string {
	var parts []string
	for i, c := range pod.Containers {
		if changes := from[i].ChangesTo(to[i]); len(changes) > 0 {
			parts = append(parts, c.Name+": "+strings.Join(changes, ", "))
		}
	}
	return strings.Join(parts, "; ")
}
