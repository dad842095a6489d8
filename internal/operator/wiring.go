package operator

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"

	"github.com/snug-k8s/snug/internal/gitops/manifest"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/operator/goldilocks"
	"github.com/snug-k8s/snug/internal/operator/hpa"
	"github.com/snug-k8s/snug/internal/source/metricsapi"
)

// parallelWrites keeps a large cluster's first statuses from taking an interval, without crowding the API server.
const parallelWrites = 8

// connect makes the Ports of a real cluster. Events are sent until the context ends.
func (r *replica) connect(ctx context.Context, config *rest.Config) (Ports, error) {
	// Only a Tick's calls show that it is alive. Samples and events go on without it.
	ticking := rest.CopyConfig(config)
	ticking.Wrap(r.health.beatOnCalls)
	api, clientErr := kube.NewClient(ticking)
	metrics, metricsErr := metricsapi.New(config)
	core, coreErr := corev1client.NewForConfig(config)
	resourcesField, tableErr := manifest.ResourcesField()
	if err := errors.Join(clientErr, metricsErr, coreErr, tableErr); err != nil {
		return Ports{}, err
	}
	// The default filter would let a workload's resizes crowd out its warnings.
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		SpamKeyFunc: func(event *corev1.Event) string { return string(event.InvolvedObject.UID) + event.Reason },
	}))
	if !r.DryRun {
		broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: core.Events("")})
	}
	events := broadcaster.NewRecorder(api.Scheme(), corev1.EventSource{Component: "snug"})

	ports := Ports{
		Cluster: r.view, Lookup: api, Store: kube.NewStore(r.view, api), Actuator: api, Events: events,
		ReadUsage: func(ctx context.Context) (Readings, error) {
			ctx, cancel := context.WithTimeout(ctx, readTimeout)
			defer cancel()
			return metrics.Read(ctx, metricsapi.Extent(r.view.Extent()))
		},
		ProbeWebhook: r.hook.Probe, Time: r.serverClock, ResourcesField: resourcesField,
		HPAs:    &hpa.Keeper{View: r.view, Client: api, Events: events, RecommendOnly: r.RecommendOnly, Log: r.Log},
		Metrics: r.metrics, ParallelWrites: parallelWrites,
	}
	if !r.DryRun && !r.RecommendOnly && r.RecommenderName == policy.DefaultRecommender {
		ports.VPAs = &goldilocks.Generator{Settings: r.Goldilocks, View: r.view, Client: api, Events: events, Log: r.Log}
	}
	return ports, nil
}
