package engine

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/engine/record"

	"pgregory.net/rapid"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/sizing"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/horizontal"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

const day = 24 * time.Hour

// service is five pods of two containers, with a daily cycle and noise.
type service struct {
	*record.Record
	pods     []*workload.Pod
	policy   policy.Policy
	scaler   *horizontal.Scaler
	settings Settings
	now      time.Time
	random   *rand.Rand
}

func newService(strategy snugv1.Strategy, seed uint64) *service {
	s := &service{
		Record: record.New(workload.Ref{Kind: "Deployment", Name: "web"}.Whole()), policy: policy.Policy{Mode: snugv1.ModeInPlace, Strategy: strategy},
		settings: Settings{MinHistory: day}, now: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), random: rand.New(rand.NewPCG(seed, 0)),
	}
	size := compute.Size{Request: compute.Amounts{4000, 4 * compute.GiB}}
	for i := range 5 {
		pod := plan.Template{Containers: []plan.TemplateContainer{{Name: "app", Size: size}, {Name: "proxy", Size: size}}}.Pod()
		pod.Containers[0].Running, pod.Containers[1].Running = true, true
		pod.Name, s.pods = fmt.Sprint("web-", i), append(s.pods, pod)
	}
	return s
}

func (s *service) sample(span time.Duration) {
	s.now = s.now.Add(span)
	cycle := 1 + 0.5*math.Sin(2*math.Pi*float64(s.now.Unix())/day.Seconds())
	for _, c := range s.pods[0].Containers {
		round := usage.Round{Time: s.now, Span: span}
		for range s.pods {
			round.Samples = append(round.Samples, usage.Sample{
				Cores: 0.5 * cycle * math.Exp(0.2*s.random.NormFloat64()), Bytes: compute.Scale(500*compute.MiB, 1+0.05*s.random.NormFloat64()),
			})
		}
		s.History(c.Name).Add(round)
	}
}

func (s *service) learn(length time.Duration) *service {
	for range length / (10 * time.Minute) {
		s.sample(10 * time.Minute)
	}
	return s
}

func (s *service) snapshot() *Snapshot {
	return &Snapshot{Pods: s.pods, Bindings: []*policy.Binding{{Policy: s.policy}}, HPA: s.scaler, Settings: s.settings}
}

func (s *service) recommend() { s.Decisions = Evaluate(s.snapshot(), s.Record, s.now).Next }

func cpuHPA() *horizontal.Scaler {
	return &horizontal.Scaler{MinReplicas: 2, MaxReplicas: 20, Metrics: []horizontal.Utilization{{Resource: compute.CPU, Target: 0.7}}}
}

func TestFollowDecidesTheSameAfterARestart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		running, restarted := newService(snugv1.StrategyFollow, seed).learn(3*day), newService(snugv1.StrategyFollow, seed).learn(3*day)
		spans := rapid.SampledFrom([]time.Duration{time.Minute, time.Minute, 5 * time.Minute, 20 * time.Minute, 3 * time.Hour})
		for _, span := range rapid.SliceOfN(spans, 1, 40).Draw(t, "spans") {
			stored, err := restarted.Encode("snug-system")
			if err != nil {
				t.Fatal(err)
			}
			if restarted.Record, err = record.Decode(stored); err != nil {
				t.Fatal(err)
			}
			for _, s := range []*service{running, restarted} {
				s.sample(span)
				s.recommend()
			}
			if !maps.Equal(running.Recommendations, restarted.Recommendations) {
				t.Fatalf("%+v, but after a restart %+v", running.Recommendations, restarted.Recommendations)
			}
		}
	})
}

func TestFollowOnlyAddsToWhatSteadyRecommends(t *testing.T) {
	for name, tc := range map[string]struct {
		setUp   func(*service)
		follows bool
	}{
		"as asked":      {func(*service) {}, true},
		"in doubt":      {func(s *service) { s.settings.MinHistory = 5 * day }, false},
		"beside an HPA": {func(s *service) { s.scaler = cpuHPA() }, false},
	} {
		follow, steady := newService(snugv1.StrategyFollow, 1).learn(3*day), newService(snugv1.StrategySteady, 1).learn(3*day)
		for _, s := range []*service{follow, steady} {
			tc.setUp(s)
			s.recommend()
		}
		got := follow.Recommendations["app"]
		follows := got.Following.Request != 0
		got.Following = (sizing.Following{})
		if follows != tc.follows || got != steady.Recommendations["app"] {
			t.Errorf("%s: %+v against %+v", name, follow.Recommendations["app"], steady.Recommendations["app"])
		}
	}
}

