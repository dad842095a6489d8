package plan_test

import (
	"strings"
	"testing"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func freeze() *plan.Hold { return plan.Holdf(plan.ChangeFreeze, "a freeze") }

func TestAFreezeStopsAShrinkWhereItIs(t *testing.T) {
	for mode, want := range map[snugv1.Mode][]string{
		snugv1.ModeInPlace:  {"0 Resize 1 to 400m", "65 Resize 1 to 400m", "76 Resize 1 to 200m", "87 Resize 1 to 200m"},
		snugv1.ModeRecreate: {"1 Evict 1 to 200m", "65 Evict 1 to 200m"},
	} {
		f := newFleet(mode, 2, oversized())
		f.run(5)
		f.Closed = freeze()
		f.run(60)
		f.expect(t, plan.ChangeFreeze, want[0])
		if f.State.Step == nil {
			t.Errorf("%s: the step ended, with a pod yet to take it", mode)
		}
		f.Closed = nil
		f.run(60)
		f.expect(t, "", want...)
	}
}

func TestNoNewPodTriesASizeInAFreeze(t *testing.T) {
	f := newFleet(snugv1.ModeInitial, 2, oversized())
	f.run(30)
	before := f.newPod().Containers[0].Spec
	f.Closed = freeze()
	f.run(1)
	if during := f.newPod().Containers[0].Spec; before.Request[compute.CPU] != 200 || during != oversized() {
		t.Errorf("a new pod gets %v before, and %v during it", before, during)
	}
}

func TestInAFreezeARaiseGoesInPlace(t *testing.T) {
	for _, mode := range []snugv1.Mode{snugv1.ModeInPlace, snugv1.ModeInPlaceOrRecreate, snugv1.ModeRecreate} {
		f := newFleet(mode, 2, oversized())
		f.Closed = freeze()
		f.recommend(200, 600, "")
		f.run(60)
		f.expect(t, plan.ChangeFreeze, "0 Resize 2 to 800m")
		if got := f.Pods[0].Containers[0].Actual.Request[compute.Memory]; got != 600*mi {
			t.Errorf("%s: memory is %d", mode, got)
		}
	}
}

func TestInAFreezeOnlyAPodThatIsDownIsReplaced(t *testing.T) {
	f := newFleet(snugv1.ModeRecreate, 3, size(200, 0, 200, 200))
	f.Closed, f.Server = freeze(), plan.Features{}
	down := f.Pods[0]
	down.Ready, down.Containers[0].Running, down.Containers[0].Exit, down.Containers[0].LastExit = false, false, workload.OOMKilled, f.Now
	f.recommend(200, 400, "")
	f.run(60)
	f.expect(t, plan.ChangeFreeze, "1 Evict 1 to 200m")
	if f.Pods[0] == down {
		t.Error("another pod was evicted")
	}
}

func TestInAFreezeAStepIsStillTakenBack(t *testing.T) {
	f := newFleet(snugv1.ModeInPlace, 2, oversized())
	f.run(3)
	f.Closed = freeze()
	f.Pods[1].Ready, f.Pods[1].ReadyChanged = false, f.Now
	f.run(3)
	f.expect(t, plan.RolledBack, "0 Resize 1 to 400m", "3 Resize 1 to 800m")
}

func (f *fleet) guard(guardrails policy.Guardrails) {
	guardrails.Policy = "SizingPolicy/p"
	f.Policy = policy.AllGuardrails{&guardrails}.Apply(f.Policy)
}

func TestAShrinkUnderMinChangeIsNotMade(t *testing.T) {
	for minChange, want := range map[int64][]string{
		601: nil,
		600: {"0 Resize 1 to 400m", "11 Resize 1 to 400m"},
		200: {"0 Resize 1 to 400m", "11 Resize 1 to 400m", "22 Resize 1 to 200m", "33 Resize 1 to 200m"},
	} {
		f := newFleet(snugv1.ModeInPlace, 2, oversized())
		f.guard(policy.Guardrails{MinChange: compute.Amounts{minChange, 0}})
		f.run(120)
		f.expect(t, "", want...)
		if goal := f.Goals()[0]; goal.Size.Request != goal.Current || minChange > 200 && !strings.Contains(goal.Explain(compute.CPU), "minChange") {
			t.Errorf("%dm: the goal is %+v", minChange, goal)
		}
		f.recommend(810, 200, "")
		f.run(1)
		if f.Pods[0].Containers[0].Actual.Request[compute.CPU] != 810 {
			t.Errorf("%dm holds back a raise", minChange)
		}
	}
}

func TestAGuardrailsMaxDoesNotLetALeakGrow(t *testing.T) {
	for most, want := range map[int64]int64{16 * compute.GiB: 1600 * mi, compute.GiB: compute.GiB} {
		f := newFleet(snugv1.ModeInPlace, 2, size(200, 0, 200, 400))
		bounds := policy.Rules{Resource: [2]policy.Rule{compute.Memory: {Max: most}}}
		f.guard(policy.Guardrails{Bounds: policy.Policy{Containers: map[string]policy.Rules{policy.AnyContainer: bounds}}})
		f.recommend(200, 8000, "")
		f.run(5)
		if got := f.Pods[0].Containers[0].Actual.Limit[compute.Memory]; got != want || !f.holds.Has(plan.MemoryCapped) {
			t.Errorf("under a max of %d, the limit is %d, with %v", most, got, f.holds)
		}
	}
}

func TestPoliciesWithNoAnswerStrandNoCanary(t *testing.T) {
	for _, hurt := range []bool{false, true} {
		f := newFleet(snugv1.ModeInPlace, 2, oversized())
		f.run(3)
		f.Halt, f.Freeze = plan.Holdf(plan.InvalidPolicy, "a typo"), true
		if hurt {
			f.Pods[1].Ready, f.Pods[1].ReadyChanged = false, f.Now
		}
		f.recommend(900, 200, "")
		f.run(30)
		f.expect(t, plan.InvalidPolicy, "0 Resize 1 to 400m", "3 Resize 1 to 800m")
		if rolledBack := f.State.Backoff.Count > 0; rolledBack != hurt {
			t.Errorf("hurt %t, rolled back %t", hurt, rolledBack)
		}
	}
}
