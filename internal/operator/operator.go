// Package operator learns what workloads use, and carries out the plans made for them.
package operator

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/operator/webhook"
	"github.com/snug-k8s/snug/internal/source/prometheus"
	"github.com/snug-k8s/snug/internal/source/usagefile"
)

// Options are the flags of snug run.
type Options struct {
	Interval, MinHistory, Settle  time.Duration
	StateNamespace                string
	MetricsAddress, HealthAddress string
	Webhook                       webhook.Options
	LeaderElect                   bool
	LeaseDuration                 time.Duration
	RecommenderName               string
	// DryRun writes only history. RecommendOnly also writes statuses and events.
	DryRun, RecommendOnly bool
	// MaxDisruptions is how many pods may be evicted or restarted at a time, in the whole cluster.
	MaxDisruptions int
	Goldilocks     policy.Goldilocks
	// Usage is history to start from.
	Usage []*usagefile.Series
	// Prometheus, if it has a URL, fills in the history of workloads that have too little.
	Prometheus prometheus.Options

	Clock clock.WithTicker
	Log   logr.Logger
}

// replica is one running snug. Each serves the webhook, and one at a time leads.
type replica struct {
	Options
	config  *rest.Config
	view    *kube.View
	hook    *webhook.Webhook
	health  *health
	meters  *meters
	witness *witness
}

// gcPercent trades CPU, of which a cycle needs little, for memory, which is held all the time.
const gcPercent = 40

// Run runs the operator until the context ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	r := &replica{Options: options, config: rest.CopyConfig(config), health: newHealth(options), meters: newMeters(), witness: &witness{clock: options.Clock}}
	r.config.QPS, r.config.Burst = 50, 100
	r.config.Wrap(r.witness.listen)

	// Probes are answered from the first moment, since a large cluster takes a while to read.
	stopProbes, err := serve(ctx, r.HealthAddress, r.health.routes())
	if err != nil {
		return fmt.Errorf("--health-address: %w", err)
	}
	defer stopProbes()
	stopMetrics, err := serve(ctx, r.MetricsAddress, promhttp.HandlerFor(r.meters.registry, promhttp.HandlerOpts{}))
	if err != nil {
		return fmt.Errorf("--metrics-address: %w", err)
	}
	defer stopMetrics()

	// The view outlives the context, to serve the leader's last writes.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	detach := context.AfterFunc(ctx, stopWatching)
	r.view, err = r.readCluster(watching)
	if !detach() {
		return nil
	}
	if err != nil {
		return err
	}
	if _, exists := r.view.Namespace(r.StateNamespace); !exists {
		return fmt.Errorf("the state namespace %s is missing: run snug install --crds-only --state-namespace %[1]s", r.StateNamespace)
	}
	if !r.view.Facts().Server.Resize {
		r.Log.Info("This server can't resize pods in place: that needs Kubernetes 1.33")
	}
	return r.run(ctx)
}

func (r *replica) run(ctx context.Context) error {
	api, err := newClient(r.config)
	if err != nil {
		return err
	}
	r.hook, err = webhook.New(r.Webhook, webhook.Needs{
		View: r.view, Client: api, StateNamespace: r.StateNamespace, RecommenderName: r.RecommenderName,
		Interval: r.Interval, Metrics: r.meters.registry, Clock: r.Clock, Log: r.Log,
	})
	if err != nil {
		return err
	}
	r.health.webhook.Store(r.hook)

	jobs, ctx := errgroup.WithContext(ctx)
	jobs.Go(func() error { return r.hook.Run(ctx) })
	jobs.Go(func() error { return r.survey(ctx) })
	jobs.Go(func() error { return r.lead(ctx) })
	return jobs.Wait()
}

// lead does the leader's work whenever it is this replica's turn.
func (r *replica) lead(ctx context.Context) error {
	config := rest.CopyConfig(r.config)
	inTurn := func(ctx context.Context, work func(context.Context) error) error { return work(ctx) }
	if r.LeaderElect {
		lease, err := newLease(r.config, r.Options)
		if err != nil {
			return err
		}
		config.Wrap(lease.fence)
		inTurn = lease.whileHeld
	}
	api, err := newClient(config)
	if err != nil {
		return err
	}
	leader, err := newLeader(config, r)
	if err != nil {
		return err
	}
	defer leader.events.stop()

	return inTurn(ctx, func(term context.Context) error {
		var registrar sync.WaitGroup
		defer registrar.Wait()
		term, end := context.WithCancel(term)
		defer end()
		registrar.Go(func() { r.hook.Lead(term, api) })
		err := leader.run(term)
		if ctx.Err() != nil {
			leader.store.flush(ctx)
		}
		return err
	})
}

func (r *replica) survey(ctx context.Context) error {
	ticker := r.Clock.NewTicker(min(r.Interval, time.Minute))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C():
			if err := r.view.Discover(ctx); err != nil && ctx.Err() == nil {
				r.Log.Error(err, "Surveying the cluster failed; for what failed, the last findings stand")
			}
		}
	}
}

func newClient(config *rest.Config) (client.Client, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, policyv1.AddToScheme, autoscalingv2.AddToScheme, admissionv1.AddToScheme, vpav1.AddToScheme, snugv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Timeout = 30 * time.Second
	return client.New(config, client.Options{Scheme: scheme, FieldOwner: "snug"})
}
