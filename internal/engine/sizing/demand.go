package sizing

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// demand is the CPU that some containers used in all of a workload's pods together, by the hour.
// Unlike one pod's use, it doesn't depend on what an HPA does.
type demand struct {
	hours   []demandHour
	covered time.Duration
	// idle is what a pod uses with no load, in millicores, or zero where the history doesn't show it.
	idle float64
	// podPeak is the most that one pod has used.
	podPeak float64
	// means holds each container's mean total.
	means []float64
}

type demandHour struct {
	weight               float64
	mean, peak, replicas float64
}

// demandWindow sees a weekly peak before the last one is forgotten.
const demandWindow = 8 * 24 * time.Hour

func demandOf(histories []*usage.History) demand {
	var byAge [usage.HoursKept]demandHour
	d := demand{means: make([]float64, len(histories))}
	var newest time.Time
	for _, history := range histories {
		if history.Last().After(newest) {
			newest = history.Last()
		}
	}
	for i, history := range histories {
		behind := int(newest.Truncate(time.Hour).Sub(history.Last().Truncate(time.Hour)) / time.Hour)
		var covered time.Duration
		var podPeak usage.Level
		for age, hour := range history.Hours() {
			age += behind
			if age >= usage.HoursKept || covered >= demandWindow {
				break
			}
			if hour.Replicas == 0 {
				continue // backfilled, with no totals
			}
			h, mean := &byAge[age], hour.TotalCPUMean.Cores()*compute.Core
			h.weight, h.replicas = max(h.weight, hour.Covered.Hours()), max(h.replicas, hour.Replicas.Pods())
			h.mean, h.peak = h.mean+mean, h.peak+hour.TotalCPUPeak.Cores()*compute.Core
			d.means[i] += mean * hour.Covered.Hours()
			covered, podPeak = covered+hour.Covered, max(podPeak, hour.CPUPeak)
		}
		// An hour's coverage is rounded, and the history's own is not.
		d.covered, d.podPeak = max(d.covered, min(covered, history.Covered())), d.podPeak+podPeak.Cores()*compute.Core
	}
	d.hours = slices.DeleteFunc(byAge[:], func(h demandHour) bool { return h.weight == 0 })
	return d
}

// Use is taken for idle if it never varies by more than noLoad, or in an hour under deepTrough of the busiest.
const (
	noLoad     = 1.25
	deepTrough = 0.10
)

// netOfIdle takes out what the pods would use with no load. A history shows that only where the
// load all but goes away, or where there is no sign of any: elsewhere, idle use counts as demand.
func (d *demand) netOfIdle(minReplicas int) {
	quietest, busiest, mostReplicas := d.hours[0], 0.0, 0.0
	for _, h := range d.hours {
		if h.mean < quietest.mean {
			quietest = h
		}
		busiest, mostReplicas = max(busiest, h.mean), max(mostReplicas, h.replicas)
	}
	neverScaled := math.Round(mostReplicas) <= float64(minReplicas)
	if quietest.mean > deepTrough*busiest && (!neverScaled || busiest > noLoad*quietest.mean) {
		return
	}
	d.idle = quietest.mean / quietest.replicas
	for i := range d.hours {
		h := &d.hours[i]
		h.mean, h.peak = max(h.mean-d.idle*h.replicas, 0), max(h.peak-d.idle*h.replicas, 0)
	}
}

func (d *demand) peak() (peak float64) {
	for _, h := range d.hours {
		peak = max(peak, h.peak)
	}
	return peak
}

// durationCurve is the demand in rising order, with running sums, so that what an HPA would have done
// with a request takes two searches instead of a walk through the hours.
type durationCurve []loadPoint

type loadPoint struct {
	millicores float64
	// hours and millicoreHours are sums up to and with this point.
	hours, millicoreHours float64
}

func (d *demand) curve() durationCurve {
	curve := make(durationCurve, 1, 1+2*len(d.hours))
	for _, h := range d.hours {
		// An HPA scales in slowly, so it spends part of an hour at what the hour's peak took.
		curve = append(curve, loadPoint{millicores: h.mean, hours: 0.75 * h.weight}, loadPoint{millicores: h.peak, hours: 0.25 * h.weight})
	}
	slices.SortFunc(curve[1:], func(a, b loadPoint) int { return cmp.Compare(a.millicores, b.millicores) })
	for i := 1; i < len(curve); i++ {
		point, before := &curve[i], curve[i-1]
		point.hours, point.millicoreHours = before.hours+point.hours, before.millicoreHours+point.hours*point.millicores
	}
	return curve
}

// podHours is how many pods an HPA runs for how long, if each carries so many millicores.
func (c durationCurve) podHours(perPod, fewest, most float64) float64 {
	const roundingUp = 0.5 // of a pod, on average
	upTo := func(pods float64) loadPoint {
		return c[sort.Search(len(c)-1, func(i int) bool { return c[i+1].millicores > (pods-roundingUp)*perPod })]
	}
	low, high, all := upTo(fewest), upTo(most), c[len(c)-1]
	between := (high.millicoreHours-low.millicoreHours)/perPod + roundingUp*(high.hours-low.hours)
	return fewest*low.hours + between + most*(all.hours-high.hours)
}
