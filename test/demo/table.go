package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/compute"
)

// snapshot holds what each actor's pods report, by the actor's name.
type snapshot map[string]observed

type observed struct {
	size                     compute.Size
	started, ready, restarts int
}

func observe(ctx context.Context, api client.Client) (snapshot, error) {
	var pods corev1.PodList
	err := api.List(ctx, &pods, client.InNamespace(namespace))
	seen := snapshot{}
	for _, a := range cast() {
		var o observed
		for _, pod := range pods.Items {
			if statuses := pod.Status.ContainerStatuses; strings.HasPrefix(pod.Name, a.name+"-") && len(statuses) > 0 && statuses[0].Resources != nil {
				o.size, o.started, o.restarts = compute.SizeOf(*statuses[0].Resources), o.started+1, o.restarts+int(statuses[0].RestartCount)
				if statuses[0].Ready {
					o.ready++
				}
			}
		}
		seen[a.name] = o
	}
	return seen, err
}

func (s snapshot) started() bool {
	return !slices.ContainsFunc(cast(), func(a actor) bool { return s[a.name].started < a.pods })
}

func (s snapshot) ready() bool {
	return !slices.ContainsFunc(cast(), func(a actor) bool { return s[a.name].ready < a.pods })
}

func upToDate(ctx context.Context, api client.Client) (bool, error) {
	var autoscalers snugv1.AutoscalerList
	err := api.List(ctx, &autoscalers, client.InNamespace(namespace))
	return !slices.ContainsFunc(autoscalers.Items, func(a snugv1.Autoscaler) bool {
		// Without history, a raise is all that can happen.
		applied := meta.FindStatusCondition(a.Status.Conditions, snugv1.ConditionApplied)
		return applied == nil || applied.Reason != "UpToDate" && applied.Reason != "LowConfidence"
	}), err
}

func (s snapshot) print(to io.Writer) error {
	table := tabwriter.NewWriter(to, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "  WORKLOAD\tREADY\tRESTARTS\tCPU REQUEST\tMEMORY REQUEST\tMEMORY LIMIT\tCASE")
	for _, a := range cast() {
		o, limit := s[a.name], "none"
		if o.size.Limit[compute.Memory] != 0 {
			limit = compute.Memory.Format(o.size.Limit[compute.Memory])
		}
		fmt.Fprintf(table, "  %s/%s\t%d/%d\t%d\t%s\t%s\t%s\t%s\n", a.kind, a.name, o.ready, o.started, o.restarts,
			compute.CPU.Format(o.size.Request[compute.CPU]), compute.Memory.Format(o.size.Request[compute.Memory]), limit, a.story)
	}
	return table.Flush()
}
