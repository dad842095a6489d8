package sizing

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// fleet gives the cores that a pod uses at each age.
type fleet func(pod int, age time.Duration) float64

func (f fleet) history(pods int, every, length time.Duration) *usage.History {
	h, samples := &usage.History{}, make([]usage.Sample, pods)
	for pod := range samples {
		samples[pod] = usage.Sample{Pod: fmt.Sprint("db-", pod), Bytes: 100 * mi}
	}
	for age := time.Duration(0); age < length; age += every {
		for pod := range samples {
			samples[pod].Cores = f(pod, age)
		}
		h.Add(usage.Round{Time: at(age), Span: every, Samples: samples})
	}
	return h
}

// busyWhile is 2 cores where busy says so, and else 200m.
func busyWhile(busy func(pod int, age time.Duration) bool) fleet {
	return func(pod int, age time.Duration) float64 {
		if busy(pod, age) {
			return 2
		}
		return 0.2
	}
}

func leader() fleet { return busyWhile(func(pod int, _ time.Duration) bool { return pod == 0 }) }

func (f fleet) noisy(deviation float64) fleet {
	random := rand.New(rand.NewPCG(1, 2))
	return func(pod int, age time.Duration) float64 {
		return f(pod, age) * math.Exp(deviation*random.NormFloat64())
	}
}

// restarting has each pod but the first start once a day, in turn, and use 4 cores for ten minutes.
func (f fleet) restarting() fleet {
	return func(pod int, age time.Duration) float64 {
		if pod > 0 && (age+time.Duration(pod)*37*time.Minute)%day < 10*time.Minute {
			return 4
		}
		return f(pod, age)
	}
}

func TestAPodThatStaysBusyIsCoveredAsIfItRanAlone(t *testing.T) {
	for name, use := range map[string]fleet{
		"a leader":             leader(),
		"a noisy one":          leader().noisy(0.3),
		"among starting pods":  leader().restarting(),
		"two hours a day":      busyWhile(func(pod int, age time.Duration) bool { return pod == 0 && age%day/(2*time.Hour) == 5 }),
		"a new one every hour": busyWhile(func(pod int, age time.Duration) bool { return pod == int(age/time.Hour)%2 }),
		"behind a less busy one": func(pod int, age time.Duration) float64 {
			return max(leader()(pod, age)*min(age.Hours()/24, 1), leader()(pod-1, age)/2)
		},
	} {
		alone := fresh(use.history(1, step, 3*day)).Request[compute.CPU]
		for _, pods := range []int{2, 9, 10, 100, 1000} {
			for _, every := range []time.Duration{time.Minute, step} {
				got := fresh(use.history(pods, every, 3*day)).Request[compute.CPU]
				wantBetween(t, fmt.Sprintf("%s of %d pods, every %s", name, pods, every), got, max(compute.Scale(alone, 0.9), 2000), compute.Scale(alone, 1.15))
			}
		}
	}
}

func TestAStartUpSpikeDoesNotSizeTheFleet(t *testing.T) {
	quiet := busyWhile(func(int, time.Duration) bool { return false })
	for name, use := range map[string]fleet{
		"one pod's":          busyWhile(func(pod int, age time.Duration) bool { return pod == 0 && age < 15*time.Minute }),
		"one pod's, hourly":  busyWhile(func(pod int, age time.Duration) bool { return pod == 0 && age%time.Hour < 10*time.Minute }),
		"each pod's in turn": quiet.restarting(),
	} {
		for _, pods := range []int{10, 100, 1000} {
			for _, every := range []time.Duration{15 * time.Second, step} {
				got := fresh(use.history(pods, every, 6*time.Hour)).Request[compute.CPU]
				wantBetween(t, fmt.Sprintf("%s of %d pods, every %s", name, pods, every), got, 220, 235)
			}
		}
	}
}

func TestNoiseAmongEqualPodsMakesNoneTheBusiest(t *testing.T) {
	const deviation, p90 = 0.5, 1.28
	want := int64(200 * math.Exp(p90*deviation) * 1.15)
	for _, pods := range []int{10, 100, 1000} {
		h := busyWhile(func(int, time.Duration) bool { return false }).noisy(deviation).history(pods, step, 3*day)
		wantBetween(t, fmt.Sprint(pods, " pods"), fresh(h).Request[compute.CPU], compute.Scale(want, 0.95), compute.Scale(want, 1.15))
	}
}

func TestFollowCoversAHotPod(t *testing.T) {
	lately := busyWhile(func(pod int, age time.Duration) bool { return pod == 0 && age >= 2*day })
	for _, pods := range []int{10, 100, 1000} {
		for name, h := range map[string]*usage.History{"for days": leader().history(pods, step, 2*day), "for half an hour": lately.history(pods, step, 2*day+30*time.Minute)} {
			wantBetween(t, fmt.Sprintf("%s, of %d pods", name, pods), new(Follower).Follow(h, pods, Following{}).Request, 2000, 2250)
		}
	}
}

func TestAHotPodIsCoveredBesideAnHPA(t *testing.T) {
	warm := fleet(func(pod int, age time.Duration) float64 { return min(leader()(pod, age), 0.3) })
	for _, pods := range []int{10, 100, 1000} {
		scaler := &horizontal.Scaler{MinReplicas: 2, MaxReplicas: 3 * pods, Metrics: []horizontal.Utilization{{Target: 0.7}}}
		hot := leader().history(pods, step, 2*day)
		for name, tc := range map[string]struct {
			Member
			low, high int64
			why       string
		}{
			"from below":      {Member{History: hot, Present: 300}, 2000, 2250, "one pod uses 2"},
			"from above":      {Member{History: hot, Present: 400_000}, 2000, 10_000, ""},
			"already covered": {Member{History: hot, Present: 2100}, 2100, 2100, ""},
			"at its max":      {Member{History: hot, Present: 1000, Max: 1000}, 1000, 1000, ""},
			// Fewer pods would each get more load, this one too, so to chase it would end at minReplicas.
			"only warmer": {Member{History: warm.history(pods, step, 2*day), Present: 300}, 250, 300, ""},
		} {
			pod := []Member{tc.Member}
			BesideHPA(pod, scaler, Options{MinHistory: day})
			got := pod[0].Recommendation
			wantBetween(t, fmt.Sprintf("%s, of %d pods", name, pods), got.Request[compute.CPU], tc.low, tc.high)
			if why := got.Explain(compute.CPU); !strings.HasPrefix(why, tc.why) {
				t.Errorf("%s: the reason is %q", name, why)
			}
		}
	}
}
