package usage

import "math/bits"

// SamplesPerRun is how often a job's run must be sampled to count. A lone sample may have caught only its start.
const SamplesPerRun = 2

// RunOutcome says whether a job's run was seen well enough to learn from.
type RunOutcome uint8

// The zero RunOutcome says nothing.
const (
	RunSampled RunOutcome = iota + 1
	RunTooShort
)

// Runs remembers the outcomes of a job's last 16 runs.
type Runs struct {
	// A bit per run, the newest lowest.
	sampled, tooShort uint16
}

func (r *Runs) add(outcome RunOutcome) {
	switch outcome {
	case RunSampled:
		r.sampled, r.tooShort = r.sampled<<1|1, r.tooShort<<1
	case RunTooShort:
		r.sampled, r.tooShort = r.sampled<<1, r.tooShort<<1|1
	}
}

func (r Runs) then(later Runs) Runs {
	return Runs{r.sampled<<later.count() | later.sampled, r.tooShort<<later.count() | later.tooShort}
}

func (r Runs) count() int { return r.Sampled() + r.TooShort() }

// Sampled counts the runs that were sampled.
func (r Runs) Sampled() int { return bits.OnesCount16(r.sampled) }

// TooShort counts the runs that ended before they were.
func (r Runs) TooShort() int { return bits.OnesCount16(r.tooShort) }
