package sandbox

import (
	"math"
	"sort"
	"time"

	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/source/usagefile"
)

// Load is what a container wants at one moment.
type Load struct {
	Millicores, Bytes int64
	// UnreadyBelow is the CPU request under which its readiness probe fails.
	UnreadyBelow int64
}

// Curve is a container's load over time.
type Curve func(time.Time) Load

// Flat is a load that never changes.
func Flat(millicores, mebibytes int64) Curve {
	return func(time.Time) Load { return Load{Millicores: millicores, Bytes: mebibytes * compute.MiB} }
}

// Daily reaches its peaks at noon UTC. At midnight CPU is at a third, and memory at nine tenths.
func Daily(peakMillicores, peakMebibytes int64) Curve {
	return func(at time.Time) Load {
		daylight := (1 - math.Cos(2*math.Pi*float64(at.Unix()%86400)/86400)) / 2
		return Load{
			Millicores: compute.Scale(peakMillicores, (1+2*daylight)/3),
			Bytes:      compute.Scale(peakMebibytes*compute.MiB, 0.9+0.1*daylight),
		}
	}
}

// Replayed plays a series of a usage file from start on, speed times as fast, and stays at its last sample.
func Replayed(series *usagefile.Series, start time.Time, speed float64) Curve {
	var times []time.Time
	var loads []Load
	for round := range series.Rounds() {
		sample := round.Samples[0]
		times, loads = append(times, round.Time), append(loads, Load{Millicores: int64(sample.Cores * compute.Core), Bytes: sample.Bytes})
	}
	return func(at time.Time) Load {
		position := times[0].Add(time.Duration(float64(at.Sub(start)) * speed))
		return loads[max(sort.Search(len(times), func(i int) bool { return times[i].After(position) })-1, 0)]
	}
}
