package operator

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// meters are snug's Prometheus metrics. No label names a workload or a namespace, so their number
// doesn't grow with the cluster.
type meters struct {
	registry           *prometheus.Registry
	leading            prometheus.Gauge
	cycles             prometheus.Histogram
	resizes, evictions attempts
	kills              prometheus.Counter
	// census is nil in a replica that stands by, so that sums over replicas are right.
	census atomic.Pointer[census]
}

func newMeters() *meters {
	m := &meters{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), prometheus.CollectorFunc(m.collectCensus))
	add := promauto.With(m.registry)
	byResult := func(name, help string) attempts {
		results := add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"result"})
		return attempts{results.WithLabelValues("success"), results.WithLabelValues("failure")}
	}
	m.leading = add.NewGauge(prometheus.GaugeOpts{Name: "snug_leader", Help: "1 in the replica that acts."})
	m.cycles = add.NewHistogram(prometheus.HistogramOpts{
		Name: "snug_cycle_duration_seconds", Help: "Time to read usage, plan and act for the whole cluster.",
		Buckets: []float64{0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 60, 120, 300},
	})
	m.resizes = byResult("snug_resizes_total", "In-place resizes sent to the API server.")
	m.evictions = byResult("snug_evictions_total", "Evictions sent to the API server.")
	m.kills = add.NewCounter(prometheus.CounterOpts{Name: "snug_oom_kills_total", Help: "OOM kills seen, in any workload."})
	return m
}

type attempts struct{ success, failure prometheus.Counter }

func (a attempts) count(succeeded bool) {
	if succeeded {
		a.success.Inc()
	} else {
		a.failure.Inc()
	}
}

// census is what a pass found.
type census struct {
	ended     time.Time
	metricsUp bool
	workloads int
	holds     map[plan.Reason]int
	// reserved and used are in cores and bytes.
	reserved, used [2]float64
}

func (c *census) addOutcomes(outcomes []*outcome) {
	c.workloads += len(outcomes)
	for _, o := range outcomes {
		for _, hold := range o.holds {
			c.holds[hold.Reason]++
		}
	}
}

func (c *census) addUse(pods []*workload.Pod, rounds map[string]*usage.Round) {
	for _, pod := range pods {
		for i := range pod.Containers {
			if container := &pod.Containers[i]; pod.Live() && container.Running && container.Role != workload.Init {
				c.reserved[compute.CPU] += float64(container.Actual.Request[compute.CPU]) / compute.Core
				c.reserved[compute.Memory] += float64(container.Actual.Request[compute.Memory])
			}
		}
	}
	for _, round := range rounds {
		for _, sample := range round.Samples {
			c.used[compute.CPU] += sample.Cores
			c.used[compute.Memory] += float64(sample.Bytes)
		}
	}
}

func (m *meters) collectCensus(out chan<- prometheus.Metric) {
	c := m.census.Load()
	if c == nil {
		return
	}
	gauge := func(name, help string, labels prometheus.Labels, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}
	var up float64
	if c.metricsUp {
		up = 1
	}
	gauge("snug_last_cycle_timestamp_seconds", "When the last cycle ended.", nil, float64(c.ended.Unix()))
	gauge("snug_metrics_api_up", "1 if the metrics API answered in the last cycle.", nil, up)
	gauge("snug_workloads", "Workloads that snug learns.", nil, float64(c.workloads))
	for reason, count := range c.holds {
		gauge("snug_holds", "Workloads held back, by reason.", prometheus.Labels{"reason": string(reason)}, float64(count))
	}
	for _, r := range compute.Resources() {
		labels := prometheus.Labels{"resource": r.String()}
		gauge("snug_reserved", "What running containers request, in cores or bytes.", labels, c.reserved[r])
		// Missing data must not read as idle.
		if c.used[compute.Memory] > 0 {
			gauge("snug_used", "What running containers use, in cores or bytes.", labels, c.used[r])
		}
	}
}
