package status

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/sizing"
	"github.com/snug-k8s/snug/internal/model/compute"
)

// Recommended is a VPA's recommendation without its maps of quantities, which take thirty times the memory.
type Recommended []RecommendedContainer

// RecommendedContainer is one container's part of it.
type RecommendedContainer struct {
	Name                           string
	Target, Lower, Upper, Uncapped compute.Amounts
}

// RecommendedOf reads a VPA's recommendation, which may be nil.
func RecommendedOf(resources *vpav1.RecommendedPodResources) (all Recommended) {
	if resources == nil {
		return nil
	}
	for _, c := range resources.ContainerRecommendations {
		all = append(all, RecommendedContainer{
			c.ContainerName, compute.AmountsOf(c.Target), compute.AmountsOf(c.LowerBound), compute.AmountsOf(c.UpperBound), compute.AmountsOf(c.UncappedTarget),
		})
	}
	return all
}

func (all Recommended) resources() *vpav1.RecommendedPodResources {
	if len(all) == 0 {
		return nil
	}
	resources := &vpav1.RecommendedPodResources{}
	for _, c := range all {
		// The schema requires a target, and upstream's is empty for a container with no controlled resources.
		target := corev1.ResourceList{}
		maps.Copy(target, c.Target.List())
		resources.ContainerRecommendations = append(resources.ContainerRecommendations, vpav1.RecommendedContainerResources{
			ContainerName: c.Name, Target: target, LowerBound: c.Lower.List(), UpperBound: c.Upper.List(), UncappedTarget: c.Uncapped.List(),
		})
	}
	return resources
}

// Band is the range around a target in which a request is good enough to leave. It never reaches under the use behind the target.
func Band(target compute.Amounts) (lower, upper compute.Amounts) {
	for _, r := range compute.Resources() {
		least := max(0.9, 1/(1+sizing.Headroom(r, target[r])))
		lower[r], upper[r] = min(r.RoundUp(compute.Scale(target[r], least)), target[r]), r.RoundUp(compute.Scale(target[r], 1.15))
	}
	return lower, upper
}

// recommended has room for one size per container, so of several workloads the largest shows.
func (f *Findings) recommended() (all Recommended) {
	for _, w := range f.Workloads {
		for _, goal := range w.Goals {
			if goal.Size.Request == (compute.Amounts{}) {
				continue
			}
			name := goal.Container.Name
			i, known := slices.BinarySearchFunc(all, name, func(c RecommendedContainer, name string) int { return cmp.Compare(c.Name, name) })
			if !known {
				all = slices.Insert(all, i, RecommendedContainer{Name: name})
			}
			f.raise(&all[i], &goal)
		}
	}
	return all
}

func (f *Findings) raise(c *RecommendedContainer, goal *plan.Goal) {
	for r, request := range goal.Size.Request {
		if request == 0 {
			continue
		}
		c.Uncapped[r] = max(c.Uncapped[r], cmp.Or(goal.Recommendation.Request[r], request))
		// Upstream applies any target at once, so one in doubt must not be a shrink.
		if f.AppliedByUpstream && !goal.Recommendation.Confident() {
			request = max(request, goal.Current[r])
		}
		c.Target[r] = max(c.Target[r], request)
	}
	c.Lower, c.Upper = Band(c.Target)
	for r, rule := range f.Binding.Policy.For(c.Name).Resource {
		if c.Target[r] != 0 {
			c.Lower[r], c.Upper[r] = min(rule.Bound(c.Lower[r]), c.Target[r]), max(rule.Bound(c.Upper[r]), c.Target[r])
		}
	}
}
