package plan

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/snug-k8s/snug/internal/model/policy"
)

// Wave is a workload's part in the rollout of the policy that sizes it. The workload's own record holds it,
// so that it is stored before the first pod shrinks.
type Wave struct {
	Rollout RolloutID `json:"rollout"`
	// Advanced is when the workload joined, or last made headway. Through a closed time, it is when that ends.
	Advanced time.Time `json:"advanced,omitzero"`
	// Parked is true while only a new pod can try the step.
	Parked bool `json:"parked,omitempty"`
	// Passed is true once the workload has come through a step, and Proven once no step was left.
	Passed     bool      `json:"passed,omitempty"`
	Proven     bool      `json:"proven,omitempty"`
	RolledBack time.Time `json:"rolledBack,omitzero"`
}

// joined is false before the first shrink, and again after one was taken back.
func (w Wave) joined() bool { return !w.Advanced.IsZero() }

// RolloutID names one revision of a policy. What the last one has proven says little of a lower min or another mode.
type RolloutID string

// RolloutOf is the ID of a policy's present rollout.
func RolloutOf(p *policy.SizingPolicy) RolloutID {
	return RolloutID(string(p.UID) + "/" + p.Revision)
}

// Rollout is the policy that sizes a workload, with a Tally of its other workloads.
type Rollout struct {
	Policy *policy.SizingPolicy
	Others Tally
	// Reopens is when the workload's windows and freezes next allow a shrink, or zero.
	Reopens time.Time
}

// StoppedHold says that a policy waits for a person.
func StoppedHold(p *policy.SizingPolicy, why string) *Hold {
	argument := strings.ToLower(p.Origin.Kind()) + "/" + p.Name
	if p.Namespace != "" {
		argument += " -n " + p.Namespace
	}
	return Holdf(TooManyRollbacks, "%s starts no shrink, since %s: find the cause, then run snug resume %s", p, why, argument)
}

func (p *planner) stoppedHold() *Hold {
	if p.Rollout == nil {
		return nil
	}
	all := p.Rollout.Others
	all.count(p.State.Wave, 1)
	if why := cmp.Or(p.Rollout.Policy.Stopped, all.Tripped()); why != "" {
		return StoppedHold(p.Rollout.Policy, why)
	}
	return nil
}

// waveHold keeps a workload from joining while the wave is full.
func (p *planner) waveHold(parked bool) *Hold {
	if p.Rollout == nil || p.State.Wave.joined() || p.Rollout.Others.hasRoom(parked) {
		return nil
	}
	return Holdf(WaitingForWave, "%s shrinks a few workloads at a time, and more as they stay healthy", p.Rollout.Policy)
}

// leaveOldWave forgets a rollout that no longer sizes the workload.
func (p *planner) leaveOldWave() {
	if p.Rollout == nil || p.State.Wave.Rollout != RolloutOf(p.Rollout.Policy) {
		p.State.Wave = Wave{}
	}
}

func (p *planner) joinWave(parked bool) {
	if wave := &p.State.Wave; p.Rollout != nil && !wave.joined() {
		wave.Rollout, wave.Advanced, wave.Parked = RolloutOf(p.Rollout.Policy), p.Now, parked
	}
}

func (p *planner) noteShrink() {
	p.joinWave(false)
	if wave := &p.State.Wave; wave.joined() {
		wave.Advanced, wave.Parked = p.Now, false
	}
}

func (p *planner) noteStepPassed() {
	if wave := &p.State.Wave; wave.joined() {
		wave.Advanced, wave.Passed = p.Now, true
	}
}

func (p *planner) noteRollback() {
	if p.Rollout != nil {
		p.State.Wave = Wave{Rollout: RolloutOf(p.Rollout.Policy), RolledBack: p.Now}
	}
}

// followWave keeps a trial's place through a closed time, and proves the workload after its last step:
// it may bear half its size and not a quarter.
func (p *planner) followWave(goal Targets) {
	wave, step := &p.State.Wave, p.State.Step
	if !wave.joined() || wave.Proven {
		return
	}
	switch onTrial := !wave.Parked && !p.passed(wave.Advanced, trialPatience*p.Settle); {
	case onTrial && !p.Rollout.Reopens.IsZero():
		wave.Advanced = p.Rollout.Reopens
	case wave.Advanced.After(p.Now):
		wave.Advanced = p.Now
	}
	if wave.Passed && (step == nil || step.Tried.IsZero() && !step.Done.IsZero()) {
		wave.Proven = maps.Equal(p.nextStep(goal), p.State.Applied)
	}
}
