package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// Overdraft is what quotas ask of a new pod that the running ones may not meet, since they are older.
type Overdraft struct {
	// Size is how much more is in use than is allowed.
	Size compute.Size
	// Spent names something else that pods take, and of which too much is in use.
	Spent corev1.ResourceName
	// NeedsRequest and NeedsLimit say, by resource, what every container must set.
	NeedsRequest, NeedsLimit [2]bool
}

func (constraints *Constraints) addQuota(quota *corev1.ResourceQuota) {
	if constraints.Quota == nil {
		all := compute.Amounts{compute.Unbounded, compute.Unbounded}
		constraints.Quota = &compute.Size{Request: all, Limit: all}
	}
	over := &constraints.Overdraft
	for _, r := range compute.Resources() {
		take := func(name corev1.ResourceName, left, overdrawn *int64, needed *bool) {
			if hard, bounded := quota.Spec.Hard[name]; bounded {
				hard = hard.DeepCopy()
				hard.Sub(quota.Status.Used[name])
				*left, *needed = min(*left, r.AmountWithin(hard)), true
				hard.Neg()
				*overdrawn = max(*overdrawn, r.Amount(hard))
			}
		}
		take(r.Name(), &constraints.Quota.Request[r], &over.Size.Request[r], &over.NeedsRequest[r])
		take("requests."+r.Name(), &constraints.Quota.Request[r], &over.Size.Request[r], &over.NeedsRequest[r])
		take("limits."+r.Name(), &constraints.Quota.Limit[r], &over.Size.Limit[r], &over.NeedsLimit[r])
	}
	for _, name := range [...]corev1.ResourceName{corev1.ResourcePods, "count/pods", corev1.ResourceRequestsEphemeralStorage, corev1.ResourceLimitsEphemeralStorage} {
		if hard, bounded := quota.Spec.Hard[name]; bounded && hard.Cmp(quota.Status.Used[name]) < 0 {
			over.Spent = name
		}
	}
}

// refuses judges a new pod at these sizes, once the old one has given back what it holds.
func (o *Overdraft) refuses(old, fresh *workload.Pod, sizes []compute.Size) *Hold {
	if o.Spent != "" {
		return Holdf(ResourceQuota, "the namespace is over its ResourceQuota for %s", o.Spent)
	}
	freed, needed := old.Total(old.Sizes()), fresh.Total(sizes)
	for _, r := range compute.Resources() {
		overdrawn := func(over, freed, needed int64) bool { return over > 0 && needed > 0 && needed > freed-over }
		if overdrawn(o.Size.Request[r], freed.Request[r], needed.Request[r]) || overdrawn(o.Size.Limit[r], freed.Limit[r], needed.Limit[r]) {
			return Holdf(ResourceQuota, "the namespace is over its ResourceQuota for %s", r)
		}
		for i, c := range fresh.Containers {
			unset := o.NeedsRequest[r] && sizes[i].Request[r] == 0 && !c.Written.ZeroRequest[r] || o.NeedsLimit[r] && sizes[i].Limit[r] == 0 && !c.Written.ZeroLimit[r]
			if unset && fresh.PodLevel == (compute.Size{}) {
				return Holdf(ResourceQuota, "a ResourceQuota needs container %s to set a %s request or limit that it lacks", c.Name, r)
			}
		}
	}
	return nil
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

// shareQuota turns what is left of the quota into the most that one of the pods may take, keeping
// room for one more so that a rollout can still surge.
func (constraints Constraints) shareQuota(pods []*workload.Pod) Constraints {
	if constraints.Quota == nil {
		return constraints
	}
	share := *constraints.Quota
	for _, pod := range pods {
		total := pod.Total(pod.Sizes())
		share = compute.Size{Request: share.Request.Plus(total.Request), Limit: share.Limit.Plus(total.Limit)}
	}
	for _, r := range compute.Resources() {
		share.Request[r] /= int64(len(pods) + 1)
		share.Limit[r] /= int64(len(pods) + 1)
	}
	constraints.Quota = &share
	return constraints
}
