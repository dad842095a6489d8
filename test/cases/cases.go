// Package cases draws random pods, policies and namespace rules, for the tests of plan.Fitting.
package cases

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"
	"pgregory.net/rapid"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/policy"
)

// Case is a pod that its namespace admits, and targets that it may well not.
type Case struct {
	Pod        *corev1.Pod
	LimitRange corev1.LimitRange
	// Quota has room for the pod at least.
	Quota   corev1.ResourceQuota
	Policy  policy.Policy
	Targets plan.Targets
}

// Draw makes a Case.
func Draw(t *rapid.T) Case {
	d := drawer{t}
	c := Case{Pod: d.pod(), Policy: policy.Policy{Mode: snugv1.ModeInPlace, Containers: map[string]policy.Rules{}}, Targets: plan.Targets{}}
	var sizes []compute.Size
	for _, container := range Containers(c.Pod) {
		sizes = append(sizes, compute.SizeOf(container.Resources))
		c.Policy.Containers[container.Name], c.Targets[container.Name] = d.rules(), d.target()
	}
	total := Total(c.Pod)
	c.LimitRange = corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "rules"}}
	c.LimitRange.Spec.Limits = []corev1.LimitRangeItem{d.item(corev1.LimitTypeContainer, sizes), d.item(corev1.LimitTypePod, []compute.Size{total})}
	c.Quota = d.quota(total, sizes)
	return c
}

// Containers lists a pod's containers in the order of workload.Pod.
func Containers(pod *corev1.Pod) (all []*corev1.Container) {
	for i := range pod.Spec.InitContainers {
		all = append(all, &pod.Spec.InitContainers[i])
	}
	for i := range pod.Spec.Containers {
		all = append(all, &pod.Spec.Containers[i])
	}
	return all
}

// Resized copies a pod with its containers at other sizes.
func Resized(pod *corev1.Pod, sizes []compute.Size) *corev1.Pod {
	pod = pod.DeepCopy()
	for i, container := range Containers(pod) {
		if sizes[i] != compute.SizeOf(container.Resources) {
			container.Resources = sizes[i].Requirements()
		}
	}
	return pod
}

// Total is a pod's size by Kubernetes' own arithmetic.
func Total(pod *corev1.Pod) compute.Size {
	return compute.SizeOf(corev1.ResourceRequirements{
		Requests: podresource.PodRequests(pod, podresource.PodResourcesOptions{}),
		Limits:   podresource.PodLimits(pod, podresource.PodResourcesOptions{}),
	})
}

type drawer struct{ t *rapid.T }

// oneIn shrinks towards false.
func (d drawer) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(d.t, "chance") == n }

func (d drawer) amount(r compute.Resource) int64 {
	amount := rapid.Int64Range(10, 4000).Draw(d.t, r.String())
	if r == compute.Memory {
		return amount * compute.MiB
	}
	return amount
}

func (d drawer) atLeast(amount int64) int64 {
	return compute.Scale(amount, rapid.SampledFrom([]float64{1, 1.1, 1.5, 2, 5}).Draw(d.t, "slack"))
}

func (d drawer) pod() *corev1.Pod {
	shape := rapid.SampledFrom([]string{"mixed", "limited", "limited", "guaranteed"}).Draw(d.t, "shape")
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod"}}
	for i := range rapid.IntRange(1, 4).Draw(d.t, "containers") {
		var size compute.Size
		for _, r := range compute.Resources() {
			switch request := d.amount(r); {
			case shape == "guaranteed":
				size.Request[r], size.Limit[r] = request, request
			case shape == "limited" || d.oneIn(3):
				size.Request[r], size.Limit[r] = request, d.atLeast(request)
			case d.oneIn(2):
				size.Request[r] = request
			}
		}
		container := corev1.Container{Name: fmt.Sprint("c", i), Image: "image", Resources: size.Requirements()}
		if d.oneIn(6) {
			container.Args = []string{fmt.Sprint("-Xmx", d.amount(compute.Memory))}
		}
		if i == 0 || d.oneIn(2) {
			pod.Spec.Containers = append(pod.Spec.Containers, container)
			continue
		}
		if d.oneIn(2) {
			container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, container)
	}
	if total := Total(pod); shape != "mixed" && d.oneIn(6) {
		ceiling := compute.Amounts{d.atLeast(total.Limit[compute.CPU]), d.atLeast(total.Limit[compute.Memory])}
		pod.Spec.Resources = new(compute.Size{Request: total.Limit, Limit: ceiling}.Requirements())
	}
	return pod
}

func (d drawer) rules() (rules policy.Rules) {
	for _, r := range compute.Resources() {
		rule := &rules.Resource[r]
		rule.Ignore = d.oneIn(10)
		rule.Limit = rapid.SampledFrom([]snugv1.LimitPolicy{"", "", snugv1.LimitKeep, snugv1.LimitProportional, snugv1.LimitEqualToRequest}).Draw(d.t, "limit")
		if d.oneIn(3) {
			rule.Max = d.amount(r)
		}
	}
	return rules
}

func (d drawer) target() (target plan.Target) {
	confident := !d.oneIn(4)
	for _, r := range compute.Resources() {
		target.AtLeast[r] = d.amount(r)
		if confident {
			target.AtMost[r] = d.atLeast(target.AtLeast[r])
		}
	}
	target.MemoryLimit = compute.Memory.RoundUp(d.atLeast(target.AtLeast[compute.Memory]))
	return target
}

// item draws rules that all of the sizes keep.
func (d drawer) item(kind corev1.LimitType, sizes []compute.Size) corev1.LimitRangeItem {
	var least, most compute.Amounts
	item := corev1.LimitRangeItem{Type: kind, MaxLimitRequestRatio: corev1.ResourceList{}}
	for _, r := range compute.Resources() {
		lowest, highest, ratio := int64(compute.Unbounded), int64(0), 1.0
		for _, size := range sizes {
			lowest, highest = min(lowest, size.Request[r], size.Ceiling(r)), max(highest, size.Ceiling(r), size.Request[r])
			ratio = max(ratio, float64(size.Limit[r])/float64(max(size.Request[r], 1)))
		}
		if d.oneIn(3) {
			least[r] = lowest / rapid.Int64Range(1, 4).Draw(d.t, "share")
		}
		if highest < compute.Unbounded && d.oneIn(3) {
			most[r] = d.atLeast(highest)
		}
		// The server refuses a ratio that min and max make pointless.
		allowed := d.atLeast(int64(ratio*1000) + 1)
		if highest < compute.Unbounded && lowest > 0 && (least[r] == 0 || most[r] == 0) && d.oneIn(3) {
			item.MaxLimitRequestRatio[r.Name()] = *resource.NewMilliQuantity(allowed, resource.DecimalSI)
		}
	}
	item.Min, item.Max = least.List(), most.List()
	return item
}

func (d drawer) quota(total compute.Size, sizes []compute.Size) corev1.ResourceQuota {
	hard := corev1.ResourceList{}
	for _, r := range compute.Resources() {
		requested, limited := true, true
		for _, size := range sizes {
			requested, limited = requested && size.Request[r] != 0, limited && size.Limit[r] != 0
		}
		if requested && d.oneIn(3) {
			hard["requests."+r.Name()] = r.Quantity(d.atLeast(total.Request[r]))
		}
		if limited && d.oneIn(3) {
			hard["limits."+r.Name()] = r.Quantity(d.atLeast(total.Limit[r]))
		}
	}
	return corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "rules"}, Spec: corev1.ResourceQuotaSpec{Hard: hard}}
}
