package operator

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/source/prometheus"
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
		if read := l.readTrusted(ctx, func() (*prometheus.Result, error) {
			source, err := prometheus.New(ctx, l.Prometheus, nil)
			if err != nil {
				return nil, err
			}
			return source.Read(ctx, request)
		}); read != nil {
			l.Log.Info("Read history from Prometheus", "workloads", len(read.Histories), "notes", strings.Join(read.Notes, "; "))
			done <- read
		}
	}()
	return done
}

// The wait after a failed read grows fourfold each time. After the last, a day's own samples make it needless.
const (
	firstBackfillWait = 15 * time.Second
	lastBackfillWait  = 24 * time.Hour
)

// readTrusted tries until it has a result with no doubts, and gives nil if none comes.
func (o *Options) readTrusted(ctx context.Context, read func() (*prometheus.Result, error)) *prometheus.Result {
	for wait := firstBackfillWait; ; wait *= 4 {
		result, err := read()
		if err == nil && len(result.Doubts) > 0 {
			err = errors.New(strings.Join(result.Doubts, "; "))
		}
		switch {
		case err == nil:
			return result
		case ctx.Err() != nil:
			return nil
		case wait > lastBackfillWait:
			o.Log.Error(err, "Using no history from Prometheus; snug learns from the metrics API alone, and tries again at its next start")
			return nil
		}
		o.Log.Error(err, "Using no history from Prometheus yet; snug learns from the metrics API meanwhile", "retryIn", wait.String())
		select {
		case <-o.Clock.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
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
