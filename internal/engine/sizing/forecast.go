package sizing

import (
	"slices"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

const (
	// usualDays is how many earlier days show what is usual at an hour.
	usualDays = 7
	// leastCovered keeps a few minutes from standing for a whole hour.
	leastCovered = 15 * time.Minute
)

// hourly is one pod's CPU at the P90 of each closed hour, in cores, by age in hours.
// Zero is unknown, and so is age 0, the open hour. A negative age is yet to come.
type hourly [usage.HoursKept]float64

// forecast returns the millicores expected in the open hour or the next, whichever is busier: recent
// use, plus the change that usually comes from there. It is zero if recent use is unknown.
func forecast(history *usage.History) int64 {
	var use hourly
	for age, hour := range history.Hours() {
		if age > 0 && hour.Covered >= leastCovered {
			use[age] = max(hour.CPUP90, 1).Cores()
		}
	}
	recent := meanOfKnown(use[1], use[2])
	if recent == 0 {
		return 0
	}
	var change float64
	if from, to := meanOfKnown(use.usual(1), use.usual(2)), max(use.usual(0), use.usual(-1)); from != 0 && to != 0 {
		change = use.regularity() * (to - from)
	}
	// A rise that failed to come must not be taken off again.
	return max(compute.Scale(compute.Core, max(recent+change, recent/2)), 1)
}

func meanOfKnown(a, b float64) float64 {
	if a == 0 || b == 0 {
		return a + b
	}
	return (a + b) / 2
}

// usual is the median use at the same time on the days before an hour, or zero.
func (h *hourly) usual(age int) float64 {
	known := make([]float64, 0, usualDays)
	for day := 1; day <= usualDays && age+24*day < len(h); day++ {
		if use := h[age+24*day]; use != 0 {
			known = append(known, use)
		}
	}
	if len(known) == 0 {
		return 0
	}
	slices.Sort(known)
	return known[(len(known)-1)/2]
}

// regularity is how much of the usual change from one hour to the next has really come in the last
// week, as a least-squares slope: 1 for clockwork, and 0 where the time of day says nothing.
func (h *hourly) regularity() float64 {
	var came, expected float64
	after := h.usual(1)
	for age := 1; age <= 24*usualDays; age++ {
		before := h.usual(age + 1)
		if min(before, after, h[age+1], h[age]) != 0 {
			came += (after - before) * (h[age] - h[age+1])
			expected += (after - before) * (after - before)
		}
		after = before
	}
	if expected == 0 {
		return 1 // nothing speaks against it yet
	}
	return min(max(came/expected, 0), 1)
}
