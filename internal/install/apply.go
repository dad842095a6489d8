package install

import (
	"context"
	"fmt"
	"io"

	"github.com/snug-k8s/snug/internal/gitops/crd"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// fieldOwner is not the operator's, or an apply would take away what the operator has written.
const fieldOwner = client.FieldOwner("snug-install")

// VPACRD may belong to upstream or to a cloud provider, so it is created but never changed.
const VPACRD = "verticalpodautoscalers.autoscaling.k8s.io"

// Apply creates or updates each object, waits until a CRD is served, and says what it did.
func Apply(ctx context.Context, api client.Client, objects []*unstructured.Unstructured, progress io.Writer) error {
	for _, object := range objects {
		done, err := apply(ctx, api, object.DeepCopy())
		if err == nil && object.GetKind() == "CustomResourceDefinition" {
			err = crd.AwaitServed(ctx, api, object.GetName())
		}
		if err != nil {
			return fmt.Errorf("installing %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		fmt.Fprintf(progress, "%s %s %s\n", object.GetKind(), object.GetName(), done)
	}
	return nil
}

func apply(ctx context.Context, api client.Client, object *unstructured.Unstructured) (done string, _ error) {
	live := object.DeepCopy()
	err := api.Get(ctx, client.ObjectKeyFromObject(object), live)
	missing := apierrors.IsNotFound(err)
	switch {
	case err != nil && !missing:
		return "", err
	case !missing && object.GetName() == VPACRD:
		return "is there already, and left as it is", nil
	}
	if err := api.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), fieldOwner, client.ForceOwnership); err != nil {
		return "", err
	}
	// An apply that changes no value may still change who owns one, and a controller may have written meanwhile.
	for _, o := range []*unstructured.Unstructured{live, object} {
		o.SetManagedFields(nil)
		o.SetResourceVersion("")
		delete(o.Object, "status")
	}
	switch {
	case missing:
		return "created", nil
	case equality.Semantic.DeepEqual(live, object):
		return "unchanged", nil
	default:
		return "updated", nil
	}
}

// remove deletes those of the objects that exist, unless the chart gives one a label that it lacks: then it is someone else's.
func remove(ctx context.Context, api client.Client, objects []*unstructured.Unstructured, progress io.Writer) error {
	for _, object := range objects {
		live := object.DeepCopy()
		err := api.Get(ctx, client.ObjectKeyFromObject(object), live)
		if label := object.GetLabels()[nameLabel]; err == nil && label != "" && label != live.GetLabels()[nameLabel] {
			continue
		}
		if err == nil {
			err = api.Delete(ctx, live, client.PropagationPolicy(metav1.DeletePropagationBackground))
		}
		if err == nil {
			fmt.Fprintf(progress, "%s %s removed\n", object.GetKind(), object.GetName())
		} else if !absent(err) {
			return fmt.Errorf("removing %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// absent is true where an object, or its whole kind, doesn't exist.
func absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }
