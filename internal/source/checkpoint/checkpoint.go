// Package checkpoint turns what the Vertical Pod Autoscaler has learned into history.
package checkpoint

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/source"
)

// The layout of upstream's histograms, and the margin in its targets.
const (
	buckets     = 176
	growth      = 1.05
	firstCores  = 0.01
	firstBytes  = 1e7
	targetShare = 1.15
)

// longest is how much time a checkpoint stands for at most. Its weights halve daily, so it knows little of what is older.
const longest = 3 * 24 * time.Hour

// inconclusive is the time that a checkpoint stands for where it can't tell a hot pod from the bursts of many.
// That keeps its memory peak, and gives no confidence.
const inconclusive = 2 * time.Hour

// Read gives the usage in a VPA's checkpoints. The error names the ones passed over.
func Read(checkpoints []vpav1.VerticalPodAutoscalerCheckpoint, vpa *vpav1.VerticalPodAutoscaler, now time.Time) (found source.Usage, skipped error) {
	found.Summaries = map[string]usage.Summary{}
	for i := range checkpoints {
		c := &checkpoints[i]
		if summary, err := Summarise(c, vpa, now); err != nil {
			skipped = errors.Join(skipped, fmt.Errorf("%s: %w", c.Name, err))
		} else {
			found.Summaries[c.Spec.ContainerName] = summary
		}
	}
	return found, skipped
}

// Summarise reads a checkpoint. The VPA's status, if it has the container, is a floor for memory:
// a checkpoint lacks the day's peak, and any OOM kill in it.
func Summarise(checkpoint *vpav1.VerticalPodAutoscalerCheckpoint, vpa *vpav1.VerticalPodAutoscaler, now time.Time) (usage.Summary, error) {
	status := &checkpoint.Status
	if status.Version != "v3" {
		return usage.Summary{}, fmt.Errorf("its version is %q, not v3", status.Version)
	}
	if err := errors.Join(check(status.CPUHistogram), check(status.MemoryHistogram)); err != nil {
		return usage.Summary{}, err
	}
	summary := usage.Summary{
		To:          status.LastSampleStart.Time,
		MedianCores: percentile(status.CPUHistogram, firstCores, 0.5),
		P90Cores:    percentile(status.CPUHistogram, firstCores, 0.9),
		PeakBytes:   int64(percentile(status.MemoryHistogram, firstBytes, 1)),
	}
	if recommendation := vpa.Status.Recommendation; recommendation != nil {
		for _, c := range recommendation.ContainerRecommendations {
			if c.ContainerName == checkpoint.Spec.ContainerName {
				target := compute.AmountsOf(c.Target)[compute.Memory]
				if uncapped := compute.AmountsOf(c.UncappedTarget)[compute.Memory]; uncapped != 0 {
					target = uncapped
				}
				summary.PeakBytes = max(summary.PeakBytes, compute.Scale(target, 1/targetShare))
			}
		}
	}
	if summary.P90Cores == 0 || summary.PeakBytes == 0 {
		return usage.Summary{}, errors.New("it lacks CPU or memory data")
	}
	if summary.To.After(now) {
		summary.To = now
	}
	// Upstream takes a sample a minute, so fewer samples mean gaps.
	sampled := time.Duration(min(status.TotalSamplesCount, int(longest/time.Minute))) * time.Minute
	if mayHideAHotPod(status, summary.P90Cores) {
		sampled = min(sampled, inconclusive)
	}
	summary.From = summary.To.Add(-min(summary.To.Sub(status.FirstSampleStart.Time), sampled))
	return summary, nil
}

// mayHideAHotPod is true where as many samples as half of one pod's are far above the P90 of all pods.
func mayHideAHotPod(status *vpav1.VerticalPodAutoscalerCheckpointStatus, p90 float64) bool {
	pods := max(float64(status.TotalSamplesCount)/max(status.LastSampleStart.Sub(status.FirstSampleStart.Time).Minutes(), 1), 1)
	return percentile(status.CPUHistogram, firstCores, 1-0.5/pods) > usage.HotFactor*p90
}

func check(histogram vpav1.HistogramCheckpoint) error {
	if histogram.TotalWeight < 0 {
		return errors.New("a histogram's weight is negative")
	}
	for bucket := range histogram.BucketWeights {
		if bucket < 0 || bucket >= buckets {
			return fmt.Errorf("a histogram has no bucket %d", bucket)
		}
	}
	return nil
}

// percentile is the upper edge of the bucket at which the share is reached, or zero for an empty histogram.
func percentile(histogram vpav1.HistogramCheckpoint, first, share float64) float64 {
	var total, below float64
	for _, weight := range histogram.BucketWeights {
		total += float64(weight)
	}
	for _, bucket := range slices.Sorted(maps.Keys(histogram.BucketWeights)) {
		below += float64(histogram.BucketWeights[bucket])
		if below > 0 && below >= share*total {
			return first * (math.Pow(growth, float64(bucket+1)) - 1) / (growth - 1)
		}
	}
	return 0
}
