package scan

import (
	"fmt"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// MeanCores is the mean CPU use of an hour's pods. An hour from a VPA's checkpoint has only a median.
func MeanCores(hour usage.Hour) float64 {
	if hour.Replicas == 0 {
		return hour.CPUMedian.Cores()
	}
	return hour.TotalCPUMean.Cores() / hour.Replicas.Pods()
}

// meanPods averages over the sampled time, or for a job over the time between its runs as well.
func meanPods(history *usage.History, periodic bool) float64 {
	var podHours, hours float64
	for age, hour := range history.Hours() {
		if hour.Replicas != 0 {
			podHours += hour.Replicas.Pods() * hour.Covered.Hours()
			hours += hour.Covered.Hours()
			if periodic {
				hours = float64(age + 1)
			}
		}
	}
	return podHours / max(hours, 1e-9)
}

func hotHours(history *usage.History) (hot, hours int) {
	for _, hour := range history.Hours() {
		hours++
		if hour.Hot {
			hot++
		}
	}
	return hot, hours
}

// hindsight says how a size would have fared over the hourly history. Of memory, a history has only peaks.
func (c *Container) hindsight(r compute.Resource, size compute.Size) string {
	var hours, overRequest, overLimit int
	var used, podHours float64
	for _, hour := range c.History.Hours() {
		typical, high, peak := MeanCores(hour)*compute.Core, hour.CPUP90.Cores()*compute.Core, hour.CPUPeak.Cores()*compute.Core
		if r == compute.Memory {
			typical = float64(hour.MemoryPeak.Bytes())
			high, peak = typical, typical
		}
		weight := max(hour.Replicas.Pods(), 1) * hour.Covered.Hours()
		used, podHours = used+weight*typical, podHours+weight
		hours++
		if high > float64(size.Request[r]) {
			overRequest++
		}
		if peak > float64(size.Ceiling(r)) {
			overLimit++
		}
	}
	share := [...]string{compute.CPU: "%.0f%% of the request used", compute.Memory: "%.0f%% of the request used at an hour's peak"}[r]
	text := fmt.Sprintf(share+"; above it in %d of %d hours", 100*used/podHours/float64(size.Request[r]), overRequest, hours)
	if size.Limit[r] != 0 {
		text += fmt.Sprintf(", and above the limit in %d", overLimit)
	}
	return text
}
