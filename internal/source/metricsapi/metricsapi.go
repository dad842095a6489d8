// Package metricsapi reads current usage from metrics.k8s.io.
package metricsapi

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metrics "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// The metrics API has no pages, so a large cluster is read a namespace at a time: unless
// its namespaces are so small that the requests would cost more than one long answer.
const (
	mostPodsAtOnce    = 2000
	leastPodsPerPiece = 20
	piecesInFlight    = 4
)

// Source reads the metrics API.
type Source struct {
	client rest.Interface
}

// New returns a Source for a cluster.
func New(config *rest.Config) (*Source, error) {
	config = rest.CopyConfig(config)
	config.AcceptContentTypes, config.Timeout = runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON, 30*time.Second
	config.QPS = -1 // piecesInFlight sets the pace
	client, err := metrics.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Source{client.RESTClient()}, nil
}

// Extent is how large a cluster is.
type Extent struct {
	// Namespaces are those that have pods.
	Namespaces []string
	Pods       int
	// LargestNode is zero if no node is known.
	LargestNode compute.Amounts
}

// pieces lists the namespaces to ask for.
func (e Extent) pieces() []string {
	if e.Pods <= mostPodsAtOnce || e.Pods < leastPodsPerPiece*len(e.Namespaces) {
		return []string{metav1.NamespaceAll}
	}
	return e.Namespaces
}

// Read fetches every pod's usage.
func (s *Source) Read(ctx context.Context, cluster Extent) (*Readings, error) {
	var mu sync.Mutex
	readings := newReadings(cluster)
	pieces, ctx := errgroup.WithContext(ctx)
	pieces.SetLimit(piecesInFlight)
	for _, namespace := range cluster.pieces() {
		pieces.Go(func() error {
			list, err := s.fetch(ctx, namespace)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			return readings.addList(list)
		})
	}
	if err := pieces.Wait(); err != nil {
		return nil, err
	}
	return readings, nil
}

// fetch returns a PodMetricsList as protobuf, which metrics-server speaks and another server may not.
func (s *Source) fetch(ctx context.Context, namespace string) ([]byte, error) {
	var answer runtime.Unknown
	err := s.client.Get().NamespaceIfScoped(namespace, namespace != metav1.NamespaceAll).Resource("pods").Do(ctx).Into(&answer)
	if err != nil || answer.ContentType != runtime.ContentTypeJSON {
		return answer.Raw, err
	}
	var list metricsv1.PodMetricsList
	if err := json.Unmarshal(answer.Raw, &list); err != nil {
		return nil, err
	}
	if list.Kind == "Status" {
		return nil, fmt.Errorf("the answer is not a PodMetricsList: %.200s", answer.Raw)
	}
	return list.Marshal()
}
