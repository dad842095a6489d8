package kube

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/engine/status"
)

// ErrNoStatusSubresource is why a VPA's status can't be written.
var ErrNoStatusSubresource = errors.New("the VerticalPodAutoscaler CRD has no status subresource, and snug may not update the whole VPA: upgrade the CRD to that of VPA 1.0 or later")

// UpdateStatus writes the status of an Autoscaler, a VPA or a policy.
func (c *Client) UpdateStatus(ctx context.Context, object client.Object) error {
	err := c.unthrottled.Status().Update(ctx, object)
	if vpa, ok := object.(*vpav1.VerticalPodAutoscaler); ok && apierrors.IsNotFound(err) {
		return c.updateInlineStatus(ctx, vpa)
	}
	return err
}

// updateInlineStatus is for a CRD without the status subresource, as before VPA 1.0. It sends the
// stored object back untyped, since its spec may hold what the types would drop.
func (c *Client) updateInlineStatus(ctx context.Context, vpa *vpav1.VerticalPodAutoscaler) error {
	// The roles allow a list, and no get.
	found := &unstructured.UnstructuredList{}
	found.SetGroupVersionKind(vpav1.SchemeGroupVersion.WithKind("VerticalPodAutoscalerList"))
	err := c.unthrottled.List(ctx, found, client.InNamespace(vpa.Namespace), client.MatchingFields{"metadata.name": vpa.Name})
	if err != nil || len(found.Items) == 0 || found.Items[0].GetResourceVersion() != vpa.ResourceVersion {
		return err
	}
	stored := &found.Items[0]
	// Here the write itself makes a new generation, so no status could name the current one.
	if stored.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(new(status.WithoutGenerations(vpa.Status))); err != nil {
		return err
	}
	if err = c.unthrottled.Update(ctx, stored); apierrors.IsForbidden(err) {
		return fmt.Errorf("%w (%w)", ErrNoStatusSubresource, err)
	}
	return err
}
