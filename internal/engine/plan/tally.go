package plan

import (
	"fmt"
	"time"

	"github.com/snug-k8s/snug/internal/model/policy"
)

const (
	// FirstWave is how many workloads a policy starts with. Each one that proves healthy makes room for one more.
	FirstWave = 3
	// A policy stops at stopAtRollbacks within rollbackMemory, if they are at least one in stopAtOneIn of the workloads that shrank.
	stopAtRollbacks = 3
	stopAtOneIn     = 10
	rollbackMemory  = 24 * time.Hour
	// trialPatience is how many times --settle a trial may make no headway, before it gives up its place.
	trialPatience = 6
)

// Tally counts the workloads of a rollout.
type Tally struct {
	OnTrial, Proven int
	// Shrunk and RolledBack count the last 24 hours, since the policy was resumed.
	Shrunk, RolledBack int

	// trialsSince and recentSince are the times before which a trial has stalled, and a shrink is forgotten.
	trialsSince, recentSince time.Time
}

// count adds a workload so many times: once, or minus once to take it out.
func (t *Tally) count(w Wave, times int) {
	rolledBack := w.RolledBack.After(t.recentSince)
	switch {
	case rolledBack:
		t.RolledBack += times
	case w.Proven:
		t.Proven += times
	case w.Advanced.After(t.trialsSince) && w.Advanced.After(w.RolledBack):
		t.OnTrial += times
	}
	if rolledBack || w.Advanced.After(t.recentSince) {
		t.Shrunk += times
	}
}

// Width is how many workloads may be on trial at once. One that was rolled back keeps its place.
func (t *Tally) Width() int { return max(FirstWave, t.Proven) }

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
		tally := &Tally{trialsSince: t.now.Add(-trialPatience * t.settle), recentSince: t.now.Add(-rollbackMemory)}
		if p.ResumedAt.After(tally.recentSince) {
			tally.recentSince = p.ResumedAt
		}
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
