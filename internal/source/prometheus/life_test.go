package prometheus

import (
	"slices"
	"testing"
	"time"
)

// Repeats raise memory further, so one kill must count once, however many steps it shows in.
func TestEachKillCountsOnce(t *testing.T) {
	up := func(restarts int32) status { return status{counted: true, restarts: restarts} }
	marked := func(restarts int32) status { return status{counted: true, restarts: restarts, lastKilled: true} }
	down := func(s status) status { s.liesKilled = true; return s }
	for name, c := range map[string]struct {
		statuses []status
		want     []int64
	}{
		"restarted at once":         {[]status{up(0), marked(1), marked(1)}, []int64{1}},
		"down, waiting, restarted":  {[]status{up(0), down(up(0)), marked(0), marked(1)}, []int64{1}},
		"seen down the second time": {[]status{up(0), marked(1), down(marked(1)), marked(2)}, []int64{1, 2}},
		"a crash loop":              {[]status{up(0), marked(0), marked(2), marked(3), marked(3)}, []int64{1, 2, 3}},
		"the count is missed once":  {[]status{up(0), marked(1), {lastKilled: true}, marked(1)}, []int64{1}},
		"its successor dies too":    {[]status{marked(5), marked(5), marked(1)}, []int64{2}},
	} {
		const first = 1000
		l := life{statuses: map[int64]status{}}
		for i, s := range c.statuses {
			l.statuses[first+int64(i)] = s
		}
		var got []int64
		for _, kill := range l.kills(time.Time{}) {
			got = append(got, stepAt(float64(kill.Time.Unix()))-first)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got kills in steps %v, want %v", name, got, c.want)
		}
	}
}
