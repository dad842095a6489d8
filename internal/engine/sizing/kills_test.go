package sizing

import (
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

func TestAKillIsAnsweredByItsCause(t *testing.T) {
	const limit = 8192
	kill := func(after time.Duration, limitMi int64, pod string) usage.Kill {
		return usage.Kill{Time: at(day + after), Limit: limitMi * mi, Pod: pod}
	}
	first := kill(0, limit, "a")
	for name, tc := range map[string]struct {
		use   int64
		kills []usage.Kill
		// In Mi, to within 3%.
		request, limit int64
	}{
		"far below the limit":          {500, []usage.Kill{first}, 625, limit},
		"near the limit":               {5000, []usage.Kill{first}, 10240, 10240},
		"under a small limit":          {50, []usage.Kill{kill(0, 128, "a")}, 228, 228},
		"reported twice":               {500, []usage.Kill{first, first}, 625, limit},
		"and again by Prometheus":      {500, []usage.Kill{first, kill(4*time.Minute, limit, ""), kill(9*time.Minute, limit, ""), first}, 625, limit},
		"three pods on one node":       {500, []usage.Kill{first, kill(time.Second, limit, "b"), kill(time.Minute, limit, "c")}, 625, limit},
		"one pod twice":                {500, []usage.Kill{first, kill(time.Second, limit, "a")}, 1250, 10240},
		"twice, the later one first":   {500, []usage.Kill{kill(time.Hour, limit, ""), kill(0, limit, "")}, 1250, 10240},
		"three times":                  {500, []usage.Kill{first, kill(time.Hour, limit, ""), kill(2*time.Hour, limit, "")}, 10240, 10240},
		"two pods in a crash loop":     {500, []usage.Kill{first, kill(time.Second, limit, "b"), kill(time.Minute, limit, "a"), kill(2*time.Minute, limit, "b"), kill(3*time.Minute, limit, "a")}, 10240, 10240},
		"after kills at a small limit": {500, []usage.Kill{kill(-2*time.Hour, 512, "a"), kill(-time.Hour, 512, "a"), first}, 625, limit},
		"before the first sample":      {500, []usage.Kill{kill(-day-time.Minute, limit, "a")}, 625, 10240},
		"an eviction":                  {500, []usage.Kill{kill(0, 0, "a")}, 625, 600},
		"evictions are no repeats":     {500, []usage.Kill{first, kill(time.Hour, 0, "a"), kill(2*time.Hour, 0, "a")}, 625, limit},
		"an eviction after a raise":    {2000, []usage.Kill{kill(-time.Hour, 1024, "a"), kill(0, 0, "a")}, 2500, 2400},
	} {
		// The kills may come before the samples, after them, or from two sources.
		before, after := &usage.History{}, flat(1, tc.use*mi).feed(&usage.History{}, 0, 2*day)
		for _, kill := range tc.kills {
			before.AddKill(kill)
			after.AddKill(kill)
		}
		merged := *before
		merged.Merge(after)
		for _, h := range []*usage.History{flat(1, tc.use*mi).feed(before, 0, 2*day), after, &merged} {
			got := fresh(h)
			wantBetween(t, name+": request", got.Request[compute.Memory], tc.request*mi, compute.Scale(tc.request*mi, 1.03))
			wantBetween(t, name+": limit", got.MemoryLimit, tc.limit*mi, compute.Scale(tc.limit*mi, 1.03))
			if again := Steady(h, got, Options{MinHistory: day}); again != got {
				t.Errorf("%s: %+v became %+v", name, got, again)
			}
		}
	}
}

func TestANodesKillKeepsTheLimitExactlyAndThenLetsGo(t *testing.T) {
	const limit = 8e9 + 1
	h := flat(1, 500*mi).feed(&usage.History{}, 0, day)
	h.AddKill(usage.Kill{Time: at(day), Limit: limit})
	got := fresh(h)
	if got.MemoryLimit != limit {
		t.Errorf("limit = %d", got.MemoryLimit)
	}
	got = Steady(flat(1, 500*mi).feed(h, day, 10*day), got, Options{})
	wantBetween(t, "limit, nine days on", got.MemoryLimit, 600*mi, 620*mi)
}

func TestAnEvictionWithNoSamplesGivesNoSize(t *testing.T) {
	var h usage.History
	h.AddKill(usage.Kill{Time: at(0)})
	if got := fresh(&h); got.Request != (compute.Amounts{}) {
		t.Errorf("got %+v", got)
	}
}
