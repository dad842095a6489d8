package crd

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Pruned lists the fields of a custom resource that the server would drop, such as spec.ports[0].name.
// It leaves the object as it is.
func Pruned(definition *apiextensionsv1.CustomResourceDefinition, object *unstructured.Unstructured) ([]string, error) {
	name := object.GroupVersionKind().Version
	if VersionOf(definition, name) == nil {
		return nil, fmt.Errorf("the CRD %s has no version %s", definition.Name, name)
	}
	through := []string{name}
	// Without a webhook, the same fields must also fit the version that they are stored in.
	if storage := storageVersion(definition); storage != name && webhookOf(definition) == nil {
		through = append(through, storage)
	}
	var dropped []string
	object = object.DeepCopy()
	for _, name := range through {
		keeps, err := pruningSchema(definition, name)
		if err != nil {
			return nil, err
		}
		dropped = append(dropped, prune(object, keeps)...)
	}
	return dropped, nil
}

// pruningSchema returns nil for a version that keeps every field.
func pruningSchema(d *definition, name string) (*schema.Structural, error) {
	root := schemaOf(VersionOf(d, name))
	if root == nil || d.Spec.PreserveUnknownFields {
		return nil, nil
	}
	s, err := structural(root)
	if err != nil {
		return nil, fmt.Errorf("the schema of %s in the CRD %s: %w", name, d.Name, err)
	}
	return s, nil
}

func structural(root *node) (*schema.Structural, error) {
	internal, err := internalSchema(root)
	if err != nil {
		return nil, err
	}
	return schema.NewStructural(internal)
}

func internalSchema(root *node) (*apiextensions.JSONSchemaProps, error) {
	internal := &apiextensions.JSONSchemaProps{}
	return internal, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(root, internal, nil)
}

// prune removes what the schema doesn't keep, and returns its paths.
func prune(object *unstructured.Unstructured, keeps *schema.Structural) []string {
	if keeps == nil {
		return nil
	}
	return pruning.PruneWithOptions(object.Object, keeps, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
}
