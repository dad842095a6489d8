package operator

import (
	"context"
	"iter"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/sizing"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/source/metricsapi"
)

// pass is one look at a namespace, or at all.
type pass struct {
	*leader
	now time.Time
	// readings are nil where there are no new ones.
	readings    *metricsapi.Readings
	checkpoints checkpoints
	found       *census
}

// batch is some whole namespaces. Taking a cluster a batch at a time keeps what a pass holds small,
// and gets the first statuses out while the last workloads are still to be planned.
type batch struct {
	bindings  []*kube.Binding
	workloads []*kube.Workload
}

// leastBatch is enough workloads to keep the writers busy.
const leastBatch = 200

// passOver learns, plans, acts and reports.
func (l *leader) passOver(ctx context.Context, namespace string, readings *metricsapi.Readings) *census {
	p := &pass{leader: l, now: l.Clock.Now(), readings: readings, checkpoints: checkpoints{api: l.books}, found: &census{holds: map[plan.Reason]int{}}}
	l.checkClock(p.now)
	l.disruptions = l.store.disruptions()
	for b := range p.batches(namespace) {
		// After the listing, so that no pod is planned for before its OOM kill is known.
		l.learnFromPods(ctx, p.now)
		outcomes := p.sizeAll(ctx, b.workloads)
		if ctx.Err() != nil {
			return p.found
		}
		p.found.addOutcomes(outcomes)
		if !l.DryRun {
			l.report(ctx, b.bindings, outcomes)
		}
		if !l.DryRun && !l.RecommendOnly {
			l.generateVPAs(ctx, b.bindings, b.workloads)
		}
	}
	if namespace == metav1.NamespaceAll && l.skew == nil {
		l.store.markGone(p.now)
	}
	return p.found
}

func (p *pass) batches(namespace string) iter.Seq[batch] {
	namespaces := []string{namespace}
	if namespace == metav1.NamespaceAll {
		namespaces = p.view.Namespaces()
	}
	return func(yield func(batch) bool) {
		var b batch
		for i, namespace := range namespaces {
			// Bindings are listed first, so that one made meanwhile isn't reported as matching nothing.
			b.bindings = append(b.bindings, p.view.Bindings(namespace)...)
			workloads, skipped := p.view.Workloads(namespace)
			for _, pod := range skipped {
				p.Log.V(1).Info("Skipping a pod", "namespace", pod.Namespace, "pod", pod.Pod, "reason", string(pod.Why))
			}
			b.workloads = append(b.workloads, workloads...)
			if len(b.workloads) < leastBatch && i < len(namespaces)-1 {
				continue
			}
			if !yield(b) {
				return
			}
			b = batch{}
		}
	}
}

func (p *pass) sizeAll(ctx context.Context, workloads []*kube.Workload) []*outcome {
	outcomes, writers := make([]*outcome, 0, len(workloads)), newWriters()
	for _, w := range workloads {
		if ctx.Err() != nil {
			break
		}
		m := p.store.open(ctx, w.Ref)
		p.observe(ctx, w, m)
		m.disposable = disposable(w, m.span(), p.now)
		authority := p.view.Authority(w.Chain, w.Bindings, p.RecommenderName)
		recommended, advice := m.Recommendations, m.Advice
		m.Recommend(w.Pods, new(authority.Policy()), p.view.Scaler(w), sizing.Options{MinHistory: p.MinHistory, Periodic: w.Periodic, Now: p.now})
		m.outdated = len(w.Bindings) > 0 && (m.outdated || m.version == "" || m.Advice != advice || !maps.Equal(m.Recommendations, recommended))
		outcomes = append(outcomes, p.size(ctx, w, m, authority, writers))
	}
	_ = writers.Wait() // a failure is in its workload's holds
	return outcomes
}

func (p *pass) observe(ctx context.Context, w *kube.Workload, m *memory) {
	m.seen, m.periodic = p.now, w.Periodic
	m.GoneSince = time.Time{}
	rounds := p.readings.Rounds(w.Namespace, w.Pods, p.now, p.Interval)
	p.found.addUse(w.Pods, rounds)
	if p.skew != nil {
		return
	}
	m.Plan.Observe(w.Pods, p.now, p.MinHistory)
	p.seed(ctx, w, m, &p.checkpoints)
	if p.readings != nil {
		m.learn(w, rounds)
	}
}

// newWriters bounds the writes in flight, and leaves their rate to the API server's own fairness.
func newWriters() *errgroup.Group {
	writers := &errgroup.Group{}
	writers.SetLimit(8)
	return writers
}
