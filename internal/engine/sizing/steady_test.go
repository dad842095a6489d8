package sizing

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

const (
	day  = 24 * time.Hour
	step = 5 * time.Minute
	mi   = compute.MiB
)

func at(age time.Duration) time.Time { return time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC).Add(age) }

// load gives the use at each age.
type load func(age time.Duration) usage.Sample

func flat(cores float64, bytes int64) load {
	return func(time.Duration) usage.Sample { return usage.Sample{Cores: cores, Bytes: bytes} }
}

func (l load) rounds(from, to time.Duration) func(func(usage.Round) bool) {
	return func(yield func(usage.Round) bool) {
		for age := from; age < to && yield(usage.Round{Time: at(age), Span: step, Samples: []usage.Sample{l(age)}}); age += step {
			continue
		}
	}
}

func (l load) feed(h *usage.History, from, to time.Duration) *usage.History {
	for round := range l.rounds(from, to) {
		h.Add(round)
	}
	return h
}

func fresh(h *usage.History) Recommendation {
	return Steady(h, Recommendation{}, Options{MinHistory: day})
}

func wantBetween(t *testing.T, what string, got, low, high int64) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s = %d, want %d to %d", what, got, low, high)
	}
}

func TestSteadyLeavesModestHeadroom(t *testing.T) {
	got := fresh(flat(0.5, 1000*mi).feed(&usage.History{}, 0, 2*day))
	wantBetween(t, "cpu", got.Request[compute.CPU], 550, 585)
	wantBetween(t, "memory", got.Request[compute.Memory], 1150*mi, 1190*mi)
	wantBetween(t, "memory limit", got.MemoryLimit, 1200*mi, 1250*mi)
	if why := got.Explain(compute.CPU); !got.Confident() || !strings.Contains(why, "at busy times") {
		t.Errorf("doubt %q, reason %q", got.Doubt, why)
	}
}

func TestALargerContainerGetsASmallerShareAsHeadroom(t *testing.T) {
	for _, tc := range []struct {
		use  compute.Amounts
		want float64
	}{
		{compute.Amounts{100, 200 * mi}, 0.15},
		{compute.Amounts{1500, 4 * compute.GiB}, 0.10},
		{compute.Amounts{64_000, 256 * compute.GiB}, 0.05},
	} {
		got := fresh(flat(float64(tc.use[compute.CPU])/compute.Core, tc.use[compute.Memory]).feed(&usage.History{}, 0, day))
		for _, r := range compute.Resources() {
			// Levels and round numbers account for the rest.
			wantBetween(t, r.Format(tc.use[r]), got.Request[r], compute.Scale(tc.use[r], 0.99+tc.want), compute.Scale(tc.use[r], 1.04+tc.want))
		}
	}
}

func TestMoreUseNeverGetsLess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		less := rapid.Int64Range(0, 1<<38).Draw(t, "bytes")
		more := less + rapid.Int64Range(0, less).Draw(t, "more")
		request := func(bytes int64) compute.Amounts {
			return fresh(flat(float64(bytes)/compute.GiB, bytes).feed(&usage.History{}, 0, time.Hour)).Request
		}
		if small, large := request(less), request(more); large.Max(small) != large {
			t.Fatalf("%d bytes get %v, but %d get %v", less, small, more, large)
		}
	})
}

func TestARiseEarlyInAnHourReachesAYoungRecommendation(t *testing.T) {
	h := flat(0.5, 1000*mi).feed(&usage.History{}, 30*time.Minute, time.Hour)
	before := fresh(h)
	after := Steady(flat(2, 1000*mi).feed(h, time.Hour, time.Hour+step), before, Options{MinHistory: day})
	wantBetween(t, "cpu", after.Request[compute.CPU], 2000, 2300)
}

func TestNoDataIsNotIdle(t *testing.T) {
	if got := fresh(&usage.History{}); got.Request != (compute.Amounts{}) || got.Confident() {
		t.Errorf("an empty history gives %+v", got)
	}
}

func TestIdleGetsTheFloor(t *testing.T) {
	got := fresh(flat(0, mi).feed(&usage.History{}, 0, day))
	if got.Request != (compute.Amounts{leastCPU, leastMemory}) || got.Reason[compute.CPU].Basis != Floor {
		t.Errorf("got %+v", got)
	}
}

func TestGapsDoNotCountAsHistory(t *testing.T) {
	h := flat(1, mi).feed(&usage.History{}, 0, time.Hour)
	flat(1, mi).feed(h, 5*day, 5*day+time.Hour)
	if got := fresh(h).Doubt; got != "less than 24h of history" {
		t.Errorf("doubt = %q", got)
	}
}

func TestAnOutageForgetsNothing(t *testing.T) {
	h := flat(2, 900*mi).feed(&usage.History{}, 0, 2*day)
	before := fresh(h)
	flat(0.1, 100*mi).feed(h, 11*day, 11*day+time.Hour)
	if after := fresh(h); after != before {
		t.Errorf("%+v became %+v", before, after)
	}
}

