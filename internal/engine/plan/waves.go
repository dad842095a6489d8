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
	// Advanced is when the workload joined, or last came through a step. Passed is true once it has done the latter.
	Advanced time.Time `json:"advanced"`
	Passed   bool      `json:"passed,omitempty"`
	// Proven is true once no step was left.
	Proven     bool      `json:"proven,omitempty"`
	RolledBack time.Time `json:"rolledBack,omitzero"`
}

// RolloutID names a policy in one mode. What new pods have proven says little of resizes, so another mode starts small again.
type RolloutID string

// RolloutOf is the ID of a policy's present rollout.
func RolloutOf(p *policy.SizingPolicy) RolloutID {
	return RolloutID(string(p.UID) + "/" + string(p.Policy.Mode))
}

// Rollout is the policy that sizes a workload, with a Tally of its other workloads.
type Rollout struct {
	Policy *policy.SizingPolicy
	Others Tally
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

// waveHold keeps a workload from its first shrink while the wave is full.
func (p *planner) waveHold() *Hold {
	if r := p.Rollout; r == nil || p.State.Wave.Rollout != "" || r.Others.OnTrial+r.Others.RolledBack < r.Others.Width() {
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

func (p *planner) joinWave() {
	if p.Rollout != nil && p.State.Wave.Rollout == "" {
		p.State.Wave = Wave{Rollout: RolloutOf(p.Rollout.Policy), Advanced: p.Now}
	}
}

func (p *planner) noteStepPassed() {
	if wave := &p.State.Wave; wave.Rollout != "" {
		wave.Advanced, wave.Passed = p.Now, true
	}
}

func (p *planner) noteRollback() {
	p.joinWave()
	if wave := &p.State.Wave; wave.Rollout != "" {
		wave.RolledBack, wave.Passed, wave.Proven = p.Now, false, false
	}
}

// noteProof waits for the last step, since a workload may bear half its size and not a quarter.
func (p *planner) noteProof(goal Targets) {
	if wave, step := &p.State.Wave, p.State.Step; wave.Passed && !wave.Proven && (step == nil || step.Tried.IsZero() && !step.Done.IsZero()) {
		wave.Proven = maps.Equal(p.nextStep(goal), p.State.Applied)
	}
}
