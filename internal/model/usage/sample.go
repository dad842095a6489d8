// Package usage records what a container of a workload has used, in a fixed amount of memory.
package usage

import "time"

// Readings above these are faults in the source, not usage.
const (
	MaxCores = 10_000
	MaxBytes = 1 << 45
)

// Sample is what a container used in one pod.
type Sample struct {
	Pod   string
	Cores float64
	Bytes int64
}

// Plausible is false for a negative, absurdly large or NaN reading.
func (s Sample) Plausible() bool {
	return s.Cores >= 0 && s.Cores <= MaxCores && s.Bytes >= 0 && s.Bytes <= MaxBytes
}

// Round is one look at a container in all of a workload's pods.
type Round struct {
	Time time.Time
	// Span is the longest time that the round may stand for. The rest of a gap before it stays unknown.
	Span    time.Duration
	Samples []Sample
	// Run is set on the round that settles whether a job's run was sampled.
	Run RunOutcome
}
