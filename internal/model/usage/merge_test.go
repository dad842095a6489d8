package usage

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

const dayMinutes = 24 * 60

func hourly(fromDay, toDay int, cores float64, bytes int64) *History {
	h := &History{}
	for n := fromDay * dayMinutes; n < toDay*dayMinutes; n += 60 {
		h.Add(Round{Time: minute(n), Span: time.Hour, Samples: []Sample{{Cores: cores, Bytes: bytes}}})
	}
	return h
}

func TestMergeKeepsWhatOnlyOneHistoryHas(t *testing.T) {
	stored := hourly(0, 1, 1, 8<<30)
	stored.Add(round(22*dayMinutes, 1, 1<<30))
	stored.AddKill(Kill{Time: minute(10), Limit: 9 << 30})
	stored.Merge(hourly(16, 30, 2, 1<<30))
	kill, _ := stored.Kill()
	if stored.Peaks().MemoryPeak.Bytes() < 8<<30 || kill.Limit != 9<<30 || stored.Covered() != HoursKept*time.Hour || !stored.First().Equal(minute(0)) {
		t.Errorf("peaks %+v, kill %+v, %v from %v", stored.Peaks(), kill, stored.Covered(), stored.First())
	}
}

func TestMergeDropsAHistoryThatIsMonthsOlder(t *testing.T) {
	old, live := hourly(0, 14, 4, 8<<30), hourly(90, 91, 1, 1<<30)
	old.AddRun(RunSampled)
	old.Merge(live)
	if *old != *live {
		t.Errorf("%v covered from %v, with peaks %+v", old.Covered(), old.First(), old.Peaks())
	}
}

func TestMergeCountsNoRunTwice(t *testing.T) {
	withRuns := func(fromDay, toDay int) *History {
		h := hourly(fromDay, toDay, 1, 1<<30)
		for range toDay - fromDay {
			h.AddRun(RunSampled)
		}
		return h
	}
	for name, tc := range map[string]struct {
		other *History
		want  int
	}{"the same": {withRuns(0, 2), 2}, "some of them": {withRuns(1, 2), 2}, "more": {withRuns(0, 5), 5}, "later ones": {withRuns(3, 6), 5}, "none": {&History{}, 2}} {
		h := withRuns(0, 2)
		h.Merge(tc.other)
		if h.Runs().Sampled() != tc.want {
			t.Errorf("%s: %d runs, want %d", name, h.Runs().Sampled(), tc.want)
		}
	}
}

func TestMergeLosesNothingAndCanBeRepeated(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var a, b, whole History
		for _, r := range drawRounds(t) {
			whole.Add(r)
			seenBy := rapid.SampledFrom([][]*History{{&a}, {&b}, {&a, &b}}).Draw(t, "seen by")
			killed := rapid.IntRange(0, 9).Draw(t, "killed") == 0
			if killed {
				whole.AddKill(Kill{Time: r.Time, Limit: 1 << 36})
			}
			for _, h := range seenBy {
				h.Add(r)
				if killed {
					h.AddKill(Kill{Time: r.Time, Limit: 1 << 36})
				}
			}
		}
		merged := a
		merged.Merge(&b)
		got, want := hoursOf(&merged), hoursOf(&whole)
		kill, _ := merged.Kill()
		if lastKill, _ := whole.Kill(); len(got) != len(want) || merged.Peaks() != whole.Peaks() || kill != lastKill {
			t.Fatalf("%d hours, %+v and %+v, want %d, %+v and %+v", len(got), merged.Peaks(), kill, len(want), whole.Peaks(), lastKill)
		}
		for i := range got {
			if got[i].MemoryPeak != want[i].MemoryPeak || got[i].CPUPeak != want[i].CPUPeak || got[i].Covered > want[i].Covered {
				t.Fatalf("an hour is %+v, want %+v", got[i], want[i])
			}
		}
		for _, again := range []*History{&a, &b, new(merged), {}} {
			twice := merged
			twice.Merge(again)
			if twice != merged {
				t.Fatal("a second merge changed it")
			}
		}
	})
}
