package replay

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// wave is total demand between two values in a daily cycle, with 5% of noise.
func wave(seed uint64, days int, low, high float64, bytes int64) (totals []Total) {
	random := rand.New(rand.NewPCG(seed, 0))
	for age := time.Duration(0); age < time.Duration(days)*day; age += step {
		daylight := (1 - math.Cos(2*math.Pi*age.Hours()/24)) / 2
		totals = append(totals, Total{at(age), step, (low + (high-low)*daylight) * (0.95 + 0.1*random.Float64()), bytes})
	}
	return totals
}

// price takes a core to cost as much as 7.5GiB.
func price(s Score) float64 { return s.CoresReserved + s.BytesReserved/(7.5*compute.GiB) }

func TestAGenerousMaxReplicasDoesNotMultiplyHeavyPods(t *testing.T) {
	hpa := HPA{2, 100, 0.7}
	for seed := range uint64(5) {
		totals := wave(seed, 10, 0.2, 10, 2*compute.GiB)
		_, before := hpa.Run(totals, Fixed(1000), 1000, 2*day)
		_, after := hpa.Run(totals, hpa.Snug(compute.Amounts{1000, 2 * compute.GiB}, Options{MinHistory: day}), 1000, 2*day)
		t.Logf("cost %.3f of before, peak %d pods against %d", price(after)/price(before), after.PeakReplicas, before.PeakReplicas)
		if price(after) > price(before) || 2*after.PeakReplicas > 3*before.PeakReplicas {
			t.Errorf("seed %d: %+v became %+v", seed, before, after)
		}
	}
}

func TestRecoveryFromALastingChangeInDemand(t *testing.T) {
	hpa := HPA{2, 20, 0.7}
	for factor, recovered := range map[float64]time.Duration{3: day, 1.0 / 3: 9 * day} {
		totals := wave(1, 22, 2, 6, 0)
		const change = 8 * day
		for i := range totals[change/step:] {
			totals[int(change/step)+i].Cores *= factor
		}
		start := hpa.Middling(totals[:change/step])
		_, got := hpa.Run(totals, hpa.Snug(compute.Amounts{compute.CPU: start}, Options{MinHistory: day}), start, change+recovered)
		best := hpa.Best(totals, change+recovered)
		_, ideal := hpa.Run(totals, Fixed(best), best, change+recovered)
		t.Logf("after a change by %.2f: %.3f of the best, %d samples at max", factor, got.CoresReserved/ideal.CoresReserved, got.AtMaxSamples)
		if got.AtMaxSamples*100 >= got.Samples || got.CoresReserved > 1.06*ideal.CoresReserved {
			t.Errorf("after a change by %.2f: %+v, against the best %+v", factor, got, ideal)
		}
	}
}
