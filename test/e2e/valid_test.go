package e2e

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/test/cases"
)

// anyQuantityStaysValid has the API server judge what is admitted and resized, for pods that it takes as they are.
func anyQuantityStaysValid(s *space) {
	s.needs(s.t, 34)
	const sample = 150
	ctx, admitted, resized := s.t.Context(), 0, 0
	for seed := range sample {
		c := rapid.Custom(cases.DrawOdd).Example(seed)
		c.Pod.Namespace, c.Pod.Name = s.name, fmt.Sprint("case-", seed)
		var rules plan.Namespace
		if len(c.LimitRange.Spec.Limits) > 0 {
			c.Pod.Namespace = s.space(s.t, fmt.Sprint("odd-", seed)).name
			c.LimitRange.Namespace = c.Pod.Namespace
			must(s.t, s.Client.Create(ctx, &c.LimitRange))
			rules.LimitRanges = append(rules.LimitRanges, c.LimitRange)
		}
		// The server fills in its defaults, as it does before it calls the webhook.
		if s.Client.Create(ctx, c.Pod) != nil {
			continue
		}
		model := workload.PodOf(c.Pod)
		constraints := rules.Constraints(model, compute.Amounts{})

		admissions, sizes := plan.Admit(model, &c.Policy, &plan.State{Applied: c.Targets}, constraints, plan.Features{}, time.Time{}), model.Sizes()
		if admissions != nil {
			admitted++
			for i, container := range model.Containers {
				sizes[i] = admissions[container.Name].Start()
			}
			twin := &corev1.Pod{Spec: cases.Patched(c.Pod, sizes).Spec}
			twin.Namespace, twin.Name = c.Pod.Namespace, "twin"
			if err := s.Client.Create(ctx, twin, client.DryRunAll); err != nil {
				s.t.Errorf("seed %d, as a new pod: %v", seed, err)
			}
		}

		sizes = (&plan.Fitting{Policy: &c.Policy, Targets: c.Targets, Constraints: constraints, InPlace: true}).Fit(model).Sizes
		if c.Pod.Spec.Resources == nil && !slices.Equal(sizes, model.Sizes()) {
			resized++
			if err := s.Client.SubResource("resize").Patch(ctx, cases.Patched(c.Pod, sizes), client.StrategicMergeFrom(c.Pod), client.DryRunAll); err != nil {
				s.t.Errorf("seed %d, in place: %v", seed, err)
			}
		}
		must(s.t, s.Client.Delete(ctx, c.Pod, client.GracePeriodSeconds(0)))
	}
	must(s.t, expect(min(admitted, resized) > sample/3, "of %d cases, only %d were admitted and %d resized", sample, admitted, resized))
}

func aZeroLimitIsLeftAlone(s *space) {
	s.load("web", 600, 200)
	s.deployment("web", 2, app(`requests: {cpu: "0", memory: 800Mi}, limits: {cpu: "0"}`))
	s.sizeWeb("mode: InPlaceOrRecreate")
	s.awaitHold("web", "ZeroLimit")
	onlyMemory := func(pod *corev1.Pod) error {
		request := sizeOf(pod, "app").Request
		return errors.Join(isReady(pod), expect(request[compute.CPU] == 0 && request[compute.Memory] < 300*mi, "%s requests %v", pod.Name, request))
	}
	s.awaitPods("web", 2, onlyMemory)
	s.deletePods()
	s.awaitPods("web", 2, onlyMemory)
}

func noEvictionUnderANewerRule(s *space) {
	s.web(2)
	before := s.uids()
	s.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {limits.memory: 100Gi}}}")
	s.cycles(s.t, 2)
	s.sizeWeb("mode: Recreate")
	s.awaitHold("web", "NotReplaceable")
	s.podsStay("web", 2, asTemplate)
	must(s.t, expect(s.survivors(before) == 2, "a pod was evicted"))
}
