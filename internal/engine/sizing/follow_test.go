package sizing

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// officeHours uses 2 cores from 9 to 17, and 200m otherwise.
func officeHours(age time.Duration) usage.Sample {
	if hour := age % day / time.Hour; hour >= 9 && hour < 17 {
		return usage.Sample{Cores: 2, Bytes: 100 * mi}
	}
	return usage.Sample{Cores: 0.2, Bytes: 100 * mi}
}

func followAt(l load, age time.Duration) Following {
	return new(Follower).Follow(l.feed(&usage.History{}, 0, age+step), 1, Following{})
}

func TestFollowRisesAheadOfTheDayAndFallsAfterIt(t *testing.T) {
	for hour, cores := range map[time.Duration]float64{3: 0.2, 7: 0.2, 8: 2, 12: 2, 16: 2, 19: 0.2} {
		got := followAt(officeHours, 4*day+hour*time.Hour)
		wantBetween(t, at(hour*time.Hour).Format(time.Kitchen), got.Request, int64(1050*cores), int64(1170*cores))
	}
}

func TestFollowAnswersARiseThatItDidNotExpect(t *testing.T) {
	h := flat(0.2, mi).feed(&usage.History{}, 0, 2*day)
	add := func(minute time.Duration) Following {
		h.Add(usage.Round{Time: at(2*day + minute*time.Minute), Span: time.Minute, Samples: []usage.Sample{{Cores: 1, Bytes: mi}}})
		return new(Follower).Follow(h, 1, Following{})
	}
	wantBetween(t, "after a minute's burst", add(0).Request, 220, 234)
	add(1)
	add(2)
	if got := add(3); got.Reason.Basis != PresentUse || got.Request < 1000 {
		t.Errorf("after four minutes: %+v", got)
	}
}

func TestFollowAnswersASurgeInMinutesAndHoldsItOverTheTurnOfTheHour(t *testing.T) {
	for name, tc := range map[string]struct {
		quietPods int
		surge     []float64
	}{
		"one pod":          {1, []float64{2}},
		"unequal pods":     {4, []float64{1, 1, 2, 2}},
		"after a scale-in": {20, []float64{2, 2}},
	} {
		h := flat(0.2, mi).feed(&usage.History{}, 0, 2*day)
		var following Following
		for minute := range time.Duration(90) {
			pods := slices.Repeat([]float64{0.2}, tc.quietPods)
			if minute >= 40 {
				pods = tc.surge
			}
			round := usage.Round{Time: at(2*day + minute*time.Minute), Span: time.Minute}
			for _, cores := range pods {
				round.Samples = append(round.Samples, usage.Sample{Cores: cores, Bytes: mi})
			}
			h.Add(round)
			following = new(Follower).Follow(h, len(pods), following)
			if minute >= 49 && following.Request < 2000 {
				t.Fatalf("%s, in minute %d: %+v", name, minute, following)
			}
		}
	}
}

func TestFollowHoldsASurgeThatNewPodsTakeOver(t *testing.T) {
	h := flat(0.2, mi).feed(&usage.History{}, 0, 2*day)
	var following Following
	for minute := range time.Duration(35) {
		samples := slices.Repeat([]usage.Sample{{Cores: 0.2, Bytes: mi}}, 2)
		if minute >= 30 {
			samples = slices.Repeat(samples, 5)
		} else if minute >= 20 {
			samples[0].Cores, samples[1].Cores = 2, 2
		}
		h.Add(usage.Round{Time: at(2*day + minute*time.Minute), Span: time.Minute, Samples: samples})
		following = new(Follower).Follow(h, len(samples), following)
		if minute >= 25 && following.Request < 2000 {
			t.Fatalf("in minute %d: %+v", minute, following)
		}
	}
}

func TestFollowIgnoresTheClockWhereItSaysNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var use hourly
	for age := 1; age < len(use); age++ {
		use[age] = 1 + random.Float64()
	}
	if got := use.regularity(); got > 0.25 {
		t.Errorf("noise has a regularity of %.2f", got)
	}
}

func TestFollowHasNoAnswerAfterAGap(t *testing.T) {
	h := load(officeHours).feed(&usage.History{}, 0, 3*day)
	var follower Follower
	before := follower.Follow(h, 1, Following{})
	load(officeHours).feed(h, 3*day+5*time.Hour, 3*day+5*time.Hour+step)
	if got := follower.Follow(h, 1, before); before.Request == 0 || got != (Following{}) {
		t.Errorf("%+v became %+v", before, got)
	}
}

