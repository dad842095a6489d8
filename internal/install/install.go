// Package install puts what snug needs into a cluster.
package install

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

//go:embed manifests
var manifests embed.FS

// vpaCRD may belong to upstream or to a cloud provider, so it is created but never changed.
const vpaCRD = "verticalpodautoscalers.autoscaling.k8s.io"

// Foundation returns the state namespace and the CRDs.
func Foundation(stateNamespace string) ([]*unstructured.Unstructured, error) {
	namespace := &unstructured.Unstructured{}
	namespace.SetAPIVersion("v1")
	namespace.SetKind("Namespace")
	namespace.SetName(stateNamespace)
	crds, err := read("snug.dev_autoscalers.yaml", "snug.dev_workloadrecords.yaml", "autoscaling.k8s.io_verticalpodautoscalers.yaml")
	return append([]*unstructured.Unstructured{namespace}, crds...), err
}

// Roles returns the ClusterRole, and the Role in the state namespace, that snug run needs.
func Roles(stateNamespace string) ([]*unstructured.Unstructured, error) {
	roles, err := read("role.yaml")
	for _, role := range roles {
		if role.GetNamespace() != "" {
			role.SetNamespace(stateNamespace)
		}
	}
	return roles, err
}

func read(files ...string) (objects []*unstructured.Unstructured, _ error) {
	for _, file := range files {
		content, err := manifests.ReadFile("manifests/" + file)
		if err != nil {
			return nil, err
		}
		for documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(content)); ; {
			object := &unstructured.Unstructured{}
			if err := documents.Decode(object); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// Apply creates or updates each object, waits until a CRD is served, and says what it did.
func Apply(ctx context.Context, api client.Client, objects []*unstructured.Unstructured, progress io.Writer) error {
	for _, object := range objects {
		done, err := apply(ctx, api, object.DeepCopy())
		if err == nil && object.GetKind() == "CustomResourceDefinition" {
			err = awaitEstablished(ctx, api, object.DeepCopy())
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
	case !missing && object.GetName() == vpaCRD:
		return "is there already, and left as it is", nil
	}
	if err := api.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("snug"), client.ForceOwnership); err != nil {
		return "", err
	}
	// An apply that changes no value may still change who owns one.
	for _, o := range []*unstructured.Unstructured{live, object} {
		o.SetManagedFields(nil)
		o.SetResourceVersion("")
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

func awaitEstablished(ctx context.Context, api client.Client, object *unstructured.Unstructured) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		if err := api.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return false, err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd)
		return slices.ContainsFunc(crd.Status.Conditions, func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
			return c.Type == apiextensionsv1.Established && c.Status == apiextensionsv1.ConditionTrue
		}), err
	})
}
