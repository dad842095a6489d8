package operator

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// deathsKept is enough for the pods of a node that ran out of memory, of which only some had taken a step.
const deathsKept = 16

// learnTrouble takes in a kill, or the death of a pod.
func (l *leader) learnTrouble(ctx context.Context, m *memory, news podNews) {
	pod := news.pod.Model
	if news.kill != nil {
		if !l.killedForMemory(ctx, m, news) {
			return
		}
		if !news.found {
			l.meters.kills.Inc()
		}
		// Or each kill under a raise that didn't take would call for a higher one.
		news.kill.Limit = m.Plan.LimitInForce(pod, news.container, news.kill.Limit)
		m.addKill(news)
	}
	if pod.Finished && m.Plan.Step != nil && !slices.Contains(m.died, pod) {
		m.died = append(m.died, pod)
		slices.SortFunc(m.died, func(a, b *workload.Pod) int { return b.ReadyChanged.Compare(a.ReadyChanged) })
		m.died = m.died[:min(len(m.died), deathsKept)]
	}
}

// nearLimit is the share of its limit that a container must have used, for a kill in doubt to count.
const nearLimit = 0.8

// killedForMemory looks for another cause of an exit code 137, which the kubelet's own kills give too.
func (l *leader) killedForMemory(ctx context.Context, m *memory, news podNews) bool {
	c := news.pod.Model.Container(news.container)
	switch {
	case c.Exit == workload.OOMKilled || c.Exit == workload.Evicted:
		return true
	// Events can be dropped or expire, so their absence alone is no proof.
	case c.Exit == workload.KilledInDoubt && (news.found || news.kill.Limit == 0 ||
		m.History(c.Name).Peaks().MemoryPeak.Bytes() < compute.Scale(news.kill.Limit, nearLimit)):
		return false
	}
	var events corev1.EventList
	if err := l.books.List(ctx, &events, client.InNamespace(news.pod.Namespace), client.MatchingFields{"involvedObject.uid": string(news.pod.UID)}); err != nil {
		l.Log.Error(err, "The events of a killed pod can't be read", "namespace", news.pod.Namespace, "pod", news.pod.Name)
		return c.Exit.ForMemory()
	}
	return !slices.ContainsFunc(events.Items, func(event corev1.Event) bool { return killedByKubelet(&event, c) })
}

func killedByKubelet(event *corev1.Event, c *workload.Container) bool {
	failedProbe := event.Reason == "Unhealthy" && !strings.HasPrefix(event.Message, "Readiness")
	return (event.Reason == "Killing" || failedProbe) && strings.HasSuffix(event.InvolvedObject.FieldPath, "{"+c.Name+"}") &&
		!event.LastTimestamp.Time.Before(c.LastStart.Truncate(time.Second))
}

func (m *memory) addKill(news podNews) {
	history, kill, pod := m.History(news.container), *news.kill, news.pod.Model
	known, _ := history.Kill()
	// It may come with a limit that was raised in answer to it.
	if news.found && !kill.Time.After(known.Time) {
		return
	}
	// A Job tries again in a new pod.
	kill.Pod = string(cmp.Or(pod.Job, pod.UID))
	if c := pod.Container(news.container); kill.Limit == 0 && history.Last().IsZero() && c != nil {
		// With no samples to rise from, the request is the one amount that is known to have been too little.
		kill.Limit = c.Actual.Request[compute.Memory]
	}
	before := *history
	history.AddKill(kill)
	if *history == before {
		return
	}
	// A crash loop repeats what is stored already.
	sameAnswer := func(a, b usage.Verdict) bool { return a.Cause == b.Cause && a.Limit == b.Limit }
	m.unsaved = true
	m.urgent = m.urgent || kill.Time.Sub(known.Time) > saveEvery || !slices.EqualFunc(before.Verdicts(), history.Verdicts(), sameAnswer)
}

// proveRaises shows the plan what the pods use whose raises are in doubt.
func (m *memory) proveRaises(w *kube.Workload, rounds map[string]*usage.Round) {
	if len(m.Plan.Raises) == 0 {
		return
	}
	used := map[string]int64{}
	for _, round := range rounds {
		for _, sample := range round.Samples {
			used[sample.Pod] += sample.Bytes
		}
	}
	for _, pod := range w.Pods {
		m.Plan.ProveRaise(pod, used[pod.Name])
	}
}
