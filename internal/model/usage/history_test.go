package usage

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"
)

func minute(n int) time.Time { return time.Date(2026, 3, 2, 0, n, 0, 0, time.UTC) }

func round(n int, cores float64, bytes int64) Round {
	return Round{Time: minute(n), Span: time.Minute, Samples: []Sample{{Cores: cores, Bytes: bytes}}}
}

func hoursOf(h *History) (hours []Hour) {
	for _, hour := range h.Hours() {
		hours = append(hours, hour)
	}
	return hours
}

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*want }

func drawRounds(t *rapid.T) []Round {
	at := 0
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Round {
		at += rapid.SampledFrom([]int{1, 1, 1, 5, 90, 3000}).Draw(t, "gap")
		return round(at, rapid.Float64Range(0, 64).Draw(t, "cores"), rapid.Int64Range(0, 1<<36).Draw(t, "bytes"))
	}), 1, 100).Draw(t, "rounds")
}

func TestHistoryFitsIn4KiB(t *testing.T) {
	if size := unsafe.Sizeof(History{}); size > 4096 {
		t.Errorf("a History takes %d bytes", size)
	}
}

func TestAddAllocatesNothing(t *testing.T) {
	var h History
	next := round(0, 1, 1<<30)
	next.Samples = []Sample{{Pod: "leader", Cores: 2}, {Pod: "follower", Cores: 0.2}}
	if allocations := testing.AllocsPerRun(1000, func() {
		next.Time = next.Time.Add(time.Minute)
		h.Add(next)
	}); allocations > 0 {
		t.Errorf("%v allocations a round", allocations)
	}
}

func TestAnHourSummarisesAllPods(t *testing.T) {
	var h History
	for n := range 60 {
		samples := []Sample{{Cores: 0.1, Bytes: 100 << 20}, {Cores: 0.1, Bytes: 200 << 20}}
		if n >= 45 {
			samples = append(samples, Sample{Cores: 1, Bytes: 400 << 20})
		}
		h.Add(Round{Time: minute(n), Span: time.Minute, Samples: samples})
	}
	hour := hoursOf(&h)[0]
	for name, values := range map[string][2]float64{
		"median":      {hour.CPUMedian.Cores(), 0.1},
		"P90":         {hour.CPUP90.Cores(), 1},
		"peak":        {hour.CPUPeak.Cores(), 1},
		"memory low":  {float64(hour.MemoryLow.Bytes()), 100 << 20},
		"memory peak": {float64(hour.MemoryPeak.Bytes()), 400 << 20},
		"total mean":  {hour.TotalCPUMean.Cores(), 0.45},
		"total peak":  {hour.TotalCPUPeak.Cores(), 1.2},
		"replicas":    {hour.Replicas.Pods(), 2.25},
		"covered":     {hour.Covered.Minutes(), 60},
	} {
		if !near(values[0], values[1], 0.02) {
			t.Errorf("%s = %v, want %v", name, values[0], values[1])
		}
	}
}

func TestQuantilesOfManyPodsStayClose(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var h History
		var all []float64
		for n := range 60 {
			samples := make([]Sample, 200)
			for i := range samples {
				samples[i].Cores = 0.2 * math.Exp(0.5*random.NormFloat64())
				all = append(all, samples[i].Cores)
			}
			h.Add(Round{Time: minute(n), Span: time.Minute, Samples: samples})
		}
		slices.Sort(all)
		hour := hoursOf(&h)[0]
		if median, p90 := all[len(all)/2], all[len(all)*9/10]; !near(hour.CPUMedian.Cores(), median, 0.06) || !near(hour.CPUP90.Cores(), p90, 0.08) {
			t.Errorf("seed %d: median %.3f and P90 %.3f, want %.3f and %.3f", seed, hour.CPUMedian.Cores(), hour.CPUP90.Cores(), median, p90)
		}
	}
}

func TestRepeatedRoundsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rounds := drawRounds(t)
		var clean, noisy History
		for i, r := range rounds {
			clean.Add(r)
			noisy.Add(r)
			noisy.Add(rounds[rapid.IntRange(0, i).Draw(t, "repeat")])
		}
		if clean != noisy {
			t.Fatal("the histories differ")
		}
	})
}

func TestNoOrderLosesAMemoryPeak(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rounds := drawRounds(t)
		var h History
		for _, r := range rapid.Permutation(rounds).Draw(t, "order") {
			h.Add(r)
		}
		for _, r := range rounds {
			if h.Last().Sub(r.Time) < (DaysKept-1)*24*time.Hour && h.Peaks().MemoryPeak.Bytes() < r.Samples[0].Bytes {
				t.Fatalf("the peak is %d, under the sample %d", h.Peaks().MemoryPeak.Bytes(), r.Samples[0].Bytes)
			}
		}
	})
}

func TestAGapIsNeitherCoveredNorIdle(t *testing.T) {
	var h History
	for _, n := range []int{0, 1, 2, 600, 601} {
		h.Add(round(n, 1, 1<<30))
	}
	if h.Covered() != 5*time.Minute {
		t.Errorf("covered %v, want 5m", h.Covered())
	}
	if hours := hoursOf(&h); len(hours) != 2 || hours[0].CPUMedian != hours[1].CPUMedian {
		t.Errorf("hours = %+v, want two alike", hours)
	}
}

func TestImplausibleSamplesAreDropped(t *testing.T) {
	var h History
	for n, sample := range []Sample{{Cores: math.NaN()}, {Cores: -1}, {Cores: math.Inf(1)}, {Bytes: -1}, {Bytes: 1 << 60}} {
		h.Add(Round{Time: minute(n), Span: time.Minute, Samples: []Sample{sample}})
	}
	if h != (History{}) {
		t.Errorf("recorded %+v", hoursOf(&h))
	}
}

func TestHoursLastTwoWeeksAndPeaksFive(t *testing.T) {
	const day = 24 * 60
	var h History
	h.Add(round(0, 1, 8<<30))
	for _, tc := range []struct {
		minute, hours int
		peakKept      bool
	}{{14*day - 1, 2, true}, {14 * day, 2, true}, {35*day - 1, 1, true}, {35 * day, 2, false}} {
		h.Add(round(tc.minute, 1, 1<<30))
		if hours, kept := len(hoursOf(&h)), h.Peaks().MemoryPeak.Bytes() >= 8<<30; hours != tc.hours || kept != tc.peakKept {
			t.Errorf("at minute %d: %d hours and peak kept %t, want %d and %t", tc.minute, hours, kept, tc.hours, tc.peakKept)
		}
	}
}

func TestKillsMergeToTheLatestTimeAndHighestLimit(t *testing.T) {
	var h History
	h.AddKill(Kill{Time: minute(10), Limit: 200})
	h.AddKill(Kill{Time: minute(5), Limit: 300})
	if kill, _ := h.Kill(); kill != (Kill{Time: minute(10), Limit: 300}) {
		t.Errorf("merged to %+v", kill)
	}
	muchLater := Kill{Time: minute(40 * 24 * 60), Limit: 100}
	h.AddKill(muchLater)
	if kill, _ := h.Kill(); kill != muchLater {
		t.Errorf("a kill of 40 days before still counts: %+v", kill)
	}
}

func BenchmarkAdd(b *testing.B) {
	var h History
	random := rand.New(rand.NewPCG(1, 1))
	next := Round{Time: minute(0), Span: time.Minute, Samples: make([]Sample, 5)}
	b.ReportAllocs()
	for b.Loop() {
		for i := range next.Samples {
			next.Samples[i] = Sample{Cores: random.Float64(), Bytes: 1 << 30}
		}
		next.Time = next.Time.Add(time.Minute)
		h.Add(next)
	}
}
