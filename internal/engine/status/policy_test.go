package status

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func inPlacePolicy() *snugv1.SizingPolicy {
	return &snugv1.SizingPolicy{Spec: snugv1.SizingPolicySpec{Vertical: &snugv1.Vertical{Mode: snugv1.ModeInPlace}}}
}

func TestACensusNamesTheAlarmingFirst(t *testing.T) {
	var census Census
	p := policy.OfPolicy(inPlacePolicy())
	for i, reason := range []plan.Reason{
		plan.Paused, plan.Paused, plan.Paused, plan.Paused, plan.Paused, plan.RolledBack, plan.MemoryCapped, plan.Settling, plan.OutsideWindow, plan.WaitingForWave,
	} {
		census.Add(p, Selected{Ref: workload.Ref{Name: fmt.Sprint(i)}, Sized: true, Confident: true, Holds: plan.Holds{{Reason: reason}}})
	}
	census.Add(p, Selected{Sized: true, Confident: true})
	census.Add(p, Selected{Sized: true})
	census.Add(p, Selected{Holds: plan.Holds{{Reason: plan.RolledBack}}})
	var named string
	for _, w := range census.held {
		named += w.Name
	}
	if want := (snugv1.WorkloadCounts{Selected: 13, Guarded: 1, Learning: 1, Waiting: 2, Changing: 1, UpToDate: 1, Held: 7}); census.counts != want || named != "56012" {
		t.Errorf("got %+v, naming %s", census.counts, named)
	}
}

func TestAStopLastsUntilAResumeAndNoLonger(t *testing.T) {
	object, now := inPlacePolicy(), time.Unix(1e9, 0)
	hurt := plan.Wave{Rollout: plan.RolloutOf(policy.OfPolicy(object)), Advanced: now, RolledBack: now}
	stopped := func(tallies *plan.Tallies) bool {
		p := policy.OfPolicy(object)
		object.Status = (&PolicyFindings{Policy: p, Tally: tallies.Of(p), Now: now}).Of(object, &object.Status)
		return object.Status.Waves.Stopped != ""
	}
	two, three := plan.NewTallies([]plan.Wave{hurt, hurt}, time.Minute, now), plan.NewTallies([]plan.Wave{hurt, hurt, hurt}, time.Minute, now)
	if stopped(two) || !stopped(three) || !stopped(plan.NewTallies(nil, time.Minute, now)) {
		t.Fatalf("got %+v", object.Status.Waves)
	}
	object.Annotations = map[string]string{snugv1.ResumeAnnotation: "1"}
	// The second look has the resumed policy, and a tally from before.
	for range 2 {
		if stopped(three) {
			t.Fatalf("after a resume, got %+v", object.Status.Waves)
		}
	}
	now, hurt.RolledBack = now.Add(time.Hour), now.Add(time.Hour)
	if !stopped(plan.NewTallies([]plan.Wave{hurt, hurt, hurt}, time.Minute, now)) {
		t.Error("the old annotation keeps the policy from stopping again")
	}
}

func TestTheNextWindowIsAsTheServerKeepsIt(t *testing.T) {
	if got := nextWindow(&policy.Closed{Until: time.Unix(1e9, 999e6)}); !got.Equal(new(metav1.Unix(1e9, 0))) {
		t.Error(got)
	}
}
