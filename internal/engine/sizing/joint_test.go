package sizing

import (
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// member has used this much in each pod, for two days.
func member(name string, present int64, replicas int, cores func(hour int) float64) Member {
	m := Member{Name: name, History: &usage.History{}, Present: present, Memory: 256 * mi}
	for hour := range 48 {
		samples := make([]usage.Sample, replicas)
		for i := range samples {
			samples[i].Cores = cores(hour)
		}
		m.History.Add(usage.Round{Time: at(time.Duration(hour) * time.Hour), Span: time.Hour, Samples: samples})
	}
	m.Recommendation = Steady(m.History, Recommendation{}, Options{})
	return m
}

func TestBesideHPA(t *testing.T) {
	constant := func(cores float64) func(int) float64 { return func(int) float64 { return cores } }
	onPod, onApp := horizontal.Utilization{Target: 0.5}, horizontal.Utilization{Container: "app", Target: 0.5}
	ignored := member("proxy", 200, 10, constant(0.1))
	ignored.Fixed = true
	capped := member("app", 100, 10, constant(0.5))
	capped.Max = 300
	for name, tc := range map[string]struct {
		pod         []Member
		metric      horizontal.Utilization
		minReplicas int
		minHistory  time.Duration
		want        [][2]int64
		advice      string
	}{
		"held at its target, it stays": {[]Member{member("app", 1000, 5, constant(0.5))}, onPod, 2, day, [][2]int64{{1000, 1000}}, ""},
		"idle, it ends under target":   {[]Member{member("app", 2000, 2, constant(0.1))}, onPod, 2, day, [][2]int64{{250, 290}}, ""},
		"idle, with many pods":         {[]Member{member("app", 280, 6, constant(0.1))}, onPod, 6, day, [][2]int64{{280, 280}}, "minReplicas: 2"},
		"in doubt, it doesn't shrink":  {[]Member{member("app", 2000, 2, constant(0.1))}, onPod, 2, 3 * day, [][2]int64{{2000, 2000}}, ""},
		"in doubt, flat isn't idle":    {[]Member{member("app", 1000, 2, constant(0.48))}, onPod, 2, 3 * day, [][2]int64{{1000, 1000}}, ""},
		"at max, it rises in doubt":    {[]Member{member("app", 100, 10, constant(0.5))}, onPod, 2, 3 * day, [][2]int64{{1250, 1300}}, ""},
		"at max, and capped":           {[]Member{capped}, onPod, 2, day, [][2]int64{{300, 300}}, "needs maxReplicas"},
		"containers share by use":      {[]Member{member("app", 100, 10, constant(0.3)), member("proxy", 100, 10, constant(0.1))}, onPod, 2, day, [][2]int64{{745, 780}, {245, 260}}, "needs maxReplicas"},
		"an ignored one counts":        {[]Member{member("app", 100, 10, constant(0.3)), ignored}, onPod, 2, day, [][2]int64{{800, 830}, {110, 117}}, "needs maxReplicas"},
		"one outside the metric":       {[]Member{member("app", 1000, 5, constant(0.5)), member("proxy", 900, 5, constant(0.1))}, onApp, 2, day, [][2]int64{{1000, 1000}, {110, 117}}, ""},
		"one without a request":        {[]Member{member("app", 1000, 5, constant(0.4)), member("proxy", 0, 5, constant(0.1))}, onPod, 2, day, [][2]int64{{500, 900}, {125, 225}}, ""},
	} {
		scaler := &horizontal.Scaler{MinReplicas: tc.minReplicas, MaxReplicas: 10, Metrics: []horizontal.Utilization{tc.metric}}
		advice := BesideHPA(tc.pod, scaler, Options{MinHistory: tc.minHistory})
		for i, m := range tc.pod {
			wantBetween(t, name+": "+m.Name, m.Recommendation.Request[compute.CPU], tc.want[i][0], tc.want[i][1])
		}
		if !strings.Contains(advice, tc.advice) || tc.advice == "" && advice != "" {
			t.Errorf("%s: the advice is %q", name, advice)
		}
	}
}

func TestAnUnloadedPodStaysUnderAMemoryTarget(t *testing.T) {
	h := flat(1, 600*mi).feed(&usage.History{}, 0, 2*day)
	got := Steady(h, Recommendation{}, Options{MemoryTarget: 0.6})
	wantBetween(t, "memory", got.Request[compute.Memory], 1050*mi, 1200*mi)
	if again := Steady(h, got, Options{MemoryTarget: 0.6}); again != got || got.Reason[compute.Memory].Basis != Unloaded {
		t.Errorf("%+v became %+v", got, again)
	}
}

func TestTheDurationCurveCountsPodsAsAWalkThroughTheHoursDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fewest := rapid.IntRange(1, 10).Draw(t, "fewest")
		most, perPod := rapid.IntRange(fewest, 50).Draw(t, "most"), rapid.Float64Range(1, 2000).Draw(t, "perPod")
		pods := func(load float64) float64 { return min(max(load/perPod+0.5, float64(fewest)), float64(most)) }
		var d demand
		var want float64
		for _, mean := range rapid.SliceOf(rapid.Float64Range(0, 20_000)).Draw(t, "means") {
			h := demandHour{weight: rapid.Float64Range(0.1, 1).Draw(t, "weight"), mean: mean, peak: 1.5 * mean}
			d.hours, want = append(d.hours, h), want+h.weight*(0.75*pods(h.mean)+0.25*pods(h.peak))
		}
		if got := d.curve().podHours(perPod, float64(fewest), float64(most)); math.Abs(got-want) > 1e-6 {
			t.Fatalf("%v pod hours, want %v", got, want)
		}
	})
}

func BenchmarkBesideHPA(b *testing.B) {
	history := dailyCycle(1).feed(&usage.History{}, 0, 14*day)
	scaler := &horizontal.Scaler{MinReplicas: 2, MaxReplicas: 50, Metrics: []horizontal.Utilization{{Target: 0.7}}}
	for b.Loop() {
		pod := []Member{{Name: "app", History: history, Present: 2000, Memory: 500 * mi}, {Name: "proxy", History: history, Present: 2000, Memory: 500 * mi}}
		BesideHPA(pod, scaler, Options{MinHistory: day})
	}
}
