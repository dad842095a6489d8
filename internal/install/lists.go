package install

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/model/untyped"
)

// mostContainers is as many as a record keeps.
const mostContainers = 128

// withLongLists lifts the chart's limit on lists of containers, if the server allows. An older one prices
// a CEL rule on a quantity as if that were 3 MB long, and refuses a CRD with long lists of them.
func withLongLists(ctx context.Context, api client.Client, definition *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	lifted, changed := definition.DeepCopy(), false
	for _, version := range untyped.Objects(lifted.Object, "spec", "versions") {
		for _, section := range []string{"vertical", "guardrails"} {
			list := untyped.At[untyped.Object](version, "schema", "openAPIV3Schema", "properties", "spec", "properties", section, "properties", "containers")
			if list != nil {
				list["maxItems"], changed = int64(mostContainers), true
			}
		}
	}
	if !changed {
		return definition, nil
	}
	// A server validates an object before it finds that the name is taken.
	switch err := api.Create(ctx, lifted.DeepCopy(), client.DryRunAll); {
	case err == nil, apierrors.IsAlreadyExists(err):
		return lifted, nil
	case apierrors.IsInvalid(err):
		return definition, nil
	default:
		return nil, fmt.Errorf("trying the CRD %s: %w", definition.GetName(), err)
	}
}
