// Package scan recommends requests without changing anything.
package scan

import (
	"context"
	"slices"
	"time"

	"github.com/snug-k8s/snug/internal/cluster"
	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/plan"
	"github.com/snug-k8s/snug/internal/policy"
	"github.com/snug-k8s/snug/internal/record"
	"github.com/snug-k8s/snug/internal/report"
	"github.com/snug-k8s/snug/internal/sizing"
	"github.com/snug-k8s/snug/internal/source/usagefile"
	"github.com/snug-k8s/snug/internal/workload"
)

// File recommends from a usage file alone.
func File(all []*usagefile.Series, minHistory time.Duration) (scan report.Scan) {
	for _, series := range all {
		history := series.History()
		recommendation := sizing.Steady(history, sizing.Recommendation{}, sizing.Options{MinHistory: minHistory, Periodic: series.Periodic()})
		goal := plan.Goal{Recommendation: recommendation, Size: compute.Size{Request: recommendation.Request}}
		scan.Containers = append(scan.Containers, report.NewContainer(report.Subject(series.Key), history, &goal))
	}
	return scan
}

// Stored reports what the operator has stored, beside the pods' requests and any VPA's target.
func Stored(ctx context.Context, view *cluster.View, namespace string) (report.Scan, error) {
	scan := report.Scan{Containers: []report.Container{}}
	records, err := view.ReadRecords(ctx, "")
	if err != nil {
		return scan, err
	}
	workloads, skippedPods := view.Workloads(namespace)
	for _, w := range workloads {
		skip := report.Skipped{Namespace: w.Namespace, Kind: w.Kind, Name: w.Name, Reason: "snug run has stored no history of it yet"}
		switch stored := records[record.Name(w.Ref)]; {
		case stored != nil && stored.Err != nil:
			skip.Reason = stored.Err.Error()
			fallthrough
		case stored == nil || len(stored.Record.Histories) == 0:
			scan.Skipped = append(scan.Skipped, skip)
		default:
			scan.Containers = append(scan.Containers, containers(ctx, view, w, stored.Record)...)
		}
	}
	for _, pod := range skippedPods {
		scan.Skipped = append(scan.Skipped, report.Skipped{Namespace: pod.Namespace, Kind: "Pod", Name: pod.Pod, Reason: string(pod.Why)})
	}
	return scan, nil
}

func containers(ctx context.Context, view *cluster.View, w *cluster.Workload, r *record.Record) (all []report.Container) {
	rules := policy.Default()
	if len(w.Claims) > 0 {
		rules = w.Claims[0].Policy
	}
	r.Plan.Recall(w.Pods)
	subject := view.Subject(w, r, rules)
	withVPA := slices.IndexFunc(w.Claims, func(c *cluster.Claim) bool { return c.VPA() != nil })
	for _, goal := range subject.Goals() {
		name := goal.Container.Name
		c := report.NewContainer(report.Subject{Namespace: w.Namespace, Workload: w.Name, Kind: w.Kind, Container: name}, r.Histories[name], &goal)
		if c.Advice = r.Advice; withVPA >= 0 {
			claim := w.Claims[withVPA]
			c.VPA = upstreamView(claim, name)
			if claim.Acts() && goal.Size.Request != goal.Current {
				c.VPA.UpstreamIgnores = upstreamIgnores(ctx, view, w, claim, goal.Container)
			}
		}
		all = append(all, c)
	}
	return all
}

func upstreamView(claim *cluster.Claim, container string) *report.VPA {
	vpa := &report.VPA{Name: claim.Name}
	if recommendation := claim.VPA().Status.Recommendation; recommendation != nil {
		for _, c := range recommendation.ContainerRecommendations {
			if target := compute.AmountsOf(c.Target); c.ContainerName == container {
				vpa.TargetCores, vpa.TargetBytes = report.Cores(target[compute.CPU]), target[compute.Memory]
			}
		}
	}
	return vpa
}

// upstreamIgnores names what would start to change at a cutover, although no manifest did.
func upstreamIgnores(ctx context.Context, view *cluster.View, w *cluster.Workload, claim *cluster.Claim, c workload.Container) string {
	scaleTarget, _ := w.Chain.ScaleTarget(w.Chain.Links[len(w.Chain.Links)-1].Ref)
	switch {
	case c.Role == workload.Sidecar:
		return "it is a native sidecar"
	case w.Periodic && view.LacksPodLabels(ctx, w.Ref):
		return "the CronJob's pod template has no labels"
	case scaleTarget.Name != "" && claim.Target == w.Ref && scaleTarget.Ref != w.Ref:
		return "the target's owner has /scale"
	case !w.Periodic && len(w.Pods) > 0 && len(w.Pods) < claim.Policy.MinReplicas && (claim.Policy.Evicts() || claim.Policy.Resizes()):
		return "it has fewer replicas than minReplicas"
	default:
		return ""
	}
}
