package sizing

import (
	"fmt"
	"math"
)

// advise speaks up where the bounds, not the request, are the waste or the risk.
func (j *joint) advise(present float64) string {
	var hours, atMax, aboveMin float64
	for _, h := range j.demand.hours {
		hours += h.weight
		if h.replicas > 0.98*float64(j.scaler.MaxReplicas) {
			atMax += h.weight
		}
		if h.replicas > 1.02*float64(j.scaler.MinReplicas) {
			aboveMin += h.weight
		}
	}
	needed := int(math.Ceil(peakHeadroom * j.demand.peak() / max(j.target*present-j.demand.idle, j.target*present*(1-idleShare), 1)))
	switch {
	case j.scaler.MinReplicas == j.scaler.MaxReplicas:
		return ""
	case atMax > 0.01*hours && needed > j.scaler.MaxReplicas:
		// In fives, so that the advice doesn't change with every new peak.
		return fmt.Sprintf("it runs at maxReplicas: at this request, peak demand needs maxReplicas: %d", (needed+4)/5*5)
	case aboveMin == 0 && j.scaler.MinReplicas > 2:
		return fmt.Sprintf("it never leaves minReplicas: unless %d pods are there for availability, minReplicas: 2 would cost less", j.scaler.MinReplicas)
	default:
		return ""
	}
}
