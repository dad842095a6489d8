package replay

import (
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// Score tallies how requests fared against the use that followed them.
type Score struct {
	// Sums over samples.
	CoresUsed, CoresReserved float64
	BytesUsed, BytesReserved float64
	// ShortSamples used more CPU than was requested.
	Samples, ShortSamples int
	// OverrunDays had a sample above the memory request.
	Days, OverrunDays int
	Changes           int
	// Beside an HPA: the samples at maxReplicas, and the most replicas.
	AtMaxSamples, PeakReplicas int
}

// Plus adds up the scores of two containers.
func (s Score) Plus(o Score) Score {
	return Score{
		s.CoresUsed + o.CoresUsed, s.CoresReserved + o.CoresReserved,
		s.BytesUsed + o.BytesUsed, s.BytesReserved + o.BytesReserved,
		s.Samples + o.Samples, s.ShortSamples + o.ShortSamples,
		s.Days + o.Days, s.OverrunDays + o.OverrunDays,
		s.Changes + o.Changes,
		s.AtMaxSamples + o.AtMaxSamples, max(s.PeakReplicas, o.PeakReplicas),
	}
}

type scorer struct {
	Score
	lastDay, lastOverrunDay int
}

func newScorer() *scorer { return &scorer{lastDay: -1, lastOverrunDay: -1} }

func (s *scorer) count(day int, changed bool) {
	if day != s.lastDay {
		s.Days, s.lastDay = s.Days+1, day
	}
	if changed {
		s.Changes++
	}
}

// addTotal counts all the replicas as one sample, so that shares are shares of time.
func (s *scorer) addTotal(total Total, day int, request compute.Amounts, replicas int, atMax, changed bool) {
	s.count(day, changed)
	reserved := float64(replicas) * float64(request[compute.CPU]) / compute.Core
	s.Samples++
	s.CoresUsed += total.Cores
	s.CoresReserved += reserved
	s.BytesReserved += float64(replicas) * float64(total.Bytes)
	s.PeakReplicas = max(s.PeakReplicas, replicas)
	if total.Cores > reserved {
		s.ShortSamples++
	}
	if atMax {
		s.AtMaxSamples++
	}
}

func (s *scorer) add(round usage.Round, day int, request compute.Amounts, changed bool) {
	s.count(day, changed)
	cores := float64(request[compute.CPU]) / compute.Core
	for _, sample := range round.Samples {
		s.Samples++
		s.CoresUsed += sample.Cores
		s.CoresReserved += cores
		s.BytesUsed += float64(sample.Bytes)
		s.BytesReserved += float64(request[compute.Memory])
		if sample.Cores > cores {
			s.ShortSamples++
		}
		if sample.Bytes > request[compute.Memory] && day != s.lastOverrunDay {
			s.OverrunDays, s.lastOverrunDay = s.OverrunDays+1, day
		}
	}
}
