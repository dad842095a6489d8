package operator

import (
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/cluster"
	"github.com/snug-k8s/snug/internal/source/checkpoint"
	"github.com/snug-k8s/snug/internal/usage"
)

// seeds holds the histories of a usage file until their workloads are seen.
type seeds struct {
	waiting map[seedKey]map[string]*usage.History
}

// seedKey has an empty kind where the file gave none.
type seedKey struct{ namespace, kind, name string }

func newSeeds(options Options) *seeds {
	s := &seeds{waiting: map[seedKey]map[string]*usage.History{}}
	for _, series := range options.Usage {
		key := seedKey{series.Namespace, strings.ToLower(series.Kind), series.Workload}
		if s.waiting[key] == nil {
			s.waiting[key] = map[string]*usage.History{}
		}
		s.waiting[key][series.Container] = series.History()
	}
	return s
}

// take hands out a workload's histories once.
func (s *seeds) take(w *cluster.Workload) map[string]*usage.History {
	for _, kind := range []string{strings.ToLower(w.Kind), ""} {
		key := seedKey{w.Namespace, kind, w.Name}
		if histories, found := s.waiting[key]; found {
			delete(s.waiting, key)
			return histories
		}
	}
	return nil
}

// seed gives a workload the history that was gathered before snug came.
func (l *leader) seed(ctx context.Context, w *cluster.Workload, m *memory, checkpoints *checkpoints) {
	if !m.seeded {
		m.seeded = true
		for name, seeded := range l.seeds.take(w) {
			if own := m.History(name); seeded.Covered() > own.Covered() {
				if kill, killed := own.Kill(); killed {
					seeded.AddKill(kill)
				}
				*own, m.urgent = *seeded, true
			}
		}
	}
	if m.checkpointsRead {
		return
	}
	for _, claim := range w.Claims {
		if vpa := claim.VPA(); vpa != nil {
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
