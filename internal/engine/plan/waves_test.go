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
)

// rollout is many workloads under one policy, counted as the operator counts them.
type rollout struct {
	policy    *policy.SizingPolicy
	workloads []*fleet
	// needs is the CPU under which a workload's pods are not ready.
	needs func(workload int) int64
	// widths has the number of workloads touched, each time that it grew.
	widths []int
}

func newRollout(workloads int, needs func(int) int64) *rollout {
	object := &snugv1.ClusterSizingPolicy{}
	object.Spec.Vertical = &snugv1.Vertical{Mode: snugv1.ModeInPlace}
	r := &rollout{policy: policy.OfPolicy(object), needs: needs}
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

func TestATrialThatMakesNoHeadwayGivesUpItsPlace(t *testing.T) {
	r := newRollout(10, func(int) int64 { return 0 })
	for _, w := range r.workloads[:3] {
		w.Policy.Mode = snugv1.ModeInitial
	}
	r.run(59)
	before := len(r.workloads[3].log)
	r.run(2)
	if before != 0 || len(r.workloads[3].log) == 0 || len(r.workloads[6].log) != 0 {
		t.Errorf("the waves reached %v after %s", r.widths, time.Hour)
	}
}
