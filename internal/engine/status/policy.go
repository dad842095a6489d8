package status

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// heldNamed is how many held workloads a policy's status names.
const heldNamed = 5

// Selected is a workload that a policy selects.
type Selected struct {
	workload.Ref
	// Sized is true if the policy's own vertical won.
	Sized, Confident bool
	Holds            plan.Holds
}

// Census is what a look at all of a policy's workloads found.
type Census struct {
	counts snugv1.WorkloadCounts
	held   []snugv1.HeldWorkload
}

// Add counts a workload of a policy in.
func (c *Census) Add(p *policy.SizingPolicy, w Selected) {
	c.counts.Selected++
	// A policy answers for what it sizes, and for what its guardrails stop.
	i := slices.IndexFunc(w.Holds, func(h plan.Hold) bool {
		return w.Sized && !h.Reason.Routine() && !h.Reason.Waiting() || h.Reason.Unanswered()
	})
	switch {
	case i >= 0:
		c.counts.Held++
		c.name(w.Ref, w.Holds[i])
	case !w.Sized:
		c.counts.Guarded++
	case !w.Confident:
		c.counts.Learning++
	case p.Policy.Mode == snugv1.ModeRecommend:
		c.counts.Recommended++
	case len(w.Holds) == 0:
		c.counts.UpToDate++
	case w.Holds[0].Reason.Waiting():
		c.counts.Waiting++
	default:
		c.counts.Changing++
	}
}

func (c *Census) name(ref workload.Ref, hold plan.Hold) {
	at := len(c.held)
	for hold.Reason.Alarming() && at > 0 && !plan.Reason(c.held[at-1].Reason).Alarming() {
		at--
	}
	c.held = slices.Insert(c.held, at, snugv1.HeldWorkload{
		Namespace: ref.Namespace, Kind: ref.Kind, Name: ref.Name, Hold: snugv1.Hold{Reason: string(hold.Reason), Message: hold.Message},
	})
	c.held = c.held[:min(len(c.held), heldNamed)]
}

// PolicyFindings are what one pass found for one policy.
type PolicyFindings struct {
	Policy *policy.SizingPolicy
	// Census is nil after a look at only some of its workloads.
	Census *Census
	// Tally is nil for a policy that changes no pod.
	Tally *plan.Tally
	Now   time.Time
}

// Of returns the status that a policy should have, given its object and its present status.
func (f *PolicyFindings) Of(object metav1.Object, present *snugv1.SizingPolicyStatus) snugv1.SizingPolicyStatus {
	status := *present.DeepCopy()
	status.Waves = f.waves(object.GetAnnotations()[snugv1.ResumeAnnotation], present.Waves)
	set := func(conditionType string, v verdict) {
		meta.SetStatusCondition(&status.Conditions, v.condition(conditionType, object.GetGeneration(), f.Now))
	}
	if f.Census != nil {
		status.ObservedGeneration, status.Workloads, status.Held = object.GetGeneration(), f.Census.counts, f.Census.held
		set(snugv1.ConditionReady, f.ready())
	}
	closed := policy.Selection{Policies: []*policy.SizingPolicy{f.Policy}}.Guardrails().Closed(f.Now)
	status.NextWindow = nextWindow(closed)
	set(snugv1.ConditionShrinksAllowed, f.shrinksAllowed(status.Waves.Stopped, closed))
	return status
}

// waves keeps a stop until the annotation changes, however the counts move.
func (f *PolicyFindings) waves(resume string, present snugv1.WavesStatus) snugv1.WavesStatus {
	waves := snugv1.WavesStatus{Stopped: present.Stopped, ResumedAt: present.ResumedAt, ResumedWith: present.ResumedWith}
	if t := f.Tally; t != nil {
		waves.Width, waves.OnTrial, waves.Proven, waves.RolledBack = int32(t.Width()), int32(t.OnTrial), int32(t.Proven), int32(t.RolledBack)
		waves.AwaitingNewPod, waves.Stalled = int32(t.Parked), int32(t.Stalled)
		if !t.Predates(f.Policy) {
			waves.Stopped = cmp.Or(waves.Stopped, t.Tripped())
		}
	}
	if resume != "" && resume != present.ResumedWith {
		// The API keeps whole seconds, and a rollback within this one is dealt with too.
		waves.ResumedAt, waves.ResumedWith = new(metav1.NewTime(f.Now.Truncate(time.Second).Add(time.Second))), resume
		waves.Stopped, waves.RolledBack = "", 0
	}
	return waves
}

func (f *PolicyFindings) ready() verdict {
	switch {
	case f.Policy.Invalid != "":
		return verdict{false, "InvalidSpec", f.Policy.Invalid}
	case f.Census.counts.Selected == 0:
		return verdict{false, "NoWorkload", "the policy selects no workload: check its selectors and kinds, which go by a workload's own labels and not its pods'"}
	default:
		return verdict{true, "Selecting", "the policy is in force"}
	}
}

func (f *PolicyFindings) shrinksAllowed(stopped string, closed *policy.Closed) verdict {
	against := func(hold *plan.Hold) verdict { return verdict{false, string(hold.Reason), hold.Message} }
	switch {
	case f.Policy.Invalid != "":
		return verdict{false, string(plan.InvalidPolicy), "its workloads are held until the policy is corrected"}
	case stopped != "":
		return against(plan.StoppedHold(f.Policy, stopped))
	case closed != nil:
		return against(plan.ClosedHold(closed))
	case f.Policy.Sizes && f.Policy.Policy.Mode == snugv1.ModeRecommend:
		return verdict{false, string(plan.RecommendOnly), "this mode changes no pod"}
	default:
		return verdict{true, "Allowed", "this policy keeps no shrink from starting"}
	}
}

func nextWindow(closed *policy.Closed) *metav1.Time {
	if closed == nil || closed.Until.IsZero() {
		return nil
	}
	return new(metav1.NewTime(closed.Until.Truncate(time.Second))) // as the API server keeps it
}
