package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/test/sandbox"
)

// stage is a fleet on a real API server. It makes the pods itself, so that no controller competes for the CPU.
type stage struct {
	*fleet
	*sandbox.Cluster
	// owners holds the owner reference of each workload's pods.
	owners [][]metav1.OwnerReference
}

func inParallel(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(8)
	for i := range count {
		workers.Go(func() error { return do(ctx, i) })
	}
	return workers.Wait()
}

func (s *stage) create(ctx context.Context, o client.Object) error {
	o.SetUID("")
	o.SetResourceVersion("")
	return s.Client.Create(ctx, o, client.FieldOwner("kube-controller-manager"))
}

func (s *stage) load(ctx context.Context) error {
	if err := inParallel(ctx, s.namespaces, func(ctx context.Context, n int) error {
		return s.create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespaceName(n)}})
	}); err != nil {
		return err
	}
	s.owners = make([][]metav1.OwnerReference, s.workloads)
	if err := inParallel(ctx, s.workloads, s.createOwners); err != nil {
		return err
	}
	return inParallel(ctx, s.pods(), s.createPod)
}

func (s *stage) createOwners(ctx context.Context, w int) error {
	deployment := s.deployment(w).DeepCopy()
	if err := s.create(ctx, deployment); err != nil {
		return err
	}
	replicaSet := s.replicaSet(w, deployment)
	err := s.create(ctx, replicaSet)
	s.owners[w] = ownedBy("ReplicaSet", replicaSet.ObjectMeta)
	return err
}

func (s *stage) createPod(ctx context.Context, p int) error {
	pod := s.pod(p, s.owners[p/replicas], time.Now()).DeepCopy()
	status := *pod.Status.DeepCopy()
	if err := s.create(ctx, pod); err != nil {
		return err
	}
	pod.Status = status
	return s.Client.Status().Update(ctx, pod, client.FieldOwner("kubelet"))
}

// podSize is the length of a pod as JSON, with all that the server adds.
func (s *stage) podSize(ctx context.Context) (int, error) {
	pod := &corev1.Pod{ObjectMeta: s.podMeta(0)}
	getErr := s.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)
	encoded, err := json.Marshal(pod)
	return len(encoded), errors.Join(getErr, err)
}

// renewVPAs gives every workload a VPA that has no status.
func (s *stage) renewVPAs(ctx context.Context) error {
	return inParallel(ctx, s.workloads, func(ctx context.Context, w int) error {
		vpa := s.vpa(w, vpav1.UpdateModeOff)
		return errors.Join(client.IgnoreNotFound(s.Client.Delete(ctx, vpa)), s.create(ctx, vpa))
	})
}

// switchToPolicy puts one policy in the place of the VPAs, and deletes snug's records.
func (s *stage) switchToPolicy(ctx context.Context) error {
	return errors.Join(
		inParallel(ctx, s.workloads, func(ctx context.Context, w int) error { return s.Client.Delete(ctx, s.vpa(w, vpav1.UpdateModeOff)) }),
		s.Client.DeleteAllOf(ctx, &snugv1.WorkloadRecord{}, client.InNamespace(sandbox.StateNamespace)),
		s.Apply(ctx, "", `{apiVersion: snug.dev/v1, kind: ClusterSizingPolicy, metadata: {name: all}, spec: {vertical: {mode: Recommend}}}`),
	)
}

// awaitPolicy returns once the policy has counted every workload, which takes a whole cycle with its recommendations.
func (s *stage) awaitPolicy(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var policy snugv1.ClusterSizingPolicy
		err := s.Client.Get(ctx, client.ObjectKey{Name: "all"}, &policy)
		return int(policy.Status.Workloads.Selected) == s.workloads, err
	})
}

// awaitVPAs returns once each has a recommendation.
func (s *stage) awaitVPAs(ctx context.Context) error {
	watcher, err := client.NewWithWatch(s.Config, client.Options{Scheme: s.Client.Scheme()})
	if err != nil {
		return err
	}
	events, err := watcher.Watch(ctx, &vpav1.VerticalPodAutoscalerList{})
	if err != nil {
		return err
	}
	defer events.Stop()
	recommended := map[string]bool{}
	for event := range events.ResultChan() {
		if vpa, ok := event.Object.(*vpav1.VerticalPodAutoscaler); ok && vpa.Status.Recommendation != nil && len(vpa.Status.Recommendation.ContainerRecommendations) > 0 {
			recommended[vpa.Name] = true
			if len(recommended) == s.workloads {
				return nil
			}
		}
	}
	return fmt.Errorf("only %d of %d workloads got a recommendation", len(recommended), s.workloads)
}

// churn replaces pods at an even pace until the context ends.
func (s *stage) churn(ctx context.Context) error {
	for ticks := time.Tick(time.Minute / time.Duration(s.churnPerMinute())); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			// A replacement that has begun is finished, so that the next contender finds every pod.
			whole := context.WithoutCancel(ctx)
			p, was := s.replace()
			if err := errors.Join(s.Client.Delete(whole, &corev1.Pod{ObjectMeta: was}, client.GracePeriodSeconds(0)), s.createPod(whole, p)); err != nil {
				return err
			}
		}
	}
}
