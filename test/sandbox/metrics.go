package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// Metrics plays metrics-server, behind the real aggregator.
type Metrics struct {
	nodes    *Nodes
	health   atomic.Int32
	readings atomic.Int64
}

// Health is how the metrics API behaves.
type Health int32

// The ways in which the metrics API can be.
const (
	Working Health = iota
	Down
	Empty
	// Stale serves an hour-old reading of an idle container.
	Stale
	// Absurd serves readings that no container can have, a different one each time.
	Absurd
)

// Set changes how the metrics API behaves.
func (m *Metrics) Set(health Health) { m.health.Store(int32(health)) }

// Readings counts the requests for all pods' usage, of which the operator makes one a cycle.
func (m *Metrics) Readings() int64 { return m.readings.Load() }

const metricsPath = "/apis/metrics.k8s.io/v1beta1"

const metricsRegistration = `
apiVersion: v1
kind: Service
metadata: {name: metrics}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: kube-system, name: metrics, port: %s}
`

func (c *Cluster) serveMetrics(ctx context.Context, pods http.HandlerFunc) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+metricsPath, func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, &metav1.APIResourceList{
			TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
			GroupVersion: metricsv1.SchemeGroupVersion.String(),
			APIResources: []metav1.APIResource{{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"list"}}},
		})
	})
	routes.HandleFunc("GET "+metricsPath+"/pods", pods)
	routes.HandleFunc("GET "+metricsPath+"/namespaces/{namespace}/pods", pods)
	server := httptest.NewUnstartedServer(routes)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	c.cleanups = append(c.cleanups, func() error { server.Close(); return nil })

	_, port, err := net.SplitHostPort(server.Listener.Addr().String())
	if err != nil {
		return err
	}
	if err := c.Apply(ctx, metav1.NamespaceSystem, fmt.Sprintf(metricsRegistration, port)); err != nil {
		return err
	}
	return Await(ctx, func() (bool, error) {
		return c.typed.Discovery().RESTClient().Get().AbsPath(metricsPath).Do(ctx).Error() == nil, nil
	})
}

func writeJSON[T metav1.APIResourceList | metricsv1.PodMetricsList](w http.ResponseWriter, body *T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // the caller has gone
}

func (m *Metrics) list(w http.ResponseWriter, request *http.Request) {
	namespace, health := request.PathValue("namespace"), Health(m.health.Load())
	if namespace == metav1.NamespaceAll {
		m.readings.Add(1)
	}
	selector, err := labels.Parse(request.URL.Query().Get("labelSelector"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if health == Down {
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	}
	list := &metricsv1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: metricsv1.SchemeGroupVersion.String(), Kind: "PodMetricsList"}}
	pods, _ := m.nodes.pods.Pods(namespace).List(selector)
	for _, pod := range pods {
		if pod.Status.Phase == corev1.PodRunning && health != Empty {
			list.Items = append(list.Items, m.read(pod, health))
		}
	}
	writeJSON(w, list)
}

func (m *Metrics) read(pod *corev1.Pod, health Health) metricsv1.PodMetrics {
	now := time.Now()
	if health == Stale {
		now = now.Add(-time.Hour)
	}
	reading := metricsv1.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, CreationTimestamp: metav1.NewTime(now)},
		Timestamp:  metav1.NewTime(now),
		Window:     metav1.Duration{Duration: time.Second},
	}
	for _, c := range containersOf(pod) {
		load := m.nodes.Load(pod, c.spec.Name, now)
		used := compute.Amounts{min(load.Millicores, c.shown().Ceiling(compute.CPU)), load.Bytes}.List()
		switch health {
		case Stale:
			used = compute.Amounts{1, compute.MiB}.List()
		case Absurd:
			used = absurd(m.readings.Load())
		default:
		}
		if c.status.State.Running != nil {
			reading.Containers = append(reading.Containers, metricsv1.ContainerMetrics{Name: c.spec.Name, Usage: used})
		}
	}
	return reading
}

// absurd gives what a counter that wraps, is reset or is missing makes of a reading.
func absurd(turn int64) corev1.ResourceList {
	all := [][2]string{{"18446744073709551615n", "1Mi"}, {"1m", "18446744073709551615"}, {"-1", "1Mi"}, {"1m", "-1Gi"}, {"0", "0"}}
	reading := all[turn%int64(len(all))]
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(reading[0]), corev1.ResourceMemory: resource.MustParse(reading[1])}
}
