package sizing

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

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
