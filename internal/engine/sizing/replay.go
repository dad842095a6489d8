package sizing

import (
	"cmp"
	"iter"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// Strategy sizes one container as its rounds come in.
type Strategy interface {
	// Next takes in a round and returns the requests that are in force after it.
	Next(round usage.Round) compute.Amounts
}

// NewSteady is Steady as the operator runs it: from a History, and only raising while in doubt.
func NewSteady(options Options) Strategy { return &steady{options: options} }

type steady struct {
	options  Options
	history  usage.History
	previous Recommendation
	inForce  compute.Amounts
}

func (s *steady) Next(round usage.Round) compute.Amounts {
	s.history.Add(round)
	s.previous = Steady(&s.history, s.previous, s.options)
	if s.previous.Confident() {
		s.inForce = s.previous.Request
	} else {
		s.inForce = s.inForce.Max(s.previous.Request)
	}
	return s.inForce
}

// NewFollow is Follow as the operator runs it at its default --settle, on nodes that have room.
func NewFollow(options Options) Strategy { return &follow{steady: steady{options: options}} }

type follow struct {
	steady
	follower  Follower
	following Following
	// The first pod has the applied CPU request, and the rest have cpu.
	applied, cpu int64
	stepped      time.Time
}

func (f *follow) Next(round usage.Round) compute.Amounts {
	request := f.steady.Next(round)
	if f.previous.Confident() && !f.options.Periodic {
		f.following = f.follower.Follow(&f.history, len(round.Samples), f.following)
	} else {
		f.following = Following{}
	}
	request[compute.CPU] = cmp.Or(f.following.Request, request[compute.CPU])
	// A fall comes in steps that at most halve the request, and reaches most pods halfway through each.
	goal := request[compute.CPU]
	if goal < f.applied && round.Time.Sub(f.stepped) >= stepEvery {
		f.applied, f.stepped = compute.CPU.RoundUp(f.applied/2), round.Time
	}
	f.applied = max(f.applied, goal)
	if f.applied > f.cpu || round.Time.Sub(f.stepped) >= stepEvery/2 {
		f.cpu = f.applied
	}
	request[compute.CPU] = f.cpu
	return request
}

// Change is a request that is in force after Time.
type Change struct {
	Time    time.Time
	Request compute.Amounts
}

// Replay runs a strategy over a container's rounds. The score leaves out the first warmUp.
func Replay(rounds iter.Seq[usage.Round], strategy Strategy, warmUp time.Duration) ([]Change, Score) {
	var changes []Change
	var start time.Time
	var before, inForce compute.Amounts
	scorer := newScorer()
	for round := range rounds {
		if start.IsZero() {
			start = round.Time
		} else if age := round.Time.Sub(start); age >= warmUp {
			scorer.add(round, int(age/(24*time.Hour)), inForce, inForce != before)
		}
		before, inForce = inForce, strategy.Next(round)
		if inForce != before {
			changes = append(changes, Change{round.Time, inForce})
		}
	}
	return changes, scorer.Score
}
