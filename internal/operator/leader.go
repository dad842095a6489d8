package operator

import (
	"context"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/plan"
	"github.com/snug-k8s/snug/internal/sizing"
	"github.com/snug-k8s/snug/internal/source/metricsapi"
)

// leader is the one replica that learns and acts. All its decisions are made on one goroutine: a cycle
// over the cluster every interval, and in between a pass over any namespace where something urgent happened.
type leader struct {
	*replica
	// api acts on pods and HPAs, at a limited rate. books writes statuses and records, a few at a time.
	api     client.Client
	books   client.Client
	metrics *metricsapi.Source
	events  *events
	store   *store
	inbox   *inbox
	seeds   *seeds

	started time.Time
	// outage says why the last reading of the metrics API failed.
	outage *plan.Hold
	// skew is set while the clock can't be trusted.
	skew *plan.Hold
	// disruptions counts those whose outcome is not yet known.
	disruptions int
	hpaRefusals map[types.UID]hpaRefusal
	// goldilocksSign is the last sign of a running Goldilocks that was announced.
	goldilocksSign string
}

func newLeader(config *rest.Config, r *replica) (_ *leader, err error) {
	l := &leader{replica: r, seeds: newSeeds(r.Options), hpaRefusals: map[types.UID]hpaRefusal{}}
	config = rest.CopyConfig(config)
	config.Wrap(r.health.beatOnCalls)
	if l.api, err = newClient(config); err != nil {
		return nil, err
	}
	unlimited := rest.CopyConfig(config)
	unlimited.QPS = -1
	if l.books, err = newClient(unlimited); err != nil {
		return nil, err
	}
	if l.metrics, err = metricsapi.New(config); err != nil {
		return nil, err
	}
	l.store, l.Usage = newStore(l.books, r.view, r.Options), nil
	l.events, err = newEvents(config, l.api.Scheme(), r.Options)
	return l, err
}

// run leads for one term.
func (l *leader) run(ctx context.Context) error {
	l.meters.leading.Set(1)
	defer l.meters.leading.Set(0)
	defer l.meters.census.Store(nil)
	defer l.health.rest()
	if !l.recall(ctx) {
		return nil
	}
	l.inbox = newInbox()
	l.view.OnChange(l.inbox.wake)
	if err := l.view.OnPod(ctx, l.inbox.podChanged); err != nil {
		return err
	}
	l.started = l.Clock.Now()
	l.Log.Info("Leading", "interval", l.Interval.String(), "dryRun", l.DryRun, "recommendOnly", l.RecommendOnly)

	ticker := l.Clock.NewTicker(l.Interval)
	defer ticker.Stop()
	l.cycle(ctx)
	backfill := l.startBackfill(ctx)
	for {
		l.health.beat()
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C():
			l.cycle(ctx)
		case read := <-backfill:
			l.plant(read)
		case <-l.inbox.woken:
			// A short wait gathers a burst of changes into one pass.
			<-l.Clock.After(min(l.Interval/4, time.Second))
			for _, namespace := range l.inbox.takeNamespaces() {
				l.pass(ctx, namespace, nil)
			}
		}
	}
}

// recall reads the stored records, and is false if the term ends first.
func (l *leader) recall(ctx context.Context) bool {
	for {
		l.health.beat()
		err := l.store.load(ctx)
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		l.Log.Error(err, "Nothing changes until the stored records can be read")
		select {
		case <-ctx.Done():
		case <-l.Clock.After(min(l.Interval, 10*time.Second)):
		}
	}
}

func (l *leader) cycle(ctx context.Context) {
	start := l.Clock.Now()
	readings, err := l.metrics.Read(ctx, l.view.Extent())
	switch {
	case ctx.Err() != nil:
		return
	case err == nil:
		l.outage = nil
	case l.outage == nil:
		// The first error stands for the outage: later ones differ in detail, and would rewrite every status.
		l.outage = plan.Holdf(plan.MetricsUnavailable, "nothing shrinks while the metrics API fails (%.200s): check metrics-server", err.Error())
		l.Log.Error(err, "The metrics API failed; nothing shrinks until it is back")
	}
	found := l.pass(ctx, metav1.NamespaceAll, readings)
	if now := l.Clock.Now(); l.witness.doubt(now) == nil {
		l.store.tidy(ctx, now)
	}
	found.ended, found.metricsUp = l.Clock.Now(), l.outage == nil
	l.meters.census.Store(found)
	l.meters.cycles.Observe(l.Clock.Since(start).Seconds())
}

// pass learns, plans, acts and reports. Readings are nil where there are no new ones.
func (l *leader) pass(ctx context.Context, namespace string, readings *metricsapi.Readings) *census {
	now, found := l.Clock.Now(), &census{holds: map[plan.Reason]int{}}
	l.checkClock(now)
	// Claims are listed first, so that one made during the pass isn't reported as matching nothing.
	claims := l.view.Claims(namespace)
	workloads, skipped := l.view.Workloads(namespace)
	for _, pod := range skipped {
		l.Log.V(1).Info("Skipping a pod", "namespace", pod.Namespace, "pod", pod.Pod, "reason", string(pod.Why))
	}
	l.learnFromPods(ctx, now)
	checkpoints := &checkpoints{api: l.books}
	l.disruptions = l.store.disruptions()

	outcomes, writers := make([]*outcome, 0, len(workloads)), newWriters()
	for _, w := range workloads {
		if ctx.Err() != nil {
			break
		}
		m := l.store.open(ctx, w.Ref)
		m.seen, m.disposable = now, w.Kind == "Job" && w.Group == "batch" && len(w.Claims) == 0
		m.GoneSince = time.Time{}
		rounds := readings.Rounds(w.Namespace, w.Pods, now, l.Interval)
		if l.skew == nil {
			m.Plan.Observe(w.Pods, now, l.MinHistory)
			l.seed(ctx, w, m, checkpoints)
			if readings != nil {
				m.learn(w, rounds)
			}
		}

		authority := l.view.Authority(w.Chain, w.Claims, l.RecommenderName)
		recommended, advice := m.Recommendations, m.Advice
		m.Recommend(w.Pods, new(authority.Policy()), l.view.Scaler(w), sizing.Options{MinHistory: l.MinHistory, Periodic: w.Periodic})
		m.outdated = len(w.Claims) > 0 && (m.outdated || m.version == "" || m.Advice != advice || !maps.Equal(m.Recommendations, recommended))
		outcomes = append(outcomes, l.size(ctx, w, m, authority, writers))
		found.addUse(w.Pods, rounds)
	}
	_ = writers.Wait() // a failure is in its workload's holds
	if ctx.Err() != nil {
		return found
	}
	found.addOutcomes(outcomes)
	if namespace == metav1.NamespaceAll && l.skew == nil {
		l.store.markGone(now)
	}
	if !l.DryRun {
		l.report(ctx, claims, outcomes)
	}
	if !l.DryRun && !l.RecommendOnly {
		l.generateVPAs(ctx, claims, workloads)
	}
	return found
}

// newWriters bounds the writes in flight, and leaves their rate to the API server's own fairness.
func newWriters() *errgroup.Group {
	writers := &errgroup.Group{}
	writers.SetLimit(8)
	return writers
}
