package selftest

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// scene is the scratch namespace at one moment. What doesn't exist is nil or zero.
type scene struct {
	deployment appsv1.Deployment
	autoscaler snugv1.Autoscaler
	pod        *corev1.Pod
}

func (t *test) observe(ctx context.Context) (s scene, _ error) {
	key := client.ObjectKey{Namespace: t.namespace, Name: Name}
	var pods corev1.PodList
	err := cmp.Or(
		t.api.List(ctx, &pods, client.InNamespace(t.namespace)),
		t.api.Get(ctx, key, &s.deployment),
		client.IgnoreNotFound(t.api.Get(ctx, key, &s.autoscaler)),
	)
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			s.pod = &pod
		}
	}
	return s, err
}

func (s scene) container() *workload.Container { return workload.PodOf(s.pod).Container(Name) }

// recovered is true once the container has run for a while, under a limit that it fits in.
func (s scene) recovered() bool {
	c := s.container()
	return c.Running && c.Actual.Limit[compute.Memory] > Appetite && s.deployment.Status.AvailableReplicas > 0
}

// clues are what the cluster says is amiss.
func (s scene) clues() (clues []string) {
	note := func(format string, args ...any) { clues = append(clues, fmt.Sprintf(format, args...)) }
	for _, c := range s.deployment.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure {
			note("No pod can be made: %s", c.Message)
		}
	}
	if s.pod != nil {
		note("The pod is %s, with a memory limit of %s.", s.pod.Status.Phase, compute.Memory.Format(s.container().Actual.Limit[compute.Memory]))
		for _, c := range s.pod.Status.Conditions {
			if c.Message != "" {
				note("%s: %s", c.Type, c.Message)
			}
		}
		for _, c := range s.pod.Status.ContainerStatuses {
			if waiting := c.State.Waiting; waiting != nil {
				note("Container %s waits: %s %s", c.Name, waiting.Reason, waiting.Message)
			}
		}
	}
	if s.autoscaler.Name != "" && len(s.autoscaler.Status.Conditions) == 0 {
		note("No operator has answered the Autoscaler: is snug running, and without --dry-run?")
	}
	for _, c := range s.autoscaler.Status.Conditions {
		if c.Status != metav1.ConditionTrue {
			note("The Autoscaler is not %s: %s", c.Type, c.Message)
		}
	}
	return clues
}
