package plan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// rollout is many workloads under one policy, counted as the operator counts them.
type rollout struct {
	policy    *policy.SizingPolicy
	workloads []*fleet
	// needs is the CPU under which a workload's pods are not ready.
	needs func(workload int) int64
	// reopens ends a freeze.
	reopens time.Time
	// widths has the number of workloads touched, each time that it grew.
	widths []int
}

func policyOf(vertical snugv1.Vertical) *policy.SizingPolicy {
	return policy.OfPolicy(&snugv1.SizingPolicy{Spec: snugv1.SizingPolicySpec{Vertical: &vertical}})
}

func newRollout(workloads int, needs func(int) int64) *rollout {
	r := &rollout{policy: policyOf(snugv1.Vertical{Mode: snugv1.ModeInPlace}), needs: needs}
	for range workloads {
		r.workloads = append(r.workloads, newFleet(snugv1.ModeInPlace, 2, oversized()))
	}
	return r
}

func (r *rollout) run(minutes int) {
	for range minutes {
		var waves []plan.Wave
		for _, w := range r.workloads {
			waves = append(waves, w.State.Wave)
		}
		tallies := plan.NewTallies(waves, r.workloads[0].Settle, r.workloads[0].Now)
		for i, w := range r.workloads {
			w.Rollout = &plan.Rollout{Policy: r.policy, Others: tallies.Without(waves[i], []*policy.SizingPolicy{r.policy})[plan.RolloutOf(r.policy)]}
			w.Closed = nil
			if w.Now.Before(r.reopens) {
				w.Closed, w.Rollout.Reopens = freeze(), r.reopens
			}
			w.run(1)
			tallies.Replace(waves[i], w.State.Wave)
			for _, pod := range w.Pods {
				if ready := pod.Containers[0].Actual.Request[compute.CPU] >= r.needs(i); ready != pod.Ready {
					pod.Ready, pod.ReadyChanged = ready, w.Now
				}
			}
		}
		if touched := r.count(func(w *fleet) bool { return len(w.log) > 0 }); !slices.Contains(r.widths, touched) {
			r.widths = append(r.widths, touched)
		}
	}
}

func (r *rollout) count(matches func(*fleet) bool) (count int) {
	for _, w := range r.workloads {
		if matches(w) {
			count++
		}
	}
	return count
}

func (r *rollout) holding(reason plan.Reason) int {
	return r.count(func(w *fleet) bool { return w.holds.Has(reason) })
}

func TestWavesDoubleWhileWorkloadsStayHealthy(t *testing.T) {
	r := newRollout(100, func(int) int64 { return 0 })
	r.run(1)
	if waiting := r.holding(plan.WaitingForWave); waiting != 97 {
		t.Errorf("%d wait", waiting)
	}
	r.run(6 * 60)
	if got := fmt.Sprint(r.widths); got != "[3 6 12 24 48 96 100]" || r.count(func(w *fleet) bool { return w.State.Wave.Proven }) != 100 {
		t.Errorf("the waves reached %s", got)
	}
}

func TestAFleetThatBearsOneStepAndNotTwoStopsInTheFirstWave(t *testing.T) {
	r := newRollout(100, func(int) int64 { return 300 })
	r.run(6 * 60)
	if got := fmt.Sprint(r.widths); got != "[3]" || r.holding(plan.TooManyRollbacks) != 97 {
		t.Errorf("the waves reached %s, and %d are stopped", got, r.holding(plan.TooManyRollbacks))
	}
	r.policy.ResumedAt = r.workloads[0].Now
	r.run(6 * 60)
	if got := fmt.Sprint(r.widths); got != "[3 6]" {
		t.Errorf("after a resume, the waves reached %s", got)
	}
}

func TestAFewRollbacksAmongManyStopNothing(t *testing.T) {
	r := newRollout(100, func(i int) int64 { return map[int]int64{1: 300, 40: 300, 60: 300, 80: 300}[i] })
	r.run(10 * 60)
	if proven := r.count(func(w *fleet) bool { return w.State.Wave.Proven }); proven != 96 || r.holding(plan.RolledBack) != 4 {
		t.Errorf("%d are proven, after waves of %v", proven, r.widths)
	}
}

func TestAStoredStopOutlastsItsRollbacks(t *testing.T) {
	r := newRollout(5, func(int) int64 { return 0 })
	r.policy.Stopped = "it was stopped"
	r.workloads[4].recommend(900, 200, "")
	r.run(60)
	r.workloads[0].expect(t, plan.TooManyRollbacks)
	r.workloads[4].expect(t, "", "0 Resize 2 to 900m")
}

func TestSizesThatWaitForANewPodSpreadOnlyWithProof(t *testing.T) {
	r := newRollout(20, func(int) int64 { return 0 })
	for _, w := range r.workloads[:10] {
		w.Policy.Mode = snugv1.ModeInitial
	}
	lowered := func(w *fleet) bool {
		return w.Policy.Mode == snugv1.ModeInitial && w.newPod().Containers[0].Spec != oversized()
	}
	r.run(1)
	if r.count(lowered) != 3 || r.widths[0] != 3 {
		t.Errorf("%d wait for a new pod, and %v resize", r.count(lowered), r.widths)
	}
	r.workloads = r.workloads[:10]
	r.run(48 * 60)
	if r.count(lowered) != 3 {
		t.Errorf("after two days with no new pod, %d would start smaller", r.count(lowered))
	}
}

func TestTrialsThatStallGiveUpAFewPlaces(t *testing.T) {
	r := newRollout(20, func(int) int64 { return 0 })
	for _, w := range r.workloads {
		w.stall = workload.ResizeInProgress
	}
	r.run(59)
	if fmt.Sprint(r.widths) != "[3]" {
		t.Errorf("the waves reached %v within the hour", r.widths)
	}
	r.run(24 * 60)
	if fmt.Sprint(r.widths) != "[3 6 9]" {
		t.Errorf("the waves reached %v", r.widths)
	}
}

func TestATrialKeepsItsPlaceThroughAClosedTime(t *testing.T) {
	r := newRollout(20, func(int) int64 { return 0 })
	r.run(5)
	r.reopens = r.workloads[0].Now.Add(12 * time.Hour)
	r.run(12 * 60)
	slices.Reverse(r.workloads)
	r.run(5)
	if fmt.Sprint(r.widths) != "[3]" {
		t.Errorf("the waves reached %v", r.widths)
	}
}

func TestAnEditStartsSmallAgain(t *testing.T) {
	r := newRollout(30, func(int) int64 { return 150 })
	r.run(6 * 60)
	r.policy = policyOf(snugv1.Vertical{Mode: snugv1.ModeInPlace, Strategy: snugv1.StrategySteady})
	for _, w := range r.workloads {
		w.recommend(100, 200, "")
	}
	r.run(60)
	if r.holding(plan.RolledBack) != 3 || r.holding(plan.TooManyRollbacks) != 27 {
		t.Errorf("%d were rolled back", r.holding(plan.RolledBack))
	}
}
