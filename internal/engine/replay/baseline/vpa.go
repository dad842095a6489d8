// Package baseline sizes containers as other tools do, for replay to compare with.
package baseline

import (
	"math"
	"time"

	"github.com/snug-k8s/snug/internal/engine/replay"

	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/logic"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

// The updater replaces a pod within the bounds only once it is this old and this far off.
const (
	vpaPodLifetime = 12 * time.Hour
	vpaMinChange   = 0.10
)

// NewVPA is the Vertical Pod Autoscaler's own recommender code at its defaults, applied by its
// updater's rule. Its floors are lowered to snug's, so that they don't count against it.
func NewVPA() replay.Strategy {
	return &vpa{
		aggregate: model.NewAggregateContainerState(),
		pods:      map[string]*model.ContainerState{},
		recommender: logic.CreatePodResourceRecommender(logic.RecommendationConfig{
			SafetyMarginFraction: 0.15, PodMinCPUMillicores: 10, PodMinMemoryMb: 32,
			LowerBoundCPUPercentile: 0.5, TargetCPUPercentile: 0.9, UpperBoundCPUPercentile: 0.95,
			LowerBoundMemoryPercentile: 0.5, TargetMemoryPercentile: 0.9, UpperBoundMemoryPercentile: 0.95,
			ConfidenceIntervalCPU: 24 * time.Hour, ConfidenceIntervalMemory: 24 * time.Hour,
		}),
	}
}

type vpa struct {
	recommender logic.PodResourceRecommender
	aggregate   *model.AggregateContainerState
	pods        map[string]*model.ContainerState
	inForce     compute.Amounts
	since       time.Time
}

func (v *vpa) Next(round usage.Round) compute.Amounts {
	for _, sample := range round.Samples {
		v.feed(sample, round)
	}
	const container = "container"
	got := v.recommender.GetRecommendedPodResources(model.ContainerNameToAggregateStateMap{container: v.aggregate})[container]
	lower, target, upper := amountsOf(got.LowerBound), amountsOf(got.Target), amountsOf(got.UpperBound)

	outside, change := false, 0.0
	for _, r := range compute.Resources() {
		outside = outside || v.inForce[r] < lower[r] || v.inForce[r] > upper[r]
		change += math.Abs(float64(v.inForce[r]-target[r])) / float64(max(v.inForce[r], 1))
	}
	if v.since.IsZero() || outside || round.Time.Sub(v.since) >= vpaPodLifetime && change >= vpaMinChange {
		v.inForce, v.since = target, round.Time
	}
	return v.inForce
}

// feed repeats a sample for each minute that it stands for, since VPA's confidence counts samples.
func (v *vpa) feed(sample usage.Sample, round usage.Round) {
	pod := v.pods[sample.Pod]
	if pod == nil {
		pod = model.NewContainerState(nil, v.aggregate)
		v.pods[sample.Pod] = pod
	}
	minutes := max(min(round.Span, time.Hour).Round(time.Minute)/time.Minute, 1)
	for ago := minutes - 1; ago >= 0; ago-- {
		at := round.Time.Add(-ago * time.Minute)
		pod.AddSample(&model.ContainerUsageSample{MeasureStart: at, Resource: model.ResourceCPU, Usage: model.CPUAmountFromCores(sample.Cores)})
		pod.AddSample(&model.ContainerUsageSample{MeasureStart: at, Resource: model.ResourceMemory, Usage: model.ResourceAmount(sample.Bytes)})
	}
}

func amountsOf(resources model.Resources) compute.Amounts {
	return compute.Amounts{int64(resources[model.ResourceCPU]), int64(resources[model.ResourceMemory])}
}
