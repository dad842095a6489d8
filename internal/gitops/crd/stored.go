package crd

import (
	"context"
	"errors"
	"fmt"
	"iter"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const pageSize = 250

// stored yields the objects of a CRD as one version shows them, holding a page at a time.
func stored(ctx context.Context, api client.Client, d *definition, version string) iter.Seq2[*unstructured.Unstructured, error] {
	return func(yield func(*unstructured.Unstructured, error) bool) {
		for next := ""; ; {
			page := &unstructured.UnstructuredList{}
			page.SetGroupVersionKind(schema.GroupVersionKind{Group: d.Spec.Group, Version: version, Kind: d.Spec.Names.Kind + "List"})
			err := api.List(ctx, page, client.Limit(pageSize), client.Continue(next))
			// A long pass outlives its snapshot. The server then offers to go on from the same key.
			if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Continue != "" {
				next = status.ErrStatus.Continue
				continue
			}
			if err != nil {
				yield(nil, fmt.Errorf("listing the objects as %s: %w", version, err))
				return
			}
			for i := range page.Items {
				if !yield(&page.Items[i], nil) {
					return
				}
			}
			next = page.GetContinue()
			if next == "" {
				return
			}
		}
	}
}

// writeEach goes on past an object that the server refuses, so as to name them all.
func writeEach(objects iter.Seq2[*unstructured.Unstructured, error], write func(*unstructured.Unstructured) error) (written int, _ error) {
	refused := tally{}
	for object, err := range objects {
		if err != nil {
			return 0, err
		}
		err = write(object)
		switch _, answered := errors.AsType[*apierrors.StatusError](err); {
		case err == nil:
			written++
		case !answered:
			return 0, err
		case !isGone(err, object):
			refused.add(err.Error(), nameOf(object))
		}
	}
	if len(refused) > 0 {
		return 0, fmt.Errorf("the server refuses to rewrite these objects, so the old versions must stay:%s", refused)
	}
	return written, nil
}

// isGone tells a deleted object from a server that doesn't serve the version yet, which also answers 404.
func isGone(err error, object *unstructured.Unstructured) bool {
	status, _ := errors.AsType[*apierrors.StatusError](err)
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == object.GetName()
}

func nameOf(object *unstructured.Unstructured) string {
	if object.GetNamespace() == "" {
		return object.GetName()
	}
	return object.GetNamespace() + "/" + object.GetName()
}
