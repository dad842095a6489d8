package plan

import (
	"fmt"
	"time"

	"github.com/snug-k8s/snug/internal/model/policy"
)

const (
	// FirstWave is how many workloads a policy starts with. Later, as many may be on trial as are proven.
	FirstWave = 3
	// A policy stops at stopAtRollbacks within rollbackMemory, if they are at least one in stopAtOneIn of the workloads that shrank.
	stopAtRollbacks = 3
	stopAtOneIn     = 10
	rollbackMemory  = 24 * time.Hour
	// trialPatience is how many times --settle a trial may make no headway, before it gives up its place.
	trialPatience = 6
	// A few that stall don't block the rest, but no more than stalledPerPlace for each place in the wave go unproven.
	stalledPerPlace = 3
	// unprovenMemory is how long a stalled or parked trial counts, so that a rollout never ends on those that are never deployed.
	unprovenMemory = 7 * 24 * time.Hour
)

// Tally counts the workloads of a rollout.
type Tally struct {
	OnTrial, Proven int
	// Parked wait for a new pod, and Stalled for anything else.
	Parked, Stalled int
	// Shrunk and RolledBack count the last 24 hours, since the policy was resumed.
	Shrunk, RolledBack int

	now, resumedAt time.Time
	settle         time.Duration
}

// count adds a workload so many times: once, or minus once to take it out.
func (t *Tally) count(w Wave, times int) {
	recent := func(at time.Time) bool { return at.After(t.resumedAt) && t.now.Sub(at) < rollbackMemory }
	switch idle := t.now.Sub(w.Advanced); {
	case recent(w.RolledBack):
		t.RolledBack += times
	case w.Proven:
		t.Proven += times
	case !w.joined(), idle >= unprovenMemory:
	case w.Parked:
		t.Parked += times
	case idle >= trialPatience*t.settle:
		t.Stalled += times
	default:
		t.OnTrial += times
	}
	if recent(w.RolledBack) || recent(w.Advanced) && (!w.Parked || w.Passed) {
		t.Shrunk += times
	}
}

// Width is how many workloads may be on trial at once. As many again may be parked.
func (t *Tally) Width() int { return max(FirstWave, t.Proven) }

// hasRoom lets a workload that was rolled back keep its place.
func (t *Tally) hasRoom(parked bool) bool {
	if parked {
		return t.Parked+t.RolledBack < t.Width()
	}
	return t.OnTrial+t.RolledBack < t.Width() && t.Stalled < stalledPerPlace*t.Width()
}

// Predates is true if the policy was resumed after the Tally was made.
func (t *Tally) Predates(p *policy.SizingPolicy) bool { return t.resumedAt.Before(p.ResumedAt) }

// Tripped says why the policy must stop, or is empty.
func (t *Tally) Tripped() string {
	if t.RolledBack < stopAtRollbacks || t.RolledBack*stopAtOneIn < t.Shrunk {
		return ""
	}
	return fmt.Sprintf("shrinks were taken back in %d of the %d workloads that had one within a day", t.RolledBack, t.Shrunk)
}

// Tallies count every rollout at one moment. They come from the records alone, so a new leader goes on where the last one stopped.
type Tallies struct {
	settle  time.Duration
	now     time.Time
	members map[RolloutID][]Wave
	counted map[RolloutID]*Tally
}

// NewTallies counts the waves of all workloads.
func NewTallies(all []Wave, settle time.Duration, now time.Time) *Tallies {
	t := &Tallies{settle: settle, now: now, members: map[RolloutID][]Wave{}, counted: map[RolloutID]*Tally{}}
	for _, wave := range all {
		t.members[wave.Rollout] = append(t.members[wave.Rollout], wave)
	}
	return t
}

// Of is nil for a policy that changes no pod.
func (t *Tallies) Of(p *policy.SizingPolicy) *Tally {
	if !p.Sizes || !p.Acts() {
		return nil
	}
	id := RolloutOf(p)
	if t.counted[id] == nil {
		tally := &Tally{now: t.now, resumedAt: p.ResumedAt, settle: t.settle}
		for _, wave := range t.members[id] {
			tally.count(wave, 1)
		}
		t.counted[id] = tally
	}
	return t.counted[id]
}

// Without gives the tallies of some policies, less one workload.
func (t *Tallies) Without(own Wave, policies []*policy.SizingPolicy) (others map[RolloutID]Tally) {
	for _, p := range policies {
		if all := t.Of(p); all != nil {
			id, tally := RolloutOf(p), *all
			if id == own.Rollout {
				tally.count(own, -1)
			}
			put(&others, id, tally)
		}
	}
	return others
}

// Replace takes in what a plan made of a workload's wave.
func (t *Tallies) Replace(before, after Wave) {
	if tally := t.counted[before.Rollout]; tally != nil {
		tally.count(before, -1)
	}
	if tally := t.counted[after.Rollout]; tally != nil {
		tally.count(after, 1)
	}
}
