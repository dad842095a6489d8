package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/utils/ptr"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// DefaultRecommender serves the VPAs that name no recommender.
const DefaultRecommender = "default"

// OfVPA reads a VerticalPodAutoscaler. It checks what upstream leaves to its webhook.
func OfVPA(vpa *vpav1.VerticalPodAutoscaler) Binding {
	target := ptr.Deref(vpa.Spec.TargetRef, autoscalingv1.CrossVersionObjectReference{})
	r := vpaReader{Binding: Binding{
		Origin:      FromVPA,
		Name:        vpa.Name,
		Created:     vpa.CreationTimestamp.Time,
		Target:      workload.LenientRefTo(vpa.Namespace, target.APIVersion, target.Kind, target.Name),
		Recommender: DefaultRecommender,
		Policy:      Policy{MaxUnavailable: intstr.FromString("50%"), Containers: map[string]Rules{}},
	}}
	if IsGenerated(vpa) {
		r.Origin = FromGoldilocks
	}
	r.require(vpa.Spec.TargetRef != nil, "targetRef is missing")
	r.require(len(vpa.Spec.Recommenders) <= 1, "recommenders may name only one")
	if len(vpa.Spec.Recommenders) > 0 && vpa.Spec.Recommenders[0] != nil {
		r.Recommender = vpa.Spec.Recommenders[0].Name
	}
	r.readUpdatePolicy(ptr.Deref(vpa.Spec.UpdatePolicy, vpav1.PodUpdatePolicy{}))
	r.readContainers(vpa)

	if err := errors.Join(r.faults...); err != nil {
		r.Invalid, r.Policy = oneLine(err), Default()
	}
	return r.Binding
}

type vpaReader struct {
	Binding
	faults []error
}

func (r *vpaReader) require(ok bool, fault string) {
	if !ok {
		r.faults = append(r.faults, errors.New(fault))
	}
}

func (r *vpaReader) unused(set bool, field string) {
	if set && !slices.Contains(r.Unused, field) {
		r.Unused = append(r.Unused, field)
	}
}

func (r *vpaReader) readUpdatePolicy(update vpav1.PodUpdatePolicy) {
	mode := ptr.Deref(update.UpdateMode, vpav1.UpdateModeRecreate)
	r.Policy.Mode = map[vpav1.UpdateMode]snugv1.Mode{
		vpav1.UpdateModeOff:               snugv1.ModeRecommend,
		vpav1.UpdateModeInitial:           snugv1.ModeInitial,
		vpav1.UpdateModeRecreate:          snugv1.ModeRecreate,
		"Auto":                            snugv1.ModeRecreate,
		vpav1.UpdateModeInPlaceOrRecreate: snugv1.ModeInPlaceOrRecreate,
		vpav1.UpdateModeInPlace:           snugv1.ModeInPlace,
	}[mode]
	r.require(r.Policy.Mode != "", fmt.Sprintf("updateMode %q is unknown", mode))
	r.Policy.MinReplicas = int(ptr.Deref(update.MinReplicas, defaultMinReplicas))
	r.require(r.Policy.MinReplicas > 0, "minReplicas must be positive")
	r.unused(update.EvictAfterOOMSeconds != nil, "evictAfterOOMSeconds (every OOM kill is answered at once)")

	for _, requirement := range update.EvictionRequirements {
		if requirement != nil {
			r.Policy.Only = append(r.Policy.Only, Direction{
				Resources: r.resources(requirement.Resources, "evictionRequirements"),
				Up:        requirement.ChangeRequirement == vpav1.TargetHigherThanRequests,
			})
		}
	}
}

func (r *vpaReader) resources(names []corev1.ResourceName, field string) (known []compute.Resource) {
	for _, name := range names {
		count := len(known)
		for _, resource := range compute.Resources() {
			if name == resource.Name() {
				known = append(known, resource)
			}
		}
		r.unused(len(known) == count, fmt.Sprintf("%s in %s (only cpu and memory are sized)", name, field))
	}
	return known
}

