package sizing

import (
	"iter"
	"time"

	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/usage"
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
