package operator

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/snug-k8s/snug/internal/source/prometheus"
	"github.com/snug-k8s/snug/internal/usage"
)

// startBackfill reads Prometheus for the namespaces that lack history. It runs beside the loop,
// since it can take minutes that an OOM kill shouldn't wait for.
func (l *leader) startBackfill(ctx context.Context) <-chan *prometheus.Result {
	if l.Prometheus.URL == "" {
		return nil
	}
	now := l.Clock.Now()
	request := prometheus.Request{From: now.Add(-usage.HoursKept * time.Hour), To: now}
	for ref, m := range l.store.memories {
		enough := len(m.Recommendations) > 0
		for _, recommendation := range m.Recommendations {
			enough = enough && recommendation.Confident()
		}
		if !enough && m.GoneSince.IsZero() && !slices.Contains(request.Namespaces, ref.Namespace) {
			request.Namespaces = append(request.Namespaces, ref.Namespace)
		}
	}
	if len(request.Namespaces) == 0 {
		return nil
	}
	request.LivePods = l.view.PodOwners()
	done := make(chan *prometheus.Result, 1)
	go func() {
		source, err := prometheus.New(ctx, l.Prometheus, nil)
		var read *prometheus.Result
		if err == nil {
			read, err = source.Read(ctx, request)
		}
		if err != nil {
			l.Log.Error(err, "Reading history from Prometheus failed; snug learns from the metrics API alone, and tries again at its next start")
			return
		}
		if len(read.Doubts) > 0 {
			l.Log.Info("Passing over the history in Prometheus; snug learns from the metrics API alone, and tries again at its next start", "doubts", strings.Join(read.Doubts, "; "))
			return
		}
		l.Log.Info("Read history from Prometheus", "workloads", len(read.Histories), "notes", strings.Join(read.Notes, "; "))
		done <- read
	}()
	return done
}

// plant hands the histories to the next pass.
func (l *leader) plant(read *prometheus.Result) {
	for ref, histories := range read.Histories {
		for container, history := range histories {
			l.seeds.add(seedKey{ref.Namespace, strings.ToLower(ref.Kind), ref.Name}, container, history)
		}
	}
	for _, m := range l.store.memories {
		m.seeded = false
	}
}