// readContainers takes the first entry for a name and the last for "*". Entries inherit nothing.
func (r *vpaReader) readContainers(vpa *vpav1.VerticalPodAutoscaler) {
	boost := r.boost(vpa.Spec.StartupBoost)
	containers := r.Policy.Containers
	containers[AnyContainer] = r.rules(vpav1.ContainerResourcePolicy{}, boost)
	for _, entry := range ptr.Deref(vpa.Spec.ResourcePolicy, vpav1.PodResourcePolicy{}).ContainerPolicies {
		r.require(entry.ContainerName != "", "a container policy has no containerName")
		if _, seen := containers[entry.ContainerName]; !seen || entry.ContainerName == AnyContainer {
			containers[entry.ContainerName] = r.rules(entry, boost)
		}
	}
	for key, value := range vpa.Annotations {
		name, prefixed := strings.CutPrefix(key, "vpa-post-processor.kubernetes.io/")
		if name, suffixed := strings.CutSuffix(name, "_integerCPU"); prefixed && suffixed && value == "true" {
			rules := r.Policy.For(name)
			rules.Resource[compute.CPU].WholeCores = true
			containers[name] = rules
		}
	}
}

func (r *vpaReader) rules(entry vpav1.ContainerResourcePolicy, podBoost Boost) Rules {
	rules := Rules{Boost: podBoost}
	if entry.StartupBoost != nil {
		rules.Boost = r.boost(entry.StartupBoost)
	}
	controlled := []compute.Resource{compute.CPU, compute.Memory}
	if entry.ControlledResources != nil {
		controlled = r.resources(*entry.ControlledResources, "controlledResources")
	}
	if ptr.Deref(entry.Mode, "") == vpav1.ContainerScalingModeOff {
		controlled, rules.Boost = nil, Boost{}
	}
	limit := snugv1.LimitProportional
	if ptr.Deref(entry.ControlledValues, "") == vpav1.ContainerControlledValuesRequestsOnly {
		limit = snugv1.LimitKeep
	}
	least, most := compute.AmountsOf(entry.MinAllowed), compute.AmountsOf(entry.MaxAllowed)
	for _, resource := range compute.Resources() {
		r.require(least[resource] <= compute.OrUnbounded(most[resource]), fmt.Sprintf("minAllowed %s is above maxAllowed for %s", resource, entry.ContainerName))
		rules.Resource[resource] = Rule{Ignore: !slices.Contains(controlled, resource), Min: least[resource], Max: most[resource], Limit: limit}
	}
	r.require(compute.OrUnbounded(most[compute.Memory]) >= compute.MiB, "maxAllowed memory is under 1Mi: give it a unit such as Mi or Gi")

	if entry.OOMBumpUpRatio != nil {
		rules.KillFactor = entry.OOMBumpUpRatio.AsApproximateFloat64()
		r.require(rules.KillFactor >= 1, "oomBumpUpRatio must be at least 1")
	}
	if entry.OOMMinBumpUp != nil {
		rules.KillBump = cmp.Or(compute.Memory.Amount(*entry.OOMMinBumpUp), 1)
	}
	r.unused(entry.MemoryAggregationIntervalSeconds != nil, "memoryAggregationIntervalSeconds (memory peaks are kept by the hour)")
	r.unused(entry.MemoryAggregationIntervalCount != nil, "memoryAggregationIntervalCount (memory covers 8 days, and limits 35)")
	return rules
}

func (r *vpaReader) boost(given *vpav1.StartupBoost) Boost {
	if given == nil || given.CPU == nil {
		return Boost{}
	}
	cpu := given.CPU
	boost := Boost{Duration: time.Duration(ptr.Deref(cpu.DurationSeconds, 0)) * time.Second}
	switch {
	case cpu.Type == vpav1.FactorStartupBoostType && ptr.Deref(cpu.Factor, 0) >= 1:
		boost.Factor = int64(*cpu.Factor)
	case cpu.Type == vpav1.QuantityStartupBoostType && cpu.Quantity != nil:
		boost.Extra = compute.CPU.Amount(*cpu.Quantity)
	default:
		r.require(false, "startupBoost needs type Factor with a factor from 1, or type Quantity with a quantity")
	}
	return boost
}
