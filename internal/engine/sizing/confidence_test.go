package sizing

import (
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/usage"
)

func TestConfidenceFallsWithAge(t *testing.T) {
	for name, tc := range map[string]struct {
		runsApart, age time.Duration
		confident      bool
	}{
		"scaled to zero for a long weekend": {0, 4 * day, true},
		"scaled to zero for over a week":    {0, 8 * day, false},
		"months old":                        {0, 90 * day, false},
		"a nightly job":                     {day, day, true},
		"a nightly job that stopped":        {day, 9 * day, false},
		"a weekly job":                      {7 * day, 8 * day, true},
		"a monthly job, after February":     {28 * day, 31 * day, true},
		"a monthly job that stopped":        {31 * day, 40 * day, false},
	} {
		h := &usage.History{}
		if tc.runsApart == 0 {
			flat(1, mi).feed(h, 0, 2*day)
		}
		for run := time.Duration(0); run < 3*tc.runsApart; run += tc.runsApart {
			flat(1, mi).feed(h, run, run+2*step).AddRun(usage.RunSampled)
		}
		got := Steady(h, Recommendation{}, Options{MinHistory: day, Periodic: tc.runsApart != 0, Now: h.Last().Add(tc.age)})
		if want := "no samples since " + h.Last().Format(time.DateOnly); got.Confident() != tc.confident || !tc.confident && got.Doubt != want {
			t.Errorf("%s: doubt = %q", name, got.Doubt)
		}
	}
}

func TestAStaleHistoryShrinksNothingBesideAnHPA(t *testing.T) {
	pod := []Member{member("app", 2000, 2, func(int) float64 { return 0.1 })}
	scaler := &horizontal.Scaler{MinReplicas: 2, MaxReplicas: 10, Metrics: []horizontal.Utilization{{Target: 0.5}}}
	BesideHPA(pod, scaler, Options{MinHistory: day, Now: at(90 * day)})
	if got := pod[0].Recommendation; got.Request[compute.CPU] != 2000 || got.Confident() {
		t.Errorf("got %+v", got)
	}
}
