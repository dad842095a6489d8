package scan

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/cluster"
	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/plan"
	"github.com/snug-k8s/snug/internal/policy"
	"github.com/snug-k8s/snug/internal/record"
	"github.com/snug-k8s/snug/internal/report"
	"github.com/snug-k8s/snug/internal/source/prometheus"
	"github.com/snug-k8s/snug/internal/source/usagefile"
	"github.com/snug-k8s/snug/internal/usage"
	"github.com/snug-k8s/snug/internal/workload"
)

// File recommends from a usage file, with no cluster.
func (o *Options) File(all []*usagefile.Series) *Result {
	read := &prometheus.Result{Histories: map[workload.Ref]map[string]*usage.History{}, Periodic: map[workload.Ref]bool{}}
	for _, series := range all {
		ref := workload.LenientRefTo(series.Namespace, "", series.Kind, series.Workload)
		if read.Histories[ref] == nil {
			read.Histories[ref] = map[string]*usage.History{}
		}
		read.Histories[ref][series.Container], read.Periodic[ref] = series.History(), series.Periodic()
	}
	return o.Alone(read)
}

// Alone recommends from histories, with no cluster.
func (o *Options) Alone(read *prometheus.Result) *Result {
	result := &Result{Notes: read.Notes}
	for _, ref := range slices.SortedFunc(maps.Keys(read.Histories), workload.Ref.Compare) {
		if o.covers(ref) {
			w := &Workload{Ref: ref, Periodic: read.Periodic[ref]}
			o.size(w, plan.Subject{Policy: policy.Default()}, &record.Record{Ref: ref, Histories: read.Histories[ref]}, false)
			result.Workloads = append(result.Workloads, w)
		}
	}
	return result
}

// Stored reports what the operator has decided.
func (o *Options) Stored(ctx context.Context, view *cluster.View, records map[string]*cluster.Stored) *Result {
	return o.inCluster(ctx, view, true, func(w *cluster.Workload) (*record.Record, string) {
		switch stored := records[record.Name(w.Ref)]; {
		case stored != nil && stored.Err != nil:
			return nil, stored.Err.Error()
		case stored == nil || len(stored.Record.Histories) == 0:
			return nil, "snug run has stored no history of it yet"
		default:
			stored.Record.Plan.Recall(w.Pods)
			return stored.Record, ""
		}
	})
}

// Measured recommends for a cluster's workloads from what Prometheus holds.
func (o *Options) Measured(ctx context.Context, view *cluster.View, read *prometheus.Result) *Result {
	result := o.inCluster(ctx, view, false, func(w *cluster.Workload) (*record.Record, string) {
		// kube-state-metrics names no group, so a workload without live pods may lack it.
		for _, ref := range []workload.Ref{w.Ref, {Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}} {
			if histories := read.Histories[ref]; len(histories) > 0 {
				return &record.Record{Ref: w.Ref, Histories: histories}, ""
			}
		}
		return nil, "Prometheus has no usage of it"
	})
	result.Notes = append(result.Notes, read.Notes...)
	return result
}

func (o *Options) inCluster(ctx context.Context, view *cluster.View, decided bool, recordOf func(*cluster.Workload) (_ *record.Record, whyNot string)) *Result {
	result := &Result{}
	for _, resource := range view.Gaps {
		result.Notes = append(result.Notes, "with no access to "+resource+", the report does without them")
	}
	skip := func(ref workload.Ref, why string) {
		result.Skipped = append(result.Skipped, report.Skipped{Cluster: o.Cluster, Namespace: ref.Namespace, Kind: ref.Kind, Name: ref.Name, Reason: why})
	}
	workloads, skippedPods := view.Workloads("")
	for _, found := range workloads {
		if !o.covers(found.Ref) || o.Selector != nil && (found.Object == nil || !o.Selector.Matches(labels.Set(found.Object.GetLabels()))) {
			continue
		}
		r, whyNot := recordOf(found)
		if r == nil {
			skip(found.Ref, whyNot)
			continue
		}
		authority := view.Authority(found.Chain, found.Claims, policy.DefaultRecommender)
		w := &Workload{Cluster: o.Cluster, Ref: found.Ref, Chain: &found.Chain, Periodic: found.Periodic, Pods: float64(len(found.Pods)), Holds: holdsOf(found, authority)}
		rules := policy.Default()
		if len(found.Claims) > 0 {
			rules = found.Claims[0].Policy
			w.Claim, w.Mode = found.Claims[0].String(), string(rules.Mode)
		}
		if len(found.Pods) == 0 && found.LastRun != nil {
			found.Pods = []*workload.Pod{found.LastRun}
		}
		o.size(w, view.Subject(found, r, rules), r, decided)
		compareWithVPA(ctx, view, found, w)
		result.Workloads = append(result.Workloads, w)
	}
	for _, pod := range skippedPods {
		if ref := (workload.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Pod}); o.covers(ref) && o.Selector == nil {
			skip(ref, string(pod.Why))
		}
	}
	return result
}

// holdsOf reads what the operator last said in the winning claim's status.
func holdsOf(w *cluster.Workload, authority cluster.Authority) (holds []string) {
	switch winner := authority.Winner; {
	case authority.Halt != nil:
		return []string{authority.Halt.Message}
	case winner == nil:
	case winner.VPA() != nil:
		for _, c := range winner.VPA().Status.Conditions {
			if c.Type == snugv1.ConditionApplied && c.Status == corev1.ConditionFalse {
				holds = append(holds, c.Message)
			}
		}
	default:
		for _, status := range winner.Autoscaler().Status.Workloads {
			for _, hold := range status.Holds {
				if status.Kind == w.Kind && status.Name == w.Name {
					holds = append(holds, hold.Message)
				}
			}
		}
	}
	return holds
}

func compareWithVPA(ctx context.Context, view *cluster.View, found *cluster.Workload, w *Workload) {
	i := slices.IndexFunc(found.Claims, func(c *cluster.Claim) bool { return c.VPA() != nil })
	if i < 0 {
		return
	}
	claim := found.Claims[i]
	for i := range w.Containers {
		c := &w.Containers[i]
		c.VPA = &report.VPA{Name: claim.Name}
		for _, upstream := range claim.Recommended {
			if upstream.Name == c.Container.Name {
				c.VPA.TargetCores, c.VPA.TargetBytes = report.Cores(upstream.Target[compute.CPU]), upstream.Target[compute.Memory]
			}
		}
		if claim.Acts() && c.Size.Request != c.Now.Request {
			c.VPA.UpstreamIgnores = upstreamIgnores(ctx, view, found, claim, c.Container)
		}
	}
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
