// Package crd finds and repairs faults in CustomResourceDefinitions, and upgrades them without losing stored data.
// What the API server would accept or prune is decided by the server's own code.
package crd

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const kind = "CustomResourceDefinition"

type (
	definition = apiextensionsv1.CustomResourceDefinition
	version    = apiextensionsv1.CustomResourceDefinitionVersion
	node       = apiextensionsv1.JSONSchemaProps
)

// Is reports whether o is a CustomResourceDefinition, of any API version.
func Is(o *unstructured.Unstructured) bool {
	return o.GetKind() == kind && o.GroupVersionKind().Group == apiextensionsv1.GroupName
}

// Parse reads a v1 or v1beta1 CRD as the server would: converted to v1 and defaulted, but not repaired.
func Parse(o *unstructured.Unstructured) (*apiextensionsv1.CustomResourceDefinition, error) {
	written, err := decode(o)
	if err != nil {
		return nil, err
	}
	d, err := toV1(written)
	if err != nil {
		return nil, err
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(d)
	return d, nil
}

// decode gives o the Go type of its own API version.
func decode(o *unstructured.Unstructured) (written runtime.Object, _ error) {
	switch o.GroupVersionKind() {
	case apiextensionsv1.SchemeGroupVersion.WithKind(kind):
		written = &definition{}
	case v1beta1.SchemeGroupVersion.WithKind(kind):
		written = &v1beta1.CustomResourceDefinition{}
	default:
		return nil, fmt.Errorf("%s %s is not a %s of %s or v1beta1", o.GetAPIVersion(), o.GetKind(), kind, apiextensionsv1.SchemeGroupVersion)
	}
	content, err := json.Marshal(o.Object)
	if err != nil {
		return nil, err
	}
	return written, utiljson.Unmarshal(content, written)
}

func toV1(written runtime.Object) (*definition, error) {
	old, isOld := written.(*v1beta1.CustomResourceDefinition)
	if !isOld {
		return written.(*definition), nil
	}
	v1beta1.SetObjectDefaults_CustomResourceDefinition(old)
	internal, d := &apiextensions.CustomResourceDefinition{}, &definition{}
	err := errors.Join(
		v1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(old, internal, nil),
		apiextensionsv1.Convert_apiextensions_CustomResourceDefinition_To_v1_CustomResourceDefinition(internal, d, nil),
	)
	d.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind(kind))
	// The conversion has all versions share one schema.
	return d.DeepCopy(), err
}

func toUnstructured(typed runtime.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return &unstructured.Unstructured{Object: content}, err
}

// VersionOf returns nil if d has no such version.
func VersionOf(d *definition, name string) *version {
	if i := slices.IndexFunc(d.Spec.Versions, func(v version) bool { return v.Name == name }); i >= 0 {
		return &d.Spec.Versions[i]
	}
	return nil
}

// schemaOf returns nil if there is no version, or it has no schema.
func schemaOf(v *version) *node {
	if v == nil || v.Schema == nil {
		return nil
	}
	return v.Schema.OpenAPIV3Schema
}

func storageVersion(d *definition) string {
	for _, v := range d.Spec.Versions {
		if v.Storage {
			return v.Name
		}
	}
	return ""
}

// Serves reports whether d serves the version.
func Serves(d *definition, name string) bool {
	v := VersionOf(d, name)
	return v != nil && v.Served
}

// webhookOf returns nil if d converts between versions by changing only apiVersion.
func webhookOf(d *definition) *apiextensionsv1.WebhookClientConfig {
	if c := d.Spec.Conversion; c != nil && c.Strategy == apiextensionsv1.WebhookConverter && c.Webhook != nil {
		return c.Webhook.ClientConfig
	}
	return nil
}
