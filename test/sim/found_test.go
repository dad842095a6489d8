package sim

import (
	"slices"
	"testing"
	"time"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/test/sandbox"
)

// Each of these is a shrunk failure. They stay as they are when the generator changes.
func TestScenariosThatOnceFailed(t *testing.T) {
	const mi = compute.MiB
	in := func(mode snugv1.Mode) Policy { return Policy{Mode: mode, MaxUnavailable: 2} }
	oversized := func(mode snugv1.Mode, replicas int, needs compute.Amounts) App {
		return App{Replicas: replicas, Shape: Flat, Limits: Twice, Use: compute.Amounts{200, 400 * mi}, Request: compute.Amounts{1600, 1200 * mi}, Needs: needs, Policy: in(mode)}
	}
	with := func(app App, change func(*App)) App {
		change(&app)
		return app
	}
	for name, tc := range map[string]struct {
		app    App
		events []Event
		quirks sandbox.Quirks
	}{
		"a canary with an eviction still ahead": {
			app: App{Replicas: 2, Shape: Leaky, Limits: Twice, Use: compute.Amounts{700, 400 * mi}, Request: compute.Amounts{2100, 240 * mi}, Policy: in(snugv1.ModeRecreate)},
			events: []Event{
				{Tick: 66, Kind: EditPolicy, Policy: &Policy{Mode: snugv1.ModeInPlace, MaxUnavailable: 2, Min: compute.Amounts{0, 200 * mi}, Max: compute.Amounts{7000, 0}}},
				{Tick: 187, Kind: EditPolicy, Policy: &Policy{Mode: snugv1.ModeInPlaceOrRecreate, MaxUnavailable: 2, Min: compute.Amounts{350, 0}, Max: compute.Amounts{7000, 1200 * mi}, HPA: true}},
			},
		},
		"a step that the only pod can take a part of": {
			app:    with(oversized(snugv1.ModeRecreate, 1, compute.Amounts{0, 800 * mi}), func(a *App) { a.RestartsOnMemory = true }),
			events: []Event{{Tick: 63, Kind: DeletePod}},
		},
		"a memory step behind a CPU step that a pod seems to have taken": {
			app:    App{Replicas: 1, Shape: Bursty, Limits: Twice, Use: compute.Amounts{700, 400 * mi}, Request: compute.Amounts{2100, 3200 * mi}, Needs: compute.Amounts{0, 800 * mi}, Policy: in(snugv1.ModeInitial)},
			events: []Event{{Tick: 91, Kind: Deploy, N: 1}},
		},
		"late word of a dead canary": {
			app:    oversized(snugv1.ModeInPlace, 3, compute.Amounts{0, 800 * mi}),
			events: []Event{{Tick: 12, Kind: LateNews, N: 6}},
		},
		"a pod that a shrink left unready": {
			app:    oversized(snugv1.ModeInitial, 1, compute.Amounts{400, 0}),
			events: []Event{{Tick: 92, Kind: Scale, N: 2}},
		},
		"a clock that is ahead during a step": {
			app:    oversized(snugv1.ModeInPlace, 1, compute.Amounts{1000, 0}),
			events: []Event{{Tick: 10, Kind: SkewClock, N: 5}},
		},
		"a clock that is ahead during an eviction": {
			app:    oversized(snugv1.ModeRecreate, 3, compute.Amounts{}),
			events: []Event{{Tick: 10, Kind: SkewClock, N: 5}},
		},
		"the end of Follow under a limit of 0": {
			app: with(oversized(snugv1.ModeInPlace, 1, compute.Amounts{}), func(a *App) {
				a.Limits, a.Request[compute.CPU], a.Policy.Strategy = ZeroCPU, 0, snugv1.StrategyFollow
			}),
			events: []Event{{Tick: 148, Kind: EditPolicy, Policy: new(in(snugv1.ModeRecreate))}},
		},
		"a new pod just after min rose": {
			app: oversized(snugv1.ModeInitial, 1, compute.Amounts{}),
			events: []Event{
				{Tick: 60, Kind: EditPolicy, Policy: &Policy{Mode: snugv1.ModeInitial, MaxUnavailable: 1, Min: compute.Amounts{0, 600 * mi}}},
				{Tick: 60, Kind: Scale, N: 2},
			},
		},
		"kills that a new leader finds": {
			app: App{Replicas: 5, Shape: Leaky, Limits: Twice, Use: compute.Amounts{200, 100 * mi}, Request: compute.Amounts{120, 300 * mi}, Policy: in(snugv1.ModeInPlaceOrRecreate)},
			events: []Event{
				{Tick: 56, Kind: JumpTime, N: 4},
				{Tick: 104, Kind: FailWrite, N: 5},
				{Tick: 138, Kind: MemorySpike, N: 3},
				{Tick: 217, Kind: MemorySpike, N: 1},
				{Tick: 217, Kind: Restart},
			},
			quirks: sandbox.Quirks{KeepsPodLimit: true},
		},
	} {
		if result := Run(t.Context(), Scenario{Ticks: 250, Interval: time.Minute, Quirks: tc.quirks, Apps: []App{tc.app}, Events: tc.events}); result.Violation != nil {
			t.Errorf("%s: %v", name, result.Violation)
		}
	}
}

func TestAResumeUnderAWrongClockForgivesNoLaterRollback(t *testing.T) {
	fragile := App{
		Replicas: 2, Shape: Flat, Limits: Twice, Use: compute.Amounts{200, 100 * compute.MiB}, Request: compute.Amounts{1600, 120 * compute.MiB}, Needs: compute.Amounts{1000, 0},
		Policy: Policy{Mode: snugv1.ModeInPlace}, ByPolicy: true,
	}
	result := Run(t.Context(), Scenario{
		Ticks: 120, Interval: time.Minute, Fleet: &Fleet{Mode: snugv1.ModeInPlace}, Apps: slices.Repeat([]App{fragile}, 9),
		Events: []Event{{Tick: 30, Kind: SkewClock, N: 6}, {Tick: 30, Kind: ResumePolicy}},
	})
	if result.Violation != nil || result.Stops != 2 {
		t.Errorf("%d stops: %v", result.Stops, result.Violation)
	}
}
