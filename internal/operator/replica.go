package operator

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/operator/election"
	"github.com/snug-k8s/snug/internal/operator/webhook"
)

// replica is one running snug. Each serves the webhook, and one at a time leads.
type replica struct {
	Options
	config      *rest.Config
	view        *kube.View
	hook        *webhook.Webhook
	health      *health
	metrics     *Metrics
	serverClock *ServerClock
}

// Run runs the operator until the context ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	tuneGC(ctx)
	r := &replica{Options: options, config: rest.CopyConfig(config), health: newHealth(options), metrics: NewMetrics(), serverClock: &ServerClock{Own: options.Clock}}
	r.config.QPS, r.config.Burst = 50, 100
	r.config.Wrap(r.serverClock.listen)

	// Probes are answered from the first moment, since a large cluster takes a while to read.
	stopProbes, err := serve(ctx, r.HealthAddress, r.health.routes())
	if err != nil {
		return fmt.Errorf("--health-address: %w", err)
	}
	defer stopProbes()
	stopMetrics, err := serve(ctx, r.MetricsAddress, promhttp.HandlerFor(r.metrics.registry, promhttp.HandlerOpts{}))
	if err != nil {
		return fmt.Errorf("--metrics-address: %w", err)
	}
	defer stopMetrics()

	r.view, err = r.readCluster(ctx)
	if ctx.Err() != nil {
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
	api, err := kube.NewClient(r.config)
	if err != nil {
		return err
	}
	r.hook, err = webhook.New(r.Webhook, webhook.Needs{
		Sizer:  &webhook.Sizer{View: r.view, RecommenderName: r.RecommenderName, Clock: r.Clock},
		Client: api, StateNamespace: r.StateNamespace,
		Interval: r.Interval, Metrics: r.metrics.registry, Clock: r.Clock, Log: r.Log,
	})
	if err != nil {
		return err
	}
	r.health.webhook.Store(r.hook)

	jobs, ctx := errgroup.WithContext(ctx)
	jobs.Go(func() error { return r.hook.Run(ctx) })
	jobs.Go(func() error { return r.discover(ctx) })
	jobs.Go(func() error { return r.lead(ctx) })
	return jobs.Wait()
}

// lead does the leader's work whenever it is this replica's turn.
func (r *replica) lead(ctx context.Context) error {
	config := rest.CopyConfig(r.config)
	inTurn := func(ctx context.Context, work func(context.Context) error) error { return work(ctx) }
	if r.LeaderElect {
		lease, err := election.New(r.config, r.StateNamespace, r.LeaseDuration, r.Clock, r.Log)
		if err != nil {
			return err
		}
		config.Wrap(lease.Fence)
		inTurn = lease.WhileHeld
	}
	// The last saves, and their events, outlive the context.
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer disconnect()
	ports, portsErr := r.connect(connected, config)
	api, err := kube.NewClient(config)
	if err := errors.Join(portsErr, err); err != nil {
		return err
	}
	operator := New(r.Options, ports)
	r.Usage = nil

	return inTurn(ctx, func(term context.Context) error {
		var registrar sync.WaitGroup
		defer registrar.Wait()
		term, end := context.WithCancel(term)
		defer end()
		registrar.Go(func() { r.hook.Lead(term, api) })
		err := r.leadTerm(term, operator)
		if ctx.Err() != nil {
			flushing, cancel := context.WithTimeout(connected, flushTimeout)
			defer cancel()
			operator.Stop(flushing)
		}
		return err
	})
}

func (r *replica) discover(ctx context.Context) error {
	ticker := r.Clock.NewTicker(min(r.Interval, time.Minute))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C():
			if err := r.view.Discover(ctx); err != nil && ctx.Err() == nil {
				r.Log.Error(err, "Looking at the cluster failed; for what failed, the last findings stand")
			}
		}
	}
}
