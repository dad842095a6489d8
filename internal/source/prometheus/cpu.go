package prometheus

import (
	"context"
	"math"
	"slices"
	"time"
)

const (
	// cpuLookback holds two scrapes even if they are two minutes apart.
	cpuLookback = 5 * time.Minute
	// cAdvisor reads a container every 10 to 20 seconds, and a scrape gets the last reading.
	oldestReading = 20 * time.Second
	// spanError follows from that: it is the standard deviation of the difference in age of two readings.
	spanError = 6750 * time.Millisecond
	// shortestSpan is the least time over which readings of unknown age give a useful rate.
	shortestSpan = time.Minute
)

// cpuQueries are shared by the windows of a Read, so that each learns what size is refused.
type cpuQueries struct{ burst, trend *query }

func (r *reading) cpuQuery(function string, over time.Duration) *query {
	return &query{text: func(in selector, _ time.Duration) string {
		return r.once(byContainer, function, in.of(cpuMetric, realContainers), over)
	}}
}

// newCPUQueries avoids rate, which spreads a short job's work over time in which it didn't run.
// irate is the use between two scrapes, as the metrics API has it.
func (r *reading) newCPUQueries() cpuQueries {
	return cpuQueries{burst: r.cpuQuery("irate", cpuLookback), trend: r.cpuQuery("deriv", cpuLookback)}
}

// readCPU fills in a window's cores. Where a scraper replaced cAdvisor's timestamps with its own
// (honorTimestamps: false), two scrapes 15 seconds apart may hold anything from 0 to 35 seconds of
// work, so flat use looks bursty.
func (r *reading) readCPU(ctx context.Context, queries cpuQueries, w *window) error {
	interval, err := r.stampedEvery(ctx, w.part)
	if err != nil {
		return err
	}
	if interval > 0 && interval < shortestSpan {
		queries.burst = r.cpuQuery("deriv", shortestSpan+interval)
	}
	if err := r.run(ctx, queries.burst, w.part, w.into(w.cores)); err != nil || interval == 0 {
		return err
	}
	trends := map[instance][]float32{}
	if err := r.run(ctx, queries.trend, w.part, w.into(trends)); err != nil {
		return err
	}
	for key, row := range trends {
		restoreBursts(row, w.cores[key], max(interval, shortestSpan))
		w.cores[key] = row
	}
	return nil
}

// restoreBursts adds to a trend what is real in the rates over a short span. A rate that no stale
// reading can explain counts in full. The others count by the share of their scatter that is real.
func restoreBursts(trend, bursts []float32, span time.Duration) {
	stale := spanError.Seconds() / span.Seconds()
	// From one step to the next, a trend moves by about a third of stale scatter and two thirds of genuine scatter.
	moves := swing(trend)
	genuine := math.Sqrt(max(0, moves*moves-stale*stale/9)) * 3 / 2
	share := float32(genuine / math.Hypot(genuine, stale))
	for i, burst := range bursts {
		switch {
		case burst == absent:
		case trend[i] > 0 && math.Abs(float64(burst/trend[i]-1)) <= oldestReading.Seconds()/span.Seconds():
			trend[i] += share * (burst - trend[i])
		default:
			trend[i] = burst
		}
	}
}

// swing is the standard deviation of the relative change between steps, taken from the median so that a few jumps don't count.
func swing(row []float32) float64 {
	const deviationsPerMedian = 1.48
	var changes []float64
	for i, next := range row[1:] {
		if row[i] > 0 && next > 0 {
			changes = append(changes, math.Abs(float64(next/row[i]-1)))
		}
	}
	if len(changes) == 0 {
		return 0
	}
	slices.Sort(changes)
	return deviationsPerMedian * changes[len(changes)/2]
}

// stampedEvery returns the scrape interval if samples at the end of the part bear the scraper's
// timestamps, and zero if they bear cAdvisor's.
func (r *reading) stampedEvery(ctx context.Context, p part) (time.Duration, error) {
	raw := &query{instant: true, text: func(in selector, _ time.Duration) string {
		return in.of(cpuMetric, realContainers) + "[" + seconds(2*step) + "]"
	}}
	all, stamped := 0, map[time.Duration]int{}
	err := r.run(ctx, raw, part{p.last(), 1, p.namespaces}, func(s *series) {
		if len(s.Points) >= 3 {
			all++
			stamped[evenSpacing(s.Points)]++
		}
	})
	// The highest of a container's series counts, so one scrape job of several is enough to mislead.
	var shortest time.Duration
	for interval, count := range stamped {
		if interval > 0 && 4*count >= all && (shortest == 0 || interval < shortest) {
			shortest = interval
		}
	}
	return shortest, err
}

// evenSpacing is the time between points if most keep to it like clockwork, as cAdvisor never does. Otherwise it is zero.
func evenSpacing(samples points) time.Duration {
	const slack = 0.1 // seconds
	gaps := map[float64]int{}
	for i, p := range samples[1:] {
		gap := p.seconds - samples[i].seconds
		if whole := math.Round(gap); math.Abs(gap-whole) < slack {
			gaps[whole]++
			if 2*gaps[whole] >= len(samples) {
				return time.Duration(whole) * time.Second
			}
		}
	}
	return 0
}
