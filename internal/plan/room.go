package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/workload"
)

// Room is what the namespace and the cluster allow a pod. The zero value allows anything.
type Room struct {
	Container, Pod Bounds
	// Default is what a LimitRange gives a container that sets nothing.
	Default compute.Size
	// Quota is how much more the namespace's quotas allow, or nil without any.
	Quota *compute.Size
	// Node is the allocatable size of the largest node, or zero if a larger one could be added.
	Node compute.Amounts
}

// Bounds are the rules of LimitRanges. Zero is no rule.
type Bounds struct {
	Min, Max compute.Amounts
	// Ratio is the highest limit over request, in thousandths.
	Ratio compute.Amounts
}

// Namespace holds the objects that bound the pods of a namespace.
type Namespace struct {
	LimitRanges []corev1.LimitRange
	Quotas      []corev1.ResourceQuota
}

// Room gathers the rules that apply to a pod.
func (n Namespace) Room(pod *workload.Pod, largestNode compute.Amounts) Room {
	room := Room{Node: largestNode}
	for _, limitRange := range n.LimitRanges {
		for _, item := range limitRange.Spec.Limits {
			switch item.Type {
			case corev1.LimitTypeContainer:
				room.Container.tighten(item)
				room.Default.Limit = lowest(room.Default.Limit, compute.AmountsOf(item.Default))
				room.Default.Request = lowest(room.Default.Request, compute.AmountsOf(item.DefaultRequest))
			case corev1.LimitTypePod:
				room.Pod.tighten(item)
			default:
			}
		}
	}
	for i := range n.Quotas {
		if quota := &n.Quotas[i]; counts(quota, pod) {
			room.addQuota(quota)
		}
	}
	return room
}

func (b *Bounds) tighten(item corev1.LimitRangeItem) {
	b.Min = b.Min.Max(compute.AmountsOf(item.Min))
	b.Max = lowest(b.Max, compute.AmountsOf(item.Max))
	b.Ratio = lowest(b.Ratio, compute.Amounts{item.MaxLimitRequestRatio.Cpu().MilliValue(), item.MaxLimitRequestRatio.Memory().MilliValue()})
}

// lowest takes the lower of each amount that is set.
func lowest(a, b compute.Amounts) compute.Amounts {
	for r := range a {
		if a[r] == 0 || b[r] != 0 && b[r] < a[r] {
			a[r] = b[r]
		}
	}
	return a
}

func (room *Room) addQuota(quota *corev1.ResourceQuota) {
	if room.Quota == nil {
		all := compute.Amounts{compute.Unbounded, compute.Unbounded}
		room.Quota = &compute.Size{Request: all, Limit: all}
	}
	for _, r := range compute.Resources() {
		for name, left := range map[corev1.ResourceName]*int64{
			r.Name():               &room.Quota.Request[r],
			"requests." + r.Name(): &room.Quota.Request[r],
			"limits." + r.Name():   &room.Quota.Limit[r],
		} {
			if hard, bounded := quota.Spec.Hard[name]; bounded {
				*left = min(*left, max(r.Amount(hard)-r.Amount(quota.Status.Used[name]), 0))
			}
		}
	}
}

// counts reports whether a quota's scopes take in the pod. A scope that snug can't judge does.
func counts(quota *corev1.ResourceQuota, pod *workload.Pod) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	for _, name := range quota.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.Spec.ScopeSelector != nil {
		scopes = append(scopes, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, pod) })
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, pod *workload.Pod) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.HasDeadline
	case corev1.ResourceQuotaScopeNotTerminating:
		return !pod.HasDeadline
	case corev1.ResourceQuotaScopePriorityClass:
		listed := pod.PriorityClass != "" && (len(scope.Values) == 0 || slices.Contains(scope.Values, pod.PriorityClass))
		return listed == (scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpExists)
	default:
		return true
	}
}

// withDefaults fills in what a LimitRange would.
func (room *Room) withDefaults(size compute.Size) compute.Size {
	for _, r := range compute.Resources() {
		if size.Limit[r] == 0 {
			size.Limit[r] = room.Default.Limit[r]
		}
		if size.Request[r] == 0 {
			size.Request[r] = room.Default.Request[r]
		}
	}
	return size
}

// shareQuota turns what is left of the quota into the most that one of the pods may take, keeping
// room for one more so that a rollout can still surge.
func (room Room) shareQuota(pods []*workload.Pod) Room {
	if room.Quota == nil {
		return room
	}
	share := *room.Quota
	for _, pod := range pods {
		total := pod.Total(pod.Sizes())
		share = compute.Size{Request: share.Request.Plus(total.Request), Limit: share.Limit.Plus(total.Limit)}
	}
	for _, r := range compute.Resources() {
		share.Request[r] /= int64(len(pods) + 1)
		share.Limit[r] /= int64(len(pods) + 1)
	}
	room.Quota = &share
	return room
}

// broken returns the rule that a size breaks, judged as the API server does.
func (b *Bounds) broken(size compute.Size, per string) *Hold {
	for _, r := range compute.Resources() {
		request, limit := size.Request[r], size.Limit[r]
		switch {
		case request < b.Min[r] || size.Ceiling(r) < b.Min[r]:
			return Holdf(LimitRange, "a LimitRange asks for at least %s of %s per %s", r.Format(b.Min[r]), r, per)
		case b.Max[r] != 0 && max(request, size.Ceiling(r)) > b.Max[r]:
			return Holdf(LimitRange, "a LimitRange allows at most %s of %s per %s", r.Format(b.Max[r]), r, per)
		case b.Ratio[r] != 0 && (request == 0 || limit == 0 || float64(limit)/float64(request)*1000 > float64(b.Ratio[r])):
			return Holdf(LimitRange, "a LimitRange allows a %s limit of at most %g times the request per %s", r, float64(b.Ratio[r])/1000, per)
		}
	}
	return nil
}
