package sizing

import (
	"math"
	"slices"
	"time"

	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/usage"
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
			if age += behind; age >= usage.HoursKept || covered >= demandWindow {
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
