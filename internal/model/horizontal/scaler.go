package horizontal

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// Scaler is what sizing needs to know of an HPA. A nil Scaler is no HPA.
type Scaler struct {
	MinReplicas, MaxReplicas int
	// Metrics holds only those that depend on a request.
	Metrics []Utilization
	// Moving is true while the HPA wants other replicas than it has.
	Moving    bool
	LastScale time.Time
}

// Utilization is a metric of use over request.
type Utilization struct {
	Resource compute.Resource
	// Container is empty for the whole pod.
	Container string
	// Target and Current are shares of the request. Current is zero if unknown.
	Target, Current float64
	// PodRequest is the pod-level request that the HPA divides by, if it has one. The containers' then play no part.
	PodRequest int64
}

// ScalerOf reads an HPA.
func ScalerOf(spec *autoscalingv2.HorizontalPodAutoscalerSpec, status *autoscalingv2.HorizontalPodAutoscalerStatus) *Scaler {
	s := &Scaler{
		// A workload at zero replicas has no demand to size for.
		MinReplicas: max(int(ptr.Deref(spec.MinReplicas, 1)), 1), MaxReplicas: int(spec.MaxReplicas),
		Moving: status.DesiredReplicas != 0 && status.DesiredReplicas != status.CurrentReplicas,
	}
	if status.LastScaleTime != nil {
		s.LastScale = status.LastScaleTime.Time
	}
	for _, metric := range spec.Metrics {
		if m := metric.Resource; m != nil {
			s.addMetric(m.Name, "", m.Target.AverageUtilization)
		}
		if m := metric.ContainerResource; m != nil {
			s.addMetric(m.Name, m.Container, m.Target.AverageUtilization)
		}
	}
	for _, metric := range status.CurrentMetrics {
		if m := metric.Resource; m != nil {
			s.setCurrent(m.Name, "", m.Current.AverageUtilization)
		}
		if m := metric.ContainerResource; m != nil {
			s.setCurrent(m.Name, m.Container, m.Current.AverageUtilization)
		}
	}
	return s
}

func (s *Scaler) addMetric(name corev1.ResourceName, container string, percent *int32) {
	for _, r := range compute.Resources() {
		if r.Name() == name && ptr.Deref(percent, 0) > 0 {
			s.Metrics = append(s.Metrics, Utilization{Resource: r, Container: container, Target: float64(*percent) / 100})
		}
	}
}

func (s *Scaler) setCurrent(name corev1.ResourceName, container string, percent *int32) {
	for i, m := range s.Metrics {
		if m.Resource.Name() == name && m.Container == container && percent != nil {
			s.Metrics[i].Current = max(float64(*percent), 1) / 100
		}
	}
}

// Over returns the Scaler for pods with these requests of their own, under spec.resources.
func (s *Scaler) Over(podLevel compute.Amounts) *Scaler {
	if s == nil || podLevel == (compute.Amounts{}) {
		return s
	}
	over := *s
	over.Metrics = slices.Clone(s.Metrics)
	for i := range over.Metrics {
		if m := &over.Metrics[i]; m.Container == "" {
			m.PodRequest = podLevel[m.Resource]
		}
	}
	return &over
}

// Watching returns the metric with the lowest target that a container's request counts in.
func (s *Scaler) Watching(r compute.Resource, container string) (lowest Utilization, watched bool) {
	if s == nil {
		return lowest, false
	}
	for _, m := range s.Metrics {
		if m.Resource == r && m.PodRequest == 0 && (m.Container == "" || m.Container == container) && (!watched || m.Target < lowest.Target) {
			lowest, watched = m, true
		}
	}
	return lowest, watched
}

// CPUMetrics lists those on single containers first, then those on the pod.
func (s *Scaler) CPUMetrics() []Utilization {
	if s == nil {
		return nil
	}
	metrics := slices.DeleteFunc(slices.Clone(s.Metrics), func(m Utilization) bool { return m.Resource != compute.CPU })
	slices.SortStableFunc(metrics, func(a, b Utilization) int { return len(b.Container) - len(a.Container) })
	return metrics
}

// absorbs is the most by which one step may change the replicas that an HPA wants.
const absorbs = 1.25

// StepRange gives the factors between which one step may move a request, so that the HPA doesn't
// jump. Far under its target it sits at minReplicas, and far over at maxReplicas: there a step can be larger.
func (m Utilization) StepRange() (down, up float64) {
	pressure := 1.0
	if m.Current != 0 {
		pressure = m.Current / m.Target
	}
	return min(pressure, 1) / absorbs, max(pressure, absorbs)
}
