package operator

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// sent is a resize that the API server took, until the pod's status shows it.
type sent struct {
	name, version string
	changes       string
}

func (l *leader) carryOut(ctx context.Context, w *kube.Workload, m *memory, binding *kube.Binding, move plan.Move) *plan.Hold {
	pod, changes := move.Pod, plan.Describe(move.Pod, move.Pod.Sizes(), move.Sizes)
	var failure *plan.Hold
	if move.Way == plan.Evict {
		failure = l.evict(ctx, w.Namespace, pod)
		l.meters.evictions.count(failure == nil)
		if failure == nil {
			l.events.onPod(binding, w, pod, "Evicted", "to come back at its new size", changes)
		}
	} else {
		version, err := l.resize(ctx, w.Namespace, move)
		l.meters.resizes.count(err == nil)
		failure = resizeFailure(pod, err)
		if err == nil {
			m.sent[pod.UID] = sent{pod.Name, version, changes}
		} else if failure != nil && (apierrors.IsForbidden(err) || apierrors.IsInvalid(err)) {
			m.Plan.Refuse(pod, move.Sizes, *failure, l.Clock.Now())
		}
	}
	if move.Way != plan.Resize {
		l.disruptions++
		if failure != nil {
			m.Plan.Disruption = nil
		}
	}
	return failure
}

// resize patches only the values that change, and only in this very pod.
func (l *leader) resize(ctx context.Context, namespace string, move plan.Move) (version string, _ error) {
	spec := corev1ac.PodSpec()
	for i, c := range move.Pod.Containers {
		if move.Sizes[i] == c.Spec {
			continue
		}
		resources := corev1ac.ResourceRequirements()
		if requests := changed(c.Spec.Request, move.Sizes[i].Request); requests != nil {
			resources.WithRequests(requests)
		}
		if limits := changed(c.Spec.Limit, move.Sizes[i].Limit); limits != nil {
			resources.WithLimits(limits)
		}
		if container := corev1ac.Container().WithName(c.Name).WithResources(resources); c.Role == workload.Regular {
			spec.WithContainers(container)
		} else {
			spec.WithInitContainers(container)
		}
	}
	patch, err := json.Marshal(corev1ac.Pod(move.Pod.Name, namespace).WithUID(move.Pod.UID).WithSpec(spec))
	if err != nil {
		return "", err
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: move.Pod.Name}}
	err = l.api.SubResource("resize").Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, patch))
	return pod.ResourceVersion, err
}

func changed(from, to compute.Amounts) corev1.ResourceList {
	for r := range to {
		if to[r] == from[r] {
			to[r] = 0
		}
	}
	return to.List()
}

func resizeFailure(pod *workload.Pod, err error) *plan.Hold {
	switch {
	case err == nil, apierrors.IsNotFound(err), apierrors.IsConflict(err):
		return nil
	case apierrors.HasStatusCause(err, "NodeCapacity"):
		return plan.Holdf(plan.ResizeInfeasible, "the node of pod %s can never fit the resize: %.300v", pod.Name, err)
	default:
		return plan.Holdf(plan.ResizeRefused, "the API server refused to resize pod %s: %.300v", pod.Name, err)
	}
}

// evict takes a dry run as an option of the request. One inside the Eviction is hidden from admission webhooks, which may act on it.
func (l *leader) evict(ctx context.Context, namespace string, pod *workload.Pod, options ...client.SubResourceCreateOption) *plan.Hold {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: pod.Name}
	eviction := &policyv1.Eviction{ObjectMeta: meta, DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}}}
	switch err := l.api.SubResource("eviction").Create(ctx, &corev1.Pod{ObjectMeta: meta}, eviction, options...); {
	case err == nil:
		return nil
	case apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) && !pod.Ready:
		return plan.Holdf(plan.EvictionRefused, "a PodDisruptionBudget protects pod %s although it is not ready: set its unhealthyPodEvictionPolicy to AlwaysAllow, or use an in-place mode", pod.Name)
	case apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause):
		return plan.Holdf(plan.Budget, "a PodDisruptionBudget allows no disruption now")
	default:
		return plan.Holdf(plan.EvictionRefused, "the API server refused to evict pod %s: %.300v", pod.Name, err)
	}
}

// confirmSent announces the resizes that have come into force. It is false while the view has
// yet to show one of snug's own writes, when planning again could repeat it on another pod.
func (l *leader) confirmSent(w *kube.Workload, m *memory, binding *kube.Binding) (current bool) {
	current = true
	for uid, resize := range m.sent {
		cached, exists := l.view.Pod(w.Namespace, resize.name)
		i := slices.IndexFunc(w.Pods, func(pod *workload.Pod) bool { return pod.UID == uid })
		if !exists || i < 0 {
			delete(m.sent, uid)
			continue
		}
		pod := w.Pods[i]
		order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, resize.version)
		switch {
		case err == nil && order < 0, !slices.Equal(pod.Sizes(), cached.Model.Sizes()):
			current = false
		case !pod.Resizing():
			l.events.onPod(binding, w, pod, "Resized", "in place", resize.changes)
			delete(m.sent, uid)
		}
	}
	return current
}
