package cases

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/policy"
)

// spellings are quantities that the API server takes, in rising order.
func spellings(r compute.Resource) []string {
	if r == compute.CPU {
		return []string{"0", "100u", "0.0015", "5e-2", "0.5", "1", "1500m", "2e0", "1Ki"}
	}
	return []string{"0", "512m", "1024m", "1e8", "0.1Gi", "129M", "1.1Gi", "1.7Gi", "3e9", "7Ei"}
}

// DrawOdd makes a Case from quantities as people write them. The API server refuses some of its pods as they are.
func DrawOdd(t *rapid.T) Case {
	d := drawer{t}
	c := Case{
		Pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod"}}, LimitRange: corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "rules"}},
		Policy: policy.Policy{Mode: snugv1.ModeInPlace, Containers: map[string]policy.Rules{}}, Targets: plan.Targets{},
	}
	for i := range rapid.IntRange(1, 2).Draw(t, "containers") {
		container := corev1.Container{Name: fmt.Sprint("c", i), Image: "image", Resources: d.oddResources()}
		c.Pod.Spec.Containers = append(c.Pod.Spec.Containers, container)
		c.Policy.Containers[container.Name], c.Targets[container.Name] = d.rules(), d.target()
	}
	first := c.Pod.Spec.Containers[0].Resources
	switch rapid.SampledFrom([]string{"", "", "pod-level", "max", "min", "default"}).Draw(t, "bound") {
	case "pod-level":
		c.Pod.Spec.Resources = first.DeepCopy()
	case "max":
		c.LimitRange.Spec.Limits = []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: first.Limits}}
	case "min":
		c.LimitRange.Spec.Limits = []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Min: first.Requests}}
	case "default":
		c.LimitRange.Spec.Limits = []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Default: d.oddResources().Limits}}
	}
	return c
}

func (d drawer) oddResources() corev1.ResourceRequirements {
	resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, r := range compute.Resources() {
		all := spellings(r)
		// The largest fits on no node, so it is only a limit.
		request := rapid.IntRange(0, len(all)-2).Draw(d.t, "request")
		if !d.oneIn(6) {
			resources.Requests[r.Name()] = resource.MustParse(all[request])
		}
		if !d.oneIn(6) {
			resources.Limits[r.Name()] = resource.MustParse(all[rapid.IntRange(request, len(all)-1).Draw(d.t, "limit")])
		}
	}
	return resources
}

// Patched copies a pod with its containers at other sizes. As snug does, it rewrites only the values that change.
func Patched(pod *corev1.Pod, sizes []compute.Size) *corev1.Pod {
	pod = pod.DeepCopy()
	change := func(list *corev1.ResourceList, to compute.Amounts) {
		for _, r := range compute.Resources() {
			if to[r] == compute.AmountsOf(*list)[r] {
				continue
			}
			if *list == nil {
				*list = corev1.ResourceList{}
			}
			(*list)[r.Name()] = r.Quantity(to[r])
			if to[r] == 0 {
				delete(*list, r.Name())
			}
		}
	}
	for i, container := range Containers(pod) {
		change(&container.Resources.Requests, sizes[i].Request)
		change(&container.Resources.Limits, sizes[i].Limit)
	}
	return pod
}
