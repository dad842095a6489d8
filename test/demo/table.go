package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/test/sandbox"
)

// snapshot holds what each actor's pods report, by the actor's name.
type snapshot map[string]observed

type observed struct {
	size compute.Size
	// use is that of the busiest pod, and short counts the pods that use more than they request.
	use                             compute.Amounts
	started, ready, short, restarts int
}

func observe(ctx context.Context, cluster *sandbox.Cluster) (snapshot, error) {
	var pods corev1.PodList
	err := cluster.Client.List(ctx, &pods, client.InNamespace(namespace))
	seen := snapshot{}
	for _, a := range cast() {
		var o observed
		for _, pod := range pods.Items {
			if statuses := pod.Status.ContainerStatuses; strings.HasPrefix(pod.Name, a.name+"-") && len(statuses) > 0 && statuses[0].Resources != nil {
				o.add(&statuses[0], cluster.Nodes.Load(&pod, a.container, time.Now()))
			}
		}
		seen[a.name] = o
	}
	return seen, err
}

func (o *observed) add(status *corev1.ContainerStatus, load sandbox.Load) {
	use := compute.Amounts{load.Millicores, load.Bytes}
	o.size, o.use, o.started, o.restarts = compute.SizeOf(*status.Resources), o.use.Max(use), o.started+1, o.restarts+int(status.RestartCount)
	if status.Ready {
		o.ready++
	}
	if use.Max(o.size.Request) != o.size.Request {
		o.short++
	}
}

func (s snapshot) started() bool {
	return !slices.ContainsFunc(cast(), func(a actor) bool { return s[a.name].started < a.pods })
}

func (s snapshot) healthy() bool {
	return !slices.ContainsFunc(cast(), func(a actor) bool { return s[a.name].ready < a.pods || s[a.name].short > 0 })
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
	fmt.Fprintln(table, "  WORKLOAD\tREADY\tSHORT\tRESTARTS\tCPU USE/REQUEST\tMEMORY USE/REQUEST/LIMIT\tCASE")
	for _, a := range cast() {
		o, limit := s[a.name], "none"
		if o.size.Limit[compute.Memory] != 0 {
			limit = compute.Memory.Format(o.size.Limit[compute.Memory])
		}
		fmt.Fprintf(table, "  %s/%s\t%d/%d\t%d\t%d\t%s / %s\t%dMi / %s / %s\t%s\n", a.kind, a.name, o.ready, o.started, o.short, o.restarts,
			compute.CPU.Format(o.use[compute.CPU]), compute.CPU.Format(o.size.Request[compute.CPU]),
			o.use[compute.Memory]/compute.MiB, compute.Memory.Format(o.size.Request[compute.Memory]), limit, a.story)
	}
	return table.Flush()
}