// busyDays is a sample a minute. Use swings by 40% over the day, and surges for an hour or so about once a day.
// The pods are unequal and noisy, and fewer at night.
func busyDays(seed uint64) (rounds []usage.Round) {
	random := rand.New(rand.NewPCG(seed, 2))
	var surgeUntil time.Duration
	for age := time.Duration(0); age < 10*day; age += time.Minute {
		wave := math.Sin(2 * math.Pi * float64(age) / float64(day))
		shared := (1 + 0.4*wave) * (1 + 0.03*random.NormFloat64())
		if random.IntN(24*60) == 0 {
			surgeUntil = age + time.Duration(30+random.IntN(60))*time.Minute
		}
		if age < surgeUntil {
			shared *= 1.5
		}
		round := usage.Round{Time: at(age), Span: time.Minute}
		for pod := range 5 + int(2*wave) {
			round.Samples = append(round.Samples, usage.Sample{Cores: shared * (1 + 0.03*float64(pod%3)) * (1 + 0.03*random.NormFloat64()), Bytes: 100 * mi})
		}
		rounds = append(rounds, round)
	}
	return rounds
}

// asATrace shows a strategy only the mean of every five minutes over all pods, as a trace would.
type asATrace struct {
	Strategy
	minutes, samples int
	cores            float64
	inForce          compute.Amounts
}

func (a *asATrace) Next(round usage.Round) compute.Amounts {
	for _, sample := range round.Samples {
		a.cores, a.samples = a.cores+sample.Cores, a.samples+1
	}
	a.minutes++
	if a.minutes == 5 {
		mean := usage.Round{Time: round.Time, Span: step, Samples: []usage.Sample{{Cores: a.cores / float64(a.samples), Bytes: 100 * mi}}}
		*a = asATrace{Strategy: a.Strategy, inForce: a.Strategy.Next(mean)}
	}
	return a.inForce
}

func TestFollowDoesAsWellOnMinutesFromManyPodsAsOnATrace(t *testing.T) {
	options := Options{MinHistory: day}
	for seed := range uint64(5) {
		rounds := slices.Values(busyDays(seed))
		_, steady := Replay(rounds, NewSteady(options), 2*day)
		_, fine := Replay(rounds, NewFollow(options), 2*day)
		_, coarse := Replay(rounds, &asATrace{Strategy: NewFollow(options)}, 2*day)
		// Single pods peak higher than their mean, which is worth reserving for.
		if fine.CoresReserved > 1.06*coarse.CoresReserved || fine.ShortSamples > coarse.ShortSamples || 4*fine.Changes > 5*coarse.Changes {
			t.Errorf("seed %d: %+v, but on a trace %+v", seed, fine, coarse)
		}
		if fine.CoresReserved > 0.9*steady.CoresReserved || fine.ShortSamples > fine.Samples/50 || fine.BytesReserved != steady.BytesReserved {
			t.Errorf("seed %d: %+v, against Steady's %+v", seed, fine, steady)
		}
	}
}

func TestAReplayOfFollowFallsInTheOperatorsSteps(t *testing.T) {
	changes, _ := Replay(load(officeHours).rounds(0, 4*day), NewFollow(Options{MinHistory: day}), 0)
	var falls int
	var fell time.Time
	for i, change := range changes[1:] {
		if from, to := changes[i].Request[compute.CPU], change.Request[compute.CPU]; to < from {
			if 2*to < from || change.Time.Sub(fell) < stepEvery || change.Time.Before(at(day)) {
				t.Errorf("%dm fell to %dm at %s", from, to, change.Time)
			}
			falls, fell = falls+1, change.Time
		}
	}
	if falls < 9 {
		t.Errorf("%d falls in three evenings", falls)
	}
}

// noisyDays swings by 40% over the day. Its pods share some noise, and each has its own.
func noisyDays(every time.Duration, pods int) func(func(usage.Round) bool) {
	return func(yield func(usage.Round) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		samples := make([]usage.Sample, pods)
		for age := time.Duration(0); age < 8*day; age += every {
			shared := (1 + 0.4*math.Sin(2*math.Pi*float64(age)/float64(day))) * (1 + 0.04*random.NormFloat64())
			for i := range samples {
				samples[i] = usage.Sample{Cores: shared * (1 + 0.04*random.NormFloat64()), Bytes: 100 * mi}
			}
			if !yield(usage.Round{Time: at(age), Span: every, Samples: samples}) {
				return
			}
		}
	}
}

func TestFollowSavesAtAnyPaceOfSampling(t *testing.T) {
	options := Options{MinHistory: day}
	for every, pods := range map[time.Duration]int{5 * time.Minute: 1, time.Minute: 5} {
		_, steady := Replay(noisyDays(every, pods), NewSteady(options), 2*day)
		_, follow := Replay(noisyDays(every, pods), NewFollow(options), 2*day)
		saved, short := 1-follow.CoresReserved/steady.CoresReserved, float64(follow.ShortSamples)/float64(follow.Samples)
		if saved < 0.15 || short > 0.01 || follow.Changes > 15*follow.Days || follow.BytesReserved != steady.BytesReserved {
			t.Errorf("every %s from %d pods: saved %.2f, short in %.4f: %+v", every, pods, saved, short, follow)
		}
	}
}
