package sizing

import (
	"math"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// busyShare is the share of hourly medians and P90s that count as busier than "busy".
const busyShare = 0.05

// cpuVotes is the seconds that speak for each level of CPU.
type cpuVotes struct {
	seconds [usage.Levels]int32
	total   int32
	highest usage.Level
}

func (v *cpuVotes) add(level usage.Level, covered time.Duration) {
	seconds := int32(covered / time.Second)
	v.seconds[level] += seconds
	v.total, v.highest = v.total+seconds, max(v.highest, level)
}

// busy is the millicores that only busyShare of the votes are above.
func (v *cpuVotes) busy() int64 {
	busy := v.highest
	for above := int32(busyShare * float64(v.total)); busy > 0; busy-- {
		above -= v.seconds[busy]
		if above < 0 {
			break
		}
	}
	return int64(math.Round(busy.Cores() * compute.Core))
}

// hotUse is the CPU of a pod that uses far more than the rest, or zero where there seldom is one.
func hotUse(history *usage.History) int64 {
	var votes cpuVotes
	var covered time.Duration
	for _, hour := range history.Hours() {
		if !hour.Hot {
			hour.CPUP90 = 0
		}
		votes.add(hour.CPUP90, hour.Covered)
		covered += hour.Covered
		if covered >= cpuWindow {
			break
		}
	}
	return votes.busy()
}
