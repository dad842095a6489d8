package workload

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// Resize is what the kubelet says of an unfinished resize.
type Resize struct {
	State   ResizeState
	Message string
	Since   time.Time
}

// ResizeState is empty when the kubelet reports no resize.
type ResizeState string

// The states of a resize.
const (
	ResizeInProgress ResizeState = "InProgress"
	ResizeDeferred   ResizeState = corev1.PodReasonDeferred
	ResizeInfeasible ResizeState = corev1.PodReasonInfeasible
	ResizeError      ResizeState = corev1.PodReasonError
)

func resizeOf(pod *corev1.Pod) (resize Resize) {
	for _, c := range pod.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue, c.ObservedGeneration != 0 && c.ObservedGeneration < pod.Generation:
			// A verdict on an earlier spec says nothing of this one.
		case c.Type == corev1.PodResizePending:
			return Resize{ResizeState(c.Reason), c.Message, c.LastTransitionTime.Time}
		case c.Type == corev1.PodResizeInProgress && c.Reason == corev1.PodReasonError:
			resize = Resize{ResizeError, c.Message, c.LastTransitionTime.Time}
		case c.Type == corev1.PodResizeInProgress:
			resize = Resize{ResizeInProgress, c.Message, c.LastTransitionTime.Time}
		}
	}
	return resize
}

// readSize takes the kubelet's word that it is done over the sizes that it shows. Where the runtime
// reports no value, as for a CPU limit under cpuCFSQuota: false, it shows the old one for ever.
func (c *Container) readSize(status *corev1.ContainerStatus, pod *corev1.Pod) {
	c.ReportsSize = status.Resources != nil
	if !c.ReportsSize {
		return
	}
	busy := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return (c.Type == corev1.PodResizePending || c.Type == corev1.PodResizeInProgress) && c.Status == corev1.ConditionTrue
	})
	observed := pod.Status.ObservedGeneration
	if !busy && observed != 0 && observed >= pod.Generation && compute.AmountsOf(status.AllocatedResources) == c.Spec.Request {
		return
	}
	c.Actual = compute.SizeOf(*status.Resources)
	if !busy && observed == 0 {
		c.Actual.Limit[compute.CPU] = c.Spec.Limit[compute.CPU] // before 1.34, the conditions are all there is to go by
	}
	// Under a pod-level limit, a container without one of its own reports the pod's.
	for _, r := range compute.Resources() {
		if c.Spec.Limit[r] == 0 {
			c.Actual.Limit[r] = 0
		}
	}
}

// everResized errs towards true. A new image or a lifted scheduling gate raises the generation too.
func everResized(pod *corev1.Pod) bool {
	return pod.Generation > 1 && (len(pod.ManagedFields) == 0 ||
		slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "resize" }))
}

// Resizing is true while a container runs at another size than its spec asks for.
func (p *Pod) Resizing() bool {
	for i := range p.Containers {
		if c := &p.Containers[i]; c.Role != Init && c.Actual != c.Spec {
			return true
		}
	}
	return false
}
