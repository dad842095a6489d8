package operator

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// run is one container of one Job.
type run struct {
	job       types.UID
	container string
}

// learn adds a cycle's rounds to a workload's histories, and notes a container that had none.
func (m *memory) learn(w *kube.Workload, rounds map[string]*usage.Round) {
	for name, round := range rounds {
		history := m.History(name)
		if w.Periodic && round.Time.After(history.Last()) {
			m.countSamples(w, name, round)
		}
		history.Add(*round)
		m.unsaved = true
	}
	m.proveRaises(w, rounds)

	m.unseen = ""
	for _, pod := range w.Pods {
		for _, c := range pod.Containers {
			if m.unseen == "" && !w.Periodic && pod.Live() && c.Running && c.Role != workload.Init && rounds[c.Name] == nil {
				m.unseen = c.Name
			}
		}
	}
}

// blindness says why a workload's usage is not current.
func (l *leader) blindness(m *memory) *plan.Hold {
	if l.skew != nil {
		return l.skew
	}
	if l.outage == nil && m.unseen != "" {
		return plan.Holdf(plan.MetricsUnavailable, "nothing shrinks while the metrics API has no current usage for container %s", m.unseen)
	}
	return l.outage
}

func (m *memory) countSamples(w *kube.Workload, container string, round *usage.Round) {
	sampled := map[run]bool{}
	for _, pod := range w.Pods {
		if slices.ContainsFunc(round.Samples, func(s usage.Sample) bool { return s.Pod == pod.Name }) {
			sampled[run{pod.Job, container}] = true
		}
	}
	for r := range sampled {
		m.samples[r]++
		if m.samples[r] == usage.SamplesPerRun {
			m.History(container).AddRun(usage.RunSampled)
		}
	}
}

// ownerWait is how long news is kept for a pod whose owner hasn't been seen.
const ownerWait = 10 * time.Minute

func (l *leader) learnFromPods(ctx context.Context, now time.Time) {
	for _, news := range l.inbox.takeNews() {
		chain, err := l.view.Owners.Resolve(news.pod)
		switch {
		case errors.Is(err, workload.SkipOwnerNotSeen) && now.Sub(news.pod.Model.Created) < ownerWait:
			l.inbox.post(news)
		case err != nil:
		case news.kill != nil || news.evicted:
			l.learnTrouble(ctx, l.store.open(ctx, chain.Workload().Ref), news)
		case chain.Periodic():
			l.store.open(ctx, chain.Workload().Ref).endRun(news.pod.Model)
		}
	}
}

// endRun counts a run that ended before it was sampled, once for all of its Job's pods.
func (m *memory) endRun(pod *workload.Pod) {
	if m.lastJob != pod.Job {
		maps.DeleteFunc(m.samples, func(r run, _ int) bool { return r.job == m.lastJob })
		m.lastJob = pod.Job
	}
	for _, c := range pod.Containers {
		if r := (run{pod.Job, c.Name}); c.Role != workload.Init && m.samples[r] < usage.SamplesPerRun {
			m.History(c.Name).AddRun(usage.RunTooShort)
			m.samples[r], m.unsaved = usage.SamplesPerRun, true
		}
	}
}
