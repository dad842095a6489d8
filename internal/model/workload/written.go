package workload

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// Written is what a container's amounts hide of its quantities, by resource.
type Written struct {
	// ZeroRequest and ZeroLimit are an explicit "0", which takes no default.
	ZeroRequest, ZeroLimit [2]bool
	// PinnedAtZero is true under a limit of "0", the container's or the pod's. The node enforces
	// none, yet the API server refuses any request above it.
	PinnedAtZero [2]bool
	// RoundedLimit is a limit just under its amount, as 1.1Gi is no whole number of bytes.
	RoundedLimit [2]bool
}

func writtenOf(spec *corev1.Container, pod *corev1.Pod) (w Written) {
	podLevel := cmp.Or(pod.Spec.Resources, &corev1.ResourceRequirements{})
	for _, r := range compute.Resources() {
		isZero := func(list corev1.ResourceList) bool {
			q, set := list[r.Name()]
			return set && q.IsZero()
		}
		limit := spec.Resources.Limits[r.Name()]
		w.ZeroRequest[r], w.ZeroLimit[r] = isZero(spec.Resources.Requests), isZero(spec.Resources.Limits)
		w.PinnedAtZero[r] = w.ZeroLimit[r] || isZero(podLevel.Limits) || isZero(podLevel.Requests)
		w.RoundedLimit[r] = limit.Cmp(r.Quantity(r.Amount(limit))) < 0
	}
	return w
}

// ValidResources reports whether the API server would take a pod's CPU and memory, compared as they are written.
func ValidResources(pod *corev1.Pod) bool {
	podLevel := cmp.Or(pod.Spec.Resources, &corev1.ResourceRequirements{})
	together := podresource.AggregateContainerRequests(pod, podresource.PodResourcesOptions{})
	valid := within(together, podLevel.Requests) && within(together, podLevel.Limits)
	for _, containers := range [...][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			own := &containers[i].Resources
			valid = valid && within(own.Requests, own.Limits) && within(own.Limits, podLevel.Limits)
		}
	}
	return valid
}

func within(amounts, bounds corev1.ResourceList) bool {
	for _, r := range compute.Resources() {
		if bound, set := bounds[r.Name()]; set && amounts.Name(r.Name(), resource.DecimalSI).Cmp(bound) > 0 {
			return false
		}
	}
	return true
}