func TestAMonthEndPeakHoldsTheLimitButNotTheRequest(t *testing.T) {
	h := flat(1, 4000*mi).feed(&usage.History{}, 0, time.Hour)
	got := fresh(flat(1, 500*mi).feed(h, time.Hour, 30*day))
	wantBetween(t, "request", got.Request[compute.Memory], 500*mi, 600*mi)
	wantBetween(t, "limit", got.MemoryLimit, 4400*mi, 5000*mi)
	job := Steady(h, Recommendation{}, Options{Periodic: true})
	wantBetween(t, "a job's request", job.Request[compute.Memory], 4200*mi, 4700*mi)
}

func TestAnOOMKillRaisesMemoryWithoutSamplesAndDoesNotCompound(t *testing.T) {
	var h usage.History
	var got Recommendation
	for i := range 20 {
		h.AddKill(usage.Kill{Time: at(time.Duration(i) * time.Minute), Limit: 800 * mi})
		got = Steady(&h, got, Options{MinHistory: day})
	}
	if got.Request != (compute.Amounts{compute.Memory: 1000 * mi}) || got.MemoryLimit != 1000*mi {
		t.Errorf("got %+v, want 1000Mi and no CPU", got)
	}
	if why := got.Explain(compute.Memory); why != "raised after an OOM kill at 800Mi" {
		t.Errorf("reason = %q", why)
	}
	flat(1, 100*mi).feed(&h, 0, 36*day)
	wantBetween(t, "limit, five weeks on", Steady(&h, got, Options{}).MemoryLimit, 100*mi, 140*mi)
}

func TestAJobsHistoryCountsInRuns(t *testing.T) {
	for name, tc := range map[string]struct {
		sampled, tooShort int
		apart             time.Duration
		doubt             string
	}{
		"three nightly runs":      {3, 0, day, ""},
		"two nightly runs":        {2, 0, day, "fewer than 3 runs sampled"},
		"three runs in one hour":  {3, 0, 20 * time.Minute, "less than 24h of history"},
		"only unsampled runs":     {0, 50, day, "most runs end too soon to be sampled"},
		"mostly unsampled runs":   {4, 5, day, "most runs end too soon to be sampled"},
		"the odd unsampled run":   {5, 1, day, ""},
		"runs a fortnight apart":  {3, 0, 15 * day, ""},
		"nothing has run as yet ": {0, 0, day, "no samples yet"},
	} {
		var h usage.History
		for run := range time.Duration(tc.sampled) {
			flat(1, 500*mi).feed(&h, run*tc.apart, run*tc.apart+2*step)
			h.AddRun(usage.RunSampled)
		}
		for range tc.tooShort {
			h.AddRun(usage.RunTooShort)
		}
		got := Steady(&h, Recommendation{}, Options{MinHistory: day, Periodic: true})
		if got.Doubt != tc.doubt {
			t.Errorf("%s: doubt = %q, want %q", name, got.Doubt, tc.doubt)
		}
		if tc.sampled > 0 {
			wantBetween(t, name+": cpu", got.Request[compute.CPU], 1000, 1120)
		}
	}
}

func TestARequestThatIsAboutRightStays(t *testing.T) {
	current := compute.Amounts{575, 1200 * mi}
	got := Steady(flat(0.5, 1000*mi).feed(&usage.History{}, 0, day), Starting(current), Options{})
	if got.Request != current || got.Explain(compute.CPU) != "the present request is about right" {
		t.Errorf("got %+v", got)
	}
}

func TestSteadyCoversPeaksAndIsAFixedPoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h usage.History
		var peak int64
		for i := range time.Duration(rapid.IntRange(1, 8).Draw(t, "phases")) {
			bytes := rapid.Int64Range(0, 1<<38).Draw(t, "bytes")
			flat(rapid.Float64Range(0, 100).Draw(t, "cores"), bytes).feed(&h, i*9*time.Hour, i*9*time.Hour+3*time.Hour)
			peak = max(peak, bytes)
		}
		previous := Starting(compute.Amounts{rapid.Int64Range(0, 1e5).Draw(t, "cpu"), rapid.Int64Range(0, 1<<39).Draw(t, "memory")})
		first := Steady(&h, previous, Options{MinHistory: day})
		if first.Request[compute.Memory] < peak || first.MemoryLimit < peak {
			t.Fatalf("%+v is under the peak %d", first, peak)
		}
		if second := Steady(&h, first, Options{MinHistory: day}); second != first {
			t.Fatalf("%+v became %+v", first, second)
		}
	})
}

func dailyCycle(seed uint64) load {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(age time.Duration) usage.Sample {
		wave := math.Sin(2 * math.Pi * age.Hours() / 24)
		return usage.Sample{Cores: (1 + 0.6*wave) * (0.9 + 0.2*random.Float64()), Bytes: int64((500 + 50*wave + 10*random.Float64()) * mi)}
	}
}

func BenchmarkSteady(b *testing.B) {
	h := dailyCycle(1).feed(&usage.History{}, 0, 14*day)
	for b.Loop() {
		fresh(h)
	}
}
