// Package operator learns what workloads use, and carries out the plans made for them.
package operator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/cluster"
	"github.com/snug-k8s/snug/internal/policy"
	"github.com/snug-k8s/snug/internal/source/prometheus"
	"github.com/snug-k8s/snug/internal/source/usagefile"
	"github.com/snug-k8s/snug/internal/webhook"
)

// Options are the flags of snug run.
type Options struct {
	Interval, MinHistory, Settle  time.Duration
	StateNamespace                string
	MetricsAddress, HealthAddress string
	Webhook                       webhook.Options
	LeaderElect                   bool
	RecommenderName               string
	DryRun                        bool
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

// Run runs the operator until the context ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 50, 100

	// The view outlives the context, to serve the leader's last writes.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	detach := context.AfterFunc(ctx, stopWatching)
	view, err := cluster.Watch(watching, config, cluster.Options{StateNamespace: options.StateNamespace, Clock: options.Clock, Log: options.Log})
	if !detach() {
		return nil
	}
	if err != nil {
		return err
	}
	if _, exists := view.Namespace(options.StateNamespace); !exists {
		return fmt.Errorf("the state namespace %s is missing: run snug install --crds-only --state-namespace %[1]s", options.StateNamespace)
	}
	if !view.Facts().Server.Resize {
		options.Log.Info("This server can't resize pods in place: that needs Kubernetes 1.33")
	}

	mgr, err := newManager(config, options)
	if err != nil {
		return err
	}
	if err := assemble(mgr, config, view, options); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(config *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, policyv1.AddToScheme, autoscalingv2.AddToScheme, admissionv1.AddToScheme, vpav1.AddToScheme, snugv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	mgr, err := manager.New(config, manager.Options{
		Scheme:                        scheme,
		Logger:                        options.Log,
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.HealthAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              "snug",
		LeaderElectionNamespace:       options.StateNamespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return nil, fmt.Errorf("%w (to change or turn off a listener, see --health-address)", err)
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping))
}

func assemble(mgr manager.Manager, config *rest.Config, view *cluster.View, options Options) error {
	timed := rest.CopyConfig(config)
	timed.Timeout = 30 * time.Second
	api, err := client.New(timed, client.Options{Scheme: mgr.GetScheme(), FieldOwner: "snug"})
	if err != nil {
		return err
	}
	hook, err := webhook.New(options.Webhook, webhook.Needs{
		View: view, Client: api, Elected: mgr.Elected(), StateNamespace: options.StateNamespace,
		RecommenderName: options.RecommenderName, Interval: options.Interval, Clock: options.Clock, Log: options.Log,
	})
	if err != nil {
		return err
	}
	leader, err := newLeader(config, api, view, hook, options)
	if err != nil {
		return err
	}
	return errors.Join(
		mgr.Add(manager.RunnableFunc(leader.run)),
		mgr.Add(everyReplica(hook.Run)),
		mgr.AddReadyzCheck("webhook", hook.Ready),
		mgr.Add(everyReplica(func(ctx context.Context) error { return survey(ctx, view, options) })),
	)
}

// everyReplica runs with or without the leader's lease.
type everyReplica func(context.Context) error

func (run everyReplica) Start(ctx context.Context) error { return run(ctx) }
func (everyReplica) NeedLeaderElection() bool            { return false }

func survey(ctx context.Context, view *cluster.View, options Options) error {
	ticker := options.Clock.NewTicker(min(options.Interval, time.Minute))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C():
			if err := view.Survey(ctx); err != nil && ctx.Err() == nil {
				options.Log.Error(err, "Surveying the cluster failed; the last findings stand")
			}
		}
	}
}
