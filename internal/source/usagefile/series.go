package usagefile

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/snug-k8s/snug/internal/model/usage"
)

// Key names a container of a workload. Kind is empty where the file gives none.
type Key struct {
	Namespace, Workload, Kind, Container string
}

func (k Key) path() string { return k.Namespace + "/" + k.Workload + "/" + k.Container }

// Periodic is true for a workload whose history counts in runs.
func (k Key) Periodic() bool { return k.Kind == "CronJob" || k.Kind == "ScaledJob" }

// Series is every sample of one container of a workload.
type Series struct {
	Key
	points   []point
	pods     []string
	podIndex map[string]int32
}

type point struct {
	millis    int64
	cores     float64
	bytes     int64
	pod, line int32
	written   written
}

// written says how a row's values were written, where that bears on what they mean.
type written uint8

const (
	coresWithUnit written = 1 << iota
	bytesWithUnit
	// A date such as 23/12/2026 has one of these, and one such as 01/02/2026 both.
	maybeDayFirst
	maybeMonthFirst
)

func (s *Series) add(podName string, p point) {
	var known bool
	p.pod, known = s.podIndex[podName]
	if !known {
		if s.podIndex == nil {
			s.podIndex = map[string]int32{}
		}
		p.pod = int32(len(s.pods))
		s.pods = append(s.pods, strings.Clone(podName))
		s.podIndex[s.pods[p.pod]] = p.pod
	}
	s.points = append(s.points, p)
}

// tidy makes the series independent of the order of rows. Of a pod's repeated samples, the highest stays.
func (s *Series) tidy() {
	slices.SortFunc(s.points, func(a, b point) int {
		if a.millis != b.millis {
			return cmp.Compare(a.millis, b.millis)
		}
		return cmp.Compare(s.pods[a.pod], s.pods[b.pod])
	})
	kept := s.points[:1]
	for _, p := range s.points[1:] {
		if last := &kept[len(kept)-1]; last.millis == p.millis && last.pod == p.pod {
			last.cores, last.bytes = max(last.cores, p.cores), max(last.bytes, p.bytes)
		} else {
			kept = append(kept, p)
		}
	}
	s.points, s.podIndex = kept, nil
}

// Last is the time of the newest sample.
func (s *Series) Last() time.Time { return time.UnixMilli(s.points[len(s.points)-1].millis).UTC() }

// History runs the whole series through a fresh History.
func (s *Series) History() *usage.History {
	history := &usage.History{}
	for round := range s.Rounds() {
		history.Add(round)
	}
	return history
}

// Rounds yields the samples in order. A round's Samples are reused for the next.
//
// A file doesn't say how often it was sampled, so a round stands for the time since the one
// before, unless that is over twice the pace so far, which makes it a gap.
func (s *Series) Rounds() iter.Seq[usage.Round] {
	return func(yield func(usage.Round) bool) {
		var round usage.Round
		pace := time.Minute
		seenIn := make([]int, len(s.pods)) // the last round that had each pod, from 1
		runLength := 0
		for number, rest := 1, s.points; len(rest) > 0; number++ {
			var points []point
			var continues bool
			points, continues = cutRound(rest, seenIn, number)
			rest = rest[len(points):]

			at := time.UnixMilli(points[len(points)-1].millis).UTC()
			round.Span = pace
			if gap := at.Sub(round.Time); number > 1 {
				if gap <= 2*pace || number == 2 {
					round.Span = gap
				}
				pace = min(gap, 2*round.Span, time.Hour)
			}
			round.Time, round.Samples, round.Run = at, round.Samples[:0], 0
			for _, p := range points {
				round.Samples = append(round.Samples, usage.Sample{Pod: s.pods[p.pod], Cores: p.cores, Bytes: p.bytes})
			}
			if s.Periodic() {
				round.Run, runLength = countRun(runLength, continues)
			}
			if !yield(round) {
				return
			}
		}
	}
}

// cutRound takes the points of one round off the front. Pods are scraped at different moments, so
// a round lasts until a pod comes up again. It also reports whether a pod was in the round before.
func cutRound(points []point, seenIn []int, number int) (round []point, continues bool) {
	const longestRound = int64(5 * time.Minute / time.Millisecond)
	end := 0
	for end < len(points) && points[end].millis-points[0].millis < longestRound {
		next := end
		for ; next < len(points) && points[next].millis == points[end].millis; next++ {
			if seenIn[points[next].pod] == number {
				return points[:end], continues
			}
		}
		for _, p := range points[end:next] {
			continues = continues || number > 1 && seenIn[p.pod] == number-1
			seenIn[p.pod] = number
		}
		end = next
	}
	return points[:end], continues
}

// countRun follows a job's runs: a round that shares no pod with the one before starts a new run.
func countRun(length int, continues bool) (outcome usage.RunOutcome, newLength int) {
	switch {
	case continues && length+1 == usage.SamplesPerRun:
		return usage.RunSampled, length + 1
	case continues:
		return 0, length + 1
	case length > 0 && length < usage.SamplesPerRun:
		return usage.RunTooShort, 1
	default:
		return 0, 1
	}
}
