package operator

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/gitops/manifest"
	"github.com/snug-k8s/snug/internal/model/workload"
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
	// resourcesField says where a source keeps a container's resources.
	resourcesField func(workload.Ref, workload.Container) string

	started time.Time
	// outage says why the last reading of the metrics API failed.
	outage *plan.Hold
	// skew is set while the clock can't be trusted.
	skew *plan.Hold
	// disruptions counts those whose outcome is not yet known.
	disruptions int
	hpaRefusals map[types.UID]hpaRefusal
	goldilocks  announcements
}

func newLeader(config *rest.Config, r *replica) (_ *leader, err error) {
	l := &leader{replica: r, seeds: newSeeds(r.Options), hpaRefusals: map[types.UID]hpaRefusal{}, goldilocks: announcements{}}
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
	if l.resourcesField, err = manifest.ResourcesField(); err != nil {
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
				l.passOver(ctx, namespace, nil)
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
		// Its text may name any namespace, so only the log has it.
		l.outage = plan.Holdf(plan.MetricsUnavailable, "nothing shrinks while the metrics API fails (%s): check metrics-server, and snug's log",
			cmp.Or(apierrors.ReasonForError(err), "no usable answer"))
		l.Log.Error(err, "The metrics API failed; nothing shrinks until it is back")
	}
	found := l.passOver(ctx, metav1.NamespaceAll, readings)
	if now := l.Clock.Now(); l.witness.doubt(now) == nil {
		l.store.tidy(ctx, now)
	}
	l.forgetRefusals()
	found.ended, found.metricsUp = l.Clock.Now(), l.outage == nil
	l.meters.census.Store(found)
	l.meters.cycles.Observe(l.Clock.Since(start).Seconds())
}
