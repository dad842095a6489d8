package operator

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// recoverTemplates asks the owners for what a revert needs, where the record doesn't have it.
func (l *leader) recoverTemplates(ctx context.Context, w *kube.Workload, m *memory) {
	asked := map[string]bool{}
	for _, pod := range w.Pods {
		if asked[pod.Revision] || !m.Plan.LacksTemplate(pod) {
			continue
		}
		asked[pod.Revision] = true
		if template, err := l.templateOf(ctx, w.Namespace, pod); err != nil {
			l.Log.V(1).Info("A pod's template can't be read", "namespace", w.Namespace, "pod", pod.Name, "error", err.Error())
		} else {
			m.Plan.RecoverTemplate(pod, template, l.view.Constraints(w.Namespace, template))
		}
	}
	m.Plan.Recall(w.Pods)
}

func (l *leader) templateOf(ctx context.Context, namespace string, pod *workload.Pod) (*workload.Pod, error) {
	cached, exists := l.view.Pod(namespace, pod.Name)
	if !exists || len(cached.OwnerReferences) == 0 {
		return nil, errors.New("the pod or its owner is gone")
	}
	owner := cached.OwnerReferences[0]
	var found unstructured.UnstructuredList
	found.SetAPIVersion(owner.APIVersion)
	found.SetKind(owner.Kind + "List")
	// snug may list owners, but not get them.
	if err := l.api.List(ctx, &found, client.InNamespace(namespace), client.MatchingFields{"metadata.name": owner.Name}); err != nil {
		return nil, err
	}
	if len(found.Items) == 0 {
		return nil, fmt.Errorf("%s/%s is gone", owner.Kind, owner.Name)
	}
	content, _, err := unstructured.NestedMap(found.Items[0].Object, "spec", "template")
	var template corev1.PodTemplateSpec
	if err := errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(content, &template)); err != nil {
		return nil, err
	}
	return workload.PodFrom(&template), nil
}
