package sizing

import (
	"math"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// LimitHeadroom is the least by which Recommendation.MemoryLimit clears a peak.
const LimitHeadroom = 1.10

// Headroom is the share that a request adds to use. It falls with the square root of the use:
// running short hurts a small container as much as a large one, and costs far less to prevent.
func Headroom(r compute.Resource, use int64) float64 {
	getsATenth := compute.Amounts{compute.CPU: 1500, compute.Memory: 4 * compute.GiB}
	return min(max(0.10*math.Sqrt(float64(getsATenth[r])/float64(use)), 0.05), 0.15)
}

// band is a dead band, in multiples of observed use. A request stays while it is between low and
// high, and otherwise moves to target.
type band struct{ low, target, high float64 }

// bandKeeping lets a request stay until only the kept share of its headroom is left, or it is 11% over the target.
func bandKeeping(kept, headroom float64) band {
	return band{low: 1 + kept*headroom, target: 1 + headroom, high: 1.11 * (1 + headroom)}
}

func followBand(need int64) band { return bandKeeping(0, Headroom(compute.CPU, need)) }
func cpuBand(busy int64) band    { return bandKeeping(0.25, Headroom(compute.CPU, busy)) }
func memoryBand(peak int64) band { return bandKeeping(0.5, Headroom(compute.Memory, peak)) }
func limitBand() band            { return band{low: LimitHeadroom, target: 1.20, high: 1.40} }

// youngFor is how long noise alone moves what a history shows by more than those bands allow.
const youngFor = 3 * time.Hour

// young widens a band, so that a recommendation from a few samples isn't rewritten with each new one.
func (b band) young(r compute.Resource) band {
	if r == compute.Memory {
		return band{low: 1, target: b.target, high: b.high}
	}
	return band{low: 0.88, target: b.target, high: 1.25 * b.target}
}

// settle returns previous if it is within the band and no less than least, else the band's target.
func (b band) settle(r compute.Resource, previous, observed, least int64) int64 {
	low := max(compute.Scale(observed, b.low), least)
	target := r.RoundUp(max(compute.Scale(observed, b.target), least))
	if previous >= low && previous <= compute.Scale(target, b.high/b.target) {
		return previous
	}
	return target
}
