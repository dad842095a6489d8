package operator

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/cluster"
	"github.com/snug-k8s/snug/internal/plan"
	"github.com/snug-k8s/snug/internal/sizing"
	"github.com/snug-k8s/snug/internal/source/metricsapi"
	"github.com/snug-k8s/snug/internal/webhook"
)

// leader is the one replica that learns and acts. All its work happens on one goroutine: a cycle
// over the cluster every interval, and in between a pass over any namespace where something urgent happened.
type leader struct {
	Options
	api     client.Client
	view    *cluster.View
	hook    *webhook.Webhook
	metrics *metricsapi.Source
	events  *events
	store   *store
	inbox   *inbox
	seeds   *seeds

	started time.Time
	// outage says why the last reading of the metrics API failed.
	outage *plan.Hold
	// disruptions counts those whose outcome is not yet known.
	disruptions int
	hpaRefusals map[types.UID]hpaRefusal
	// goldilocksSign is the last sign of a running Goldilocks that was announced.
	goldilocksSign string
}

func newLeader(config *rest.Config, api client.Client, view *cluster.View, hook *webhook.Webhook, options Options) (*leader, error) {
	metrics, err := metricsapi.New(config)
	if err != nil {
		return nil, err
	}
	events, err := newEvents(config, api.Scheme(), options)
	if err != nil {
		return nil, err
	}
	l := &leader{
		Options: options, api: api, view: view, hook: hook, metrics: metrics, events: events,
		store: newStore(api, view, options), inbox: newInbox(), seeds: newSeeds(options), hpaRefusals: map[types.UID]hpaRefusal{},
	}
	l.Usage = nil
	return l, nil
}

func (l *leader) run(ctx context.Context) error {
	defer l.events.stop()
	if err := l.store.load(ctx); err != nil {
		return err
	}
	defer l.store.flush(ctx)
	l.view.OnChange(l.inbox.wake)
	if err := l.view.OnPod(l.inbox.podChanged); err != nil {
		return err
	}
	l.started = l.Clock.Now()
	l.Log.Info("Started", "interval", l.Interval.String(), "dryRun", l.DryRun)

	ticker := l.Clock.NewTicker(l.Interval)
	defer ticker.Stop()
	l.cycle(ctx)
	backfill := l.startBackfill(ctx)
	for {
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

func (l *leader) cycle(ctx context.Context) {
	readings, err := l.metrics.Read(ctx)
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
	l.pass(ctx, metav1.NamespaceAll, readings)
	l.store.tidy(ctx)
}

// pass learns, plans, acts and reports. Readings are nil where there are no new ones.
func (l *leader) pass(ctx context.Context, namespace string, readings metricsapi.Readings) {
	now := l.Clock.Now()
	// Claims are listed first, so that one made during the pass isn't reported as matching nothing.
	claims := l.view.Claims(namespace)
	workloads, skipped := l.view.Workloads(namespace)
	for _, pod := range skipped {
		l.Log.V(1).Info("Skipping a pod", "namespace", pod.Namespace, "pod", pod.Pod, "reason", string(pod.Why))
	}
	l.learnFromPods(ctx, now)
	checkpoints := &checkpoints{api: l.api}
	l.disruptions = l.store.disruptions()

	outcomes := map[types.UID][]*outcome{}
	for _, w := range workloads {
		if ctx.Err() != nil {
			return
		}
		m := l.store.open(ctx, w.Ref)
		m.seen, m.disposable = now, w.Kind == "Job" && w.Group == "batch" && len(w.Claims) == 0
		m.GoneSince = time.Time{}
		m.Plan.Observe(w.Pods, now, l.MinHistory)
		l.seed(ctx, w, m, checkpoints)
		if readings != nil {
			m.learn(w, readings.Rounds(w.Namespace, w.Pods, now, l.Interval))
		}

		authority := l.view.Authority(w.Chain, w.Claims, l.RecommenderName)
		m.Recommend(w.Pods, new(authority.Policy()), l.view.Scaler(w), sizing.Options{MinHistory: l.MinHistory, Periodic: w.Periodic})
		o := l.size(ctx, w, m, authority)
		for _, claim := range w.Claims {
			outcomes[claim.GetUID()] = append(outcomes[claim.GetUID()], o)
		}
	}
	if namespace == metav1.NamespaceAll {
		l.store.markGone(now)
	}
	if !l.DryRun {
		l.report(ctx, claims, outcomes)
		l.generateVPAs(ctx, claims, workloads)
	}
}