func TestAnHPADividesByAPodsOwnRequest(t *testing.T) {
	onPod, onApp := horizontal.Utilization{Resource: compute.CPU, Target: 0.7}, horizontal.Utilization{Resource: compute.CPU, Container: "app", Target: 0.7}
	onMemory := horizontal.Utilization{Resource: compute.Memory, Target: 0.5}
	for name, tc := range map[string]struct {
		podLevel compute.Amounts
		metric   horizontal.Utilization
		want     sizing.Basis
	}{
		"CPU":                     {compute.Amounts{compute.CPU: 8000}, onPod, sizing.BusyUse},
		"CPU, of one container":   {compute.Amounts{compute.CPU: 8000}, onApp, sizing.TotalDemand},
		"CPU, with only memory":   {compute.Amounts{compute.Memory: 8 * compute.GiB}, onPod, sizing.TotalDemand},
		"memory":                  {compute.Amounts{compute.Memory: 8 * compute.GiB}, onMemory, sizing.Peak},
		"memory, with only a CPU": {compute.Amounts{compute.CPU: 8000}, onMemory, sizing.Unloaded},
	} {
		s := newService(snugv1.StrategySteady, 1).learn(2 * day)
		s.scaler = &horizontal.Scaler{MinReplicas: 2, MaxReplicas: 20, Metrics: []horizontal.Utilization{tc.metric}}
		for _, pod := range s.pods {
			pod.PodLevel.Request = tc.podLevel
		}
		s.recommend()
		if s.Recommendations["app"].Reason[tc.metric.Resource].Basis != tc.want {
			t.Errorf("%s: got %+v, want %s", name, s.Recommendations["app"], tc.want)
		}
	}
}

func TestAdviceOnMaxReplicasGoesByAPodsOwnRequest(t *testing.T) {
	for request, wanted := range map[int64]bool{1000: true, 8000: false} {
		s := newService(snugv1.StrategySteady, 1).learn(2 * day)
		s.scaler = cpuHPA()
		s.scaler.MaxReplicas = len(s.pods)
		for _, pod := range s.pods {
			pod.PodLevel.Request[compute.CPU] = request
		}
		s.recommend()
		if (s.Advice != "") != wanted {
			t.Errorf("at %dm, the advice is %q", request, s.Advice)
		}
	}
}

// Each change is a write of a record and of a status.
func TestNoiseDoesNotMakeAYoungRecommendationFlutter(t *testing.T) {
	const services = 100
	for _, minHistory := range []time.Duration{day, time.Minute} {
		changes := 0
		for seed := range uint64(services) {
			s := newService(snugv1.StrategySteady, seed)
			s.now, s.settings.MinHistory = s.now.Add(6*time.Hour), minHistory // the flat top of the day
			for minute := range 33 {
				before := maps.Clone(s.Recommendations)
				s.sample(time.Minute)
				s.recommend()
				if minute >= 3 && !maps.Equal(before, s.Recommendations) {
					changes++
				}
			}
		}
		if changes > services {
			t.Errorf("with --min-history %s, %d workloads changed %d times in half an hour", minHistory, services, changes)
		}
	}
}

func TestTheTurnOfTheHourDoesNotMoveAYoungRecommendation(t *testing.T) {
	changesAroundMinute7 := func(start time.Duration) (changes int) {
		for seed := range uint64(500) {
			s := newService(snugv1.StrategySteady, seed)
			s.now = s.now.Add(start)
			for minute := range 10 {
				before := maps.Clone(s.Recommendations)
				s.sample(time.Minute)
				s.recommend()
				if minute >= 7 && !maps.Equal(before, s.Recommendations) {
					changes++
				}
			}
		}
		return changes
	}
	if turning, within := changesAroundMinute7(5*time.Hour+52*time.Minute), changesAroundMinute7(6*time.Hour); turning > within {
		t.Errorf("%d changes as the hour turns, against %d within one", turning, within)
	}
}

func BenchmarkRecommend(b *testing.B) {
	for name, setUp := range map[string]func(*service){
		"steady":        func(*service) {},
		"follow":        func(s *service) { s.policy.Strategy = snugv1.StrategyFollow },
		"beside an HPA": func(s *service) { s.scaler = cpuHPA() },
	} {
		b.Run(name, func(b *testing.B) {
			s := newService(snugv1.StrategySteady, 1).learn(15 * day)
			setUp(s)
			b.ReportAllocs()
			for b.Loop() {
				s.recommend()
			}
		})
	}
}
