package operator

import (
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/source/checkpoint"
)

// seeds holds the histories of a usage file and of Prometheus until their workloads are seen.
type seeds struct {
	waiting map[seedKey]map[string]*usage.History
}

// seedKey has an empty kind where the file gave none.
type seedKey struct{ namespace, kind, name string }

func newSeeds(options Options) *seeds {
	s := &seeds{waiting: map[seedKey]map[string]*usage.History{}}
	for _, series := range options.Usage {
		s.add(seedKey{series.Namespace, strings.ToLower(series.Kind), series.Workload}, series.Container, series.History())
	}
	return s
}

func (s *seeds) add(key seedKey, container string, history *usage.History) {
	if s.waiting[key] == nil {
		s.waiting[key] = map[string]*usage.History{}
	}
	if known := s.waiting[key][container]; known != nil {
		history.Merge(known)
	}
	s.waiting[key][container] = history
}

// take hands out a workload's histories once, from every source.
func (s *seeds) take(w *kube.Workload) (found []map[string]*usage.History) {
	for _, kind := range []string{strings.ToLower(w.Kind), ""} {
		key := seedKey{w.Namespace, kind, w.Name}
		if histories := s.waiting[key]; histories != nil {
			delete(s.waiting, key)
			found = append(found, histories)
		}
	}
	return found
}

func (m *memory) merge(histories map[string]*usage.History) {
	for name, history := range histories {
		own := m.History(name)
		before := *own
		own.Merge(history)
		m.urgent = m.urgent || *own != before
	}
}

// seed gives a workload the history that was gathered before snug came.
func (l *leader) seed(ctx context.Context, w *kube.Workload, m *memory, checkpoints *checkpoints) {
	if !m.seeded {
		m.seeded = true
		for _, histories := range l.seeds.take(w) {
			m.merge(histories)
		}
	}
	if m.checkpointsRead {
		return
	}
	for _, binding := range w.Bindings {
		if vpa := binding.VPA(); vpa != nil {
			found, err := checkpoints.of(ctx, vpa)
			if err != nil {
				l.Log.Error(err, "Reading VPA checkpoints failed", "namespace", w.Namespace)
				return
			}
			l.backfill(m, vpa, found, l.Clock.Now())
			m.checkpointsRead = true
		}
	}
}

func (l *leader) backfill(m *memory, vpa *vpav1.VerticalPodAutoscaler, found []*vpav1.VerticalPodAutoscalerCheckpoint, now time.Time) {
	for _, c := range found {
		summary, err := checkpoint.Summarise(c, vpa, now)
		if err != nil {
			l.Log.Info("Passing over a VPA checkpoint", "namespace", c.Namespace, "name", c.Name, "cause", err.Error())
			continue
		}
		history := m.History(c.Spec.ContainerName)
		before := history.Covered()
		history.Backfill(summary)
		m.urgent = m.urgent || history.Covered() > before
	}
}

// checkpoints lists a namespace's checkpoints once, for all its VPAs.
type checkpoints struct {
	api       client.Client
	namespace string
	list      vpav1.VerticalPodAutoscalerCheckpointList
}

func (c *checkpoints) of(ctx context.Context, vpa *vpav1.VerticalPodAutoscaler) (found []*vpav1.VerticalPodAutoscalerCheckpoint, _ error) {
	if c.namespace != vpa.Namespace {
		c.list.Items = nil
		if err := c.api.List(ctx, &c.list, client.InNamespace(vpa.Namespace)); err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
			return nil, err
		}
		c.namespace = vpa.Namespace
	}
	for i := range c.list.Items {
		if c.list.Items[i].Spec.VPAObjectName == vpa.Name {
			found = append(found, &c.list.Items[i])
		}
	}
	return found, nil
}
