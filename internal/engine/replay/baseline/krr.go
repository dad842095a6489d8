package baseline

import (
	"math"
	"slices"
	"time"

	"github.com/snug-k8s/snug/internal/engine/replay"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// The defaults of KRR's simple strategy.
const (
	krrWindow       = 14 * 24 * time.Hour
	krrPercentile   = 0.95
	krrMemoryFactor = 1.15
	krrLeastCPU     = 10
	krrLeastMemory  = 100 * compute.MiB
)

// NewKRR is the formula of KRR's simple strategy, applied once a day: the highest of the pods'
// P95s for CPU, and the peak plus 15% for memory.
func NewKRR() replay.Strategy { return &krr{pods: map[string][]reading{}} }

type krr struct {
	pods    map[string][]reading
	inForce compute.Amounts
	due     time.Time
}

type reading struct {
	unix  int64
	cores float64
	bytes int64
}

func (k *krr) Next(round usage.Round) compute.Amounts {
	for _, s := range round.Samples {
		k.pods[s.Pod] = append(k.pods[s.Pod], reading{round.Time.Unix(), s.Cores, s.Bytes})
	}
	if round.Time.Before(k.due) {
		return k.inForce
	}
	k.due = round.Time.Add(24 * time.Hour)

	oldest := round.Time.Add(-krrWindow).Unix()
	var busiest float64
	var peak int64
	for pod, readings := range k.pods {
		readings = slices.DeleteFunc(readings, func(r reading) bool { return r.unix <= oldest })
		k.pods[pod] = readings
		if len(readings) == 0 {
			delete(k.pods, pod)
			continue
		}
		cores := make([]float64, len(readings))
		for i, r := range readings {
			cores[i], peak = r.cores, max(peak, r.bytes)
		}
		busiest = max(busiest, quantile(cores, krrPercentile))
	}
	k.inForce = compute.Amounts{
		max(int64(math.Ceil(busiest*compute.Core)), krrLeastCPU),
		max(int64(math.Ceil(float64(peak)*krrMemoryFactor/compute.MiB))*compute.MiB, krrLeastMemory),
	}
	return k.inForce
}

// quantile interpolates between ranks, as Prometheus does. It sorts values.
func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	rank, share := math.Modf(q * float64(len(values)-1))
	below := values[int(rank)]
	return below + share*(values[min(int(rank)+1, len(values)-1)]-below)
}
