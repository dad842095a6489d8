package webhook

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/snug-k8s/snug/internal/engine"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// View is what admission needs of a watched cluster.
type View interface {
	WorkloadOf(pod metav1.Object) (*kube.Workload, error)
	Bindings(namespace string) []*kube.Binding
	Policies(namespace string) []*kube.Policy
	Snapshot(*kube.Workload) *engine.Snapshot
	Stored(workload.Key) (*kube.Stored, bool)
}

// Sizer sizes new pods from a View alone, and makes no API call.
type Sizer struct {
	View            View
	RecommenderName string
	Clock           clock.Clock
}

// Size returns the changes to a pod that is being created. In any doubt there are none.
func (s *Sizer) Size(ctx context.Context, pod *corev1.Pod) Patch {
	w, err := s.workloadOf(ctx, pod)
	if err != nil {
		return nil
	}
	r := &record.Record{}
	if stored, exists := s.View.Stored(w.Key()); exists {
		r = stored.Record
	}
	if r == nil || len(w.Bindings)+len(s.View.Policies(w.Namespace)) == 0 {
		return nil
	}
	snapshot := s.View.Snapshot(w)
	snapshot.NewPod, snapshot.Settings.Recommender = workload.PodOf(pod), s.RecommenderName
	outcome := engine.Evaluate(snapshot, r, s.Clock.Now())
	if !outcome.Admits() {
		return nil
	}
	return validPatch(pod, snapshot.NewPod, outcome.Admission)
}

// A pod can arrive before the watch event for its ReplicaSet or Job does.
const (
	ownerWait = time.Second
	ownerPoll = 5 * time.Millisecond
)

func (s *Sizer) workloadOf(ctx context.Context, pod *corev1.Pod) (*kube.Workload, error) {
	for start := s.Clock.Now(); ; {
		w, err := s.View.WorkloadOf(pod)
		waiting := errors.Is(err, workload.SkipOwnerNotSeen) || err == nil && w.Chain.Links[0].BuiltIn() && w.Chain.Links[0].Object == nil
		if !waiting || s.Clock.Since(start) >= ownerWait || len(s.View.Bindings(pod.Namespace))+len(s.View.Policies(pod.Namespace)) == 0 {
			return w, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-s.Clock.After(ownerPoll):
		}
	}
}
