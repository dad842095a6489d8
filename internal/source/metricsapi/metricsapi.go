// Package metricsapi reads current usage from metrics.k8s.io.
package metricsapi

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metrics "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/snug-k8s/snug/internal/compute"
	"github.com/snug-k8s/snug/internal/usage"
	"github.com/snug-k8s/snug/internal/workload"
)

// A reading is believed only within this distance of the operator's clock.
const (
	maxAge  = 5 * time.Minute
	maxLead = time.Minute
)

// Source reads the metrics API.
type Source struct {
	client metrics.PodMetricsesGetter
}

// New returns a Source for a cluster.
func New(config *rest.Config) (*Source, error) {
	config = rest.CopyConfig(config)
	config.AcceptContentTypes, config.Timeout = runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON, 30*time.Second
	client, err := metrics.NewForConfig(config)
	return &Source{client}, err
}

// Readings hold the newest usage of each pod.
type Readings map[types.NamespacedName]*metricsv1.PodMetrics

// Read fetches every pod's usage.
func (s *Source) Read(ctx context.Context) (Readings, error) {
	list, err := s.client.PodMetricses(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	readings := make(Readings, len(list.Items))
	for i := range list.Items {
		reading := &list.Items[i]
		readings[types.NamespacedName{Namespace: reading.Namespace, Name: reading.Name}] = reading
	}
	return readings, nil
}

// Rounds gathers a round per container from a workload's pods. It leaves out readings that are
// stale, absurd, of a container that isn't running, or of an earlier pod with the same name.
func (r Readings) Rounds(namespace string, pods []*workload.Pod, now time.Time, interval time.Duration) map[string]*usage.Round {
	rounds := map[string]*usage.Round{}
	for _, pod := range pods {
		reading := r[types.NamespacedName{Namespace: namespace, Name: pod.Name}]
		if reading == nil || !pod.Live() {
			continue
		}
		at := reading.Timestamp.Time
		if at.Before(pod.Created) || now.Sub(at) > maxAge || at.Sub(now) > maxLead {
			continue
		}
		for _, used := range reading.Containers {
			sample := usage.Sample{Pod: pod.Name, Cores: used.Usage.Cpu().AsApproximateFloat64(), Bytes: compute.Memory.Amount(*used.Usage.Memory())}
			// A running container always holds some memory, so none means a missing reading.
			if c := pod.Container(used.Name); c == nil || c.Role == workload.Init || !c.Running || sample.Bytes == 0 || !believable(sample, c) {
				continue
			}
			round := rounds[used.Name]
			if round == nil {
				// Twice the interval allows for jitter. A longer wait is a gap.
				round = &usage.Round{Span: max(2*interval, reading.Window.Duration)}
				rounds[used.Name] = round
			}
			if round.Samples = append(round.Samples, sample); at.After(round.Time) {
				round.Time = at
			}
		}
	}
	return rounds
}

// believable rules out use far above a limit, which the kernel would not have allowed.
func believable(sample usage.Sample, c *workload.Container) bool {
	ceiling := func(r compute.Resource) float64 { return 2 * float64(max(c.Actual.Ceiling(r), c.Original.Ceiling(r))) }
	return sample.Plausible() && sample.Cores*compute.Core <= ceiling(compute.CPU) && float64(sample.Bytes) <= ceiling(compute.Memory)
}
