package engine

import (
	"reflect"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/pause"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestWhoControlsAWorkload(t *testing.T) {
	binding := func(origin policy.Origin, name string, mode snugv1.Mode, age time.Duration) *policy.Binding {
		return &policy.Binding{Origin: origin, Name: name, Created: time.Unix(1e9, 0).Add(-age), Recommender: policy.DefaultRecommender, Policy: policy.Policy{Mode: mode}}
	}
	idle, young, old := binding(policy.FromAutoscaler, "idle", snugv1.ModeRecommend, day), binding(policy.FromAutoscaler, "young", snugv1.ModeInPlace, 0), binding(policy.FromAutoscaler, "old", snugv1.ModeInPlace, day)
	vpa, theirs := binding(policy.FromVPA, "vpa", snugv1.ModeRecreate, day), binding(policy.FromVPA, "theirs", snugv1.ModeRecommend, day)
	theirs.Recommender = "another"
	web := workload.Link{Ref: workload.RefTo("shop", "apps/v1", "Deployment", "web"), Object: &metav1.ObjectMeta{}}
	switched := func(setting string) Cluster { return Cluster{Pauses: pause.Switches{pause.Key(web.Ref): setting}} }

	for name, tc := range map[string]struct {
		bindings       []*policy.Binding
		cluster        Cluster
		winner         *policy.Binding
		halt           plan.Reason
		revert, admits bool
	}{
		"nothing":                               {},
		"another recommender's VPA":             {bindings: []*policy.Binding{theirs}},
		"the older Autoscaler":                  {bindings: []*policy.Binding{young, old}, winner: old, admits: true},
		"an Autoscaler before a VPA":            {bindings: []*policy.Binding{vpa, young}, winner: young, admits: true},
		"one that acts before one that doesn't": {bindings: []*policy.Binding{idle, vpa}, winner: vpa, admits: true},
		"a VPA that upstream applies":           {bindings: []*policy.Binding{young, vpa}, cluster: Cluster{UpstreamVPA: "a pod"}, winner: young, halt: plan.OtherAutoscaler},
		"upstream, with no VPA":                 {bindings: []*policy.Binding{young}, cluster: Cluster{UpstreamVPA: "a pod"}, winner: young, admits: true},
		"paused":                                {bindings: []*policy.Binding{young}, cluster: switched(pause.Paused), winner: young, halt: plan.Paused},
		"frozen":                                {bindings: []*policy.Binding{young}, cluster: switched(pause.Frozen), winner: young, halt: plan.Paused, admits: true},
		"reverted":                              {bindings: []*policy.Binding{young}, cluster: switched(pause.Reverted), winner: young, halt: plan.Paused, revert: true},
		"reverted under upstream": {
			bindings: []*policy.Binding{vpa}, cluster: Cluster{UpstreamVPA: "a pod", Pauses: switched(pause.Reverted).Pauses}, winner: vpa, halt: plan.Paused,
		},
	} {
		s := Snapshot{Chain: workload.Chain{Links: []workload.Link{web}}, Bindings: tc.bindings, Cluster: tc.cluster, Settings: Settings{Recommender: policy.DefaultRecommender}}
		got := s.control(&plan.State{}, time.Time{})
		var halt plan.Reason
		if got.Halt != nil {
			halt = got.Halt.Reason
		}
		if got.Winner != tc.winner || halt != tc.halt || got.Revert != tc.revert || got.Admits() != tc.admits {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func inPlace(strategy snugv1.Strategy, seed uint64) (*service, *Snapshot) {
	s := newService(strategy, seed).learn(2 * day)
	for _, pod := range s.pods {
		pod.UID, pod.Scheduled, pod.Ready, pod.OriginalKnown = types.UID(pod.Name), true, true, true
		pod.Containers[0].ReportsSize, pod.Containers[1].ReportsSize = true, true
	}
	snapshot := s.snapshot()
	snapshot.Cluster.Server.Resize, snapshot.Settings.Settle = true, DefaultSettle
	return s, snapshot
}

func TestEvaluateChangesNoInputAndAlwaysAnswersTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		strategy, seed := rapid.SampledFrom([]snugv1.Strategy{snugv1.StrategySteady, snugv1.StrategyFollow}).Draw(t, "strategy"), rapid.Uint64().Draw(t, "seed")
		// The twin goes through the same minutes, and shows what the inputs were.
		s, snapshot := inPlace(strategy, seed)
		twin, twinSnapshot := inPlace(strategy, seed)
		for range rapid.IntRange(1, 30).Draw(t, "minutes") {
			outcome := Evaluate(snapshot, s.Record, s.now)
			if !reflect.DeepEqual(s.Record, twin.Record) || !reflect.DeepEqual(snapshot, twinSnapshot) {
				t.Fatal("an input changed")
			}
			again := Evaluate(twinSnapshot, twin.Record, twin.now)
			if !reflect.DeepEqual(outcome, again) {
				t.Fatalf("%+v, and then %+v", outcome, again)
			}
			for one, outcome := range map[*service]*Outcome{s: outcome, twin: again} {
				one.Decisions = outcome.Next
				for _, move := range outcome.Moves {
					for i, size := range move.Sizes {
						move.Pod.Containers[i].Spec, move.Pod.Containers[i].Actual = size, size
					}
				}
				one.sample(time.Minute)
			}
		}
	})
}

func TestWhatKeepsAPlanFromBeingMade(t *testing.T) {
	for name, tc := range map[string]struct {
		change func(*Snapshot)
		moves  int
		hold   plan.Reason
	}{
		"nothing":          {func(*Snapshot) {}, 1, plan.Settling},
		"a dry run":        {func(s *Snapshot) { s.Settings.DryRun = true }, 0, plan.DryRun},
		"--recommend-only": {func(s *Snapshot) { s.Settings.RecommendOnly = true }, 0, plan.RecommendOnly},
		"a wrong clock":    {func(s *Snapshot) { s.Cluster.ClockSkew = &plan.Hold{Reason: plan.ClockSkew} }, 0, plan.ClockSkew},
		"no usage":         {func(s *Snapshot) { s.Usage.Missing = &plan.Hold{Reason: plan.MetricsUnavailable} }, 0, plan.MetricsUnavailable},
		"a view that lags": {func(s *Snapshot) { s.Moves.NotYetVisible = true }, 0, ""},
	} {
		s, snapshot := inPlace(snugv1.StrategySteady, 1)
		tc.change(snapshot)
		got := Evaluate(snapshot, s.Record, s.now)
		if len(got.Moves) != tc.moves || tc.hold != "" && !got.Holds.Has(tc.hold) || got.Goals()[0].Size.Request[compute.CPU] >= 2000 {
			t.Errorf("%s: %d moves, holds %v and goals %+v", name, len(got.Moves), got.Holds, got.Goals())
		}
	}
}

func TestANewPodGetsWhatTheRunningOnesAreBroughtTo(t *testing.T) {
	s, snapshot := inPlace(snugv1.StrategySteady, 1)
	outcome := Evaluate(snapshot, s.Record, s.now)
	s.Decisions, snapshot.NewPod = outcome.Next, s.pods[0]
	if admitted := Evaluate(snapshot, s.Record, s.now).Admission["app"]; admitted.Start() != outcome.Moves[0].Sizes[0] {
		t.Errorf("a new pod gets %+v, and a running one %+v", admitted.Start(), outcome.Moves[0].Sizes[0])
	}
}
