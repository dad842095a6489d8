package plan_test

import (
	"strings"
	"testing"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestAPauseSaysWhatANewPodWouldLose(t *testing.T) {
	f := newFleet(snugv1.ModeInPlace, 1, size(800, 0, 100, 100))
	f.run(60)
	f.Halt = plan.Holdf(plan.Paused, "paused")
	f.run(1)
	if len(f.holds) != 2 || !strings.Contains(f.holds[1].Message, "(app: memory request 200Mi -> 100Mi, memory limit 200Mi -> 100Mi)") {
		t.Errorf("the holds are %+v", f.holds)
	}
}

func TestAFreezeHandsOutNoStepThatIsOnTrial(t *testing.T) {
	for minutes, want := range map[int]int64{5: 800, 15: 400} {
		f := newFleet(snugv1.ModeInPlace, 3, oversized())
		f.run(minutes)
		f.Halt, f.Freeze, f.log = plan.Holdf(plan.Paused, "frozen"), true, nil
		f.run(60)
		f.expect(t, plan.Paused)
		if got := f.newPod().Containers[0].Spec.Request[compute.CPU]; got != want {
			t.Errorf("frozen after %d minutes, a new pod gets %dm", minutes, got)
		}
	}
}

// shrunkAndForgotten has pods that snug resized, and that don't carry their template's values.
func shrunkAndForgotten() *fleet {
	f := newFleet(snugv1.ModeInPlace, 2, oversized())
	for _, pod := range f.Pods {
		pod.Owner, pod.Revision = "set", "set-one"
	}
	f.run(60)
	for _, pod := range f.Pods {
		pod.OriginalKnown, pod.Containers[0].Original = false, pod.Containers[0].Spec
	}
	return f
}

func TestRevertFindsTheTemplate(t *testing.T) {
	for name, tc := range map[string]struct {
		meanwhile func(*fleet)
		reverted  bool
	}{
		"in the record":        {func(*fleet) {}, true},
		"under an old hash":    {func(f *fleet) { f.Pods[0].Revision, f.Pods[1].Revision = "set-two", "set-two" }, true},
		"not with no record":   {func(f *fleet) { f.State = plan.State{} }, false},
		"not in its own guess": {func(f *fleet) { f.State = plan.State{}; f.recommend(300, 200, ""); f.run(1) }, false},
		"in the owner": {func(f *fleet) {
			f.State = plan.State{}
			f.observe(plan.Observation{Templates: map[string]*workload.Pod{f.Pods[0].Revision: podOf(oversized())}})
		}, true},
		"in a new sibling": {func(f *fleet) {
			f.State = plan.State{}
			sibling := f.newPod()
			sibling.Revision = "set-one"
			f.Pods = append([]*workload.Pod{f.Pods[0]}, sibling)
		}, true},
	} {
		f := shrunkAndForgotten()
		tc.meanwhile(f)
		f.Halt, f.Revert = plan.Holdf(plan.Paused, "reverted"), true
		f.run(2)
		want := map[bool]plan.Reason{true: plan.Paused, false: plan.TemplateUnknown}[tc.reverted]
		if got := f.Pods[0].Containers[0].Spec; (got == oversized()) != tc.reverted || f.holds[0].Reason != want {
			t.Errorf("%s: the pod is at %v, with holds %+v", name, got, f.holds)
		}
	}
}
