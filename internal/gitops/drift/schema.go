package drift

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/snug-k8s/snug/internal/gitops/crd"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

type (
	// A definition describes a kind. One that is built in gets a definition too, made from the server's OpenAPI.
	definition = apiextensionsv1.CustomResourceDefinition
	// A node is the schema of a value. Its zero value knows nothing.
	node = apiextensionsv1.JSONSchemaProps
)

// quantityMark is the part of a quantity's pattern that no other pattern has.
const quantityMark = "[KMGTPE]i"

func versionIn(d *definition, name string) apiextensionsv1.CustomResourceDefinitionVersion {
	return ptr.Deref(crd.VersionOf(d, name), apiextensionsv1.CustomResourceDefinitionVersion{})
}

// rootOf adds the metadata that all kinds share, and which a CRD leaves out.
func rootOf(d *definition, version string) node {
	var root node
	if validation := versionIn(d, version).Schema; validation != nil && validation.OpenAPIV3Schema != nil {
		root = *validation.OpenAPIV3Schema
	}
	texts := node{AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Schema: &node{Type: "string"}}}
	properties := map[string]node{"metadata": {Properties: map[string]node{
		"labels": texts, "annotations": texts,
		"finalizers":      {XListType: new("set")},
		"ownerReferences": {XListType: new("map"), XListMapKeys: []string{"uid"}},
	}}}
	for name, property := range root.Properties {
		if name != "metadata" {
			properties[name] = property
		}
	}
	root.Properties = properties
	return root
}

func fieldOf(n node, name string) node {
	if property, ok := n.Properties[name]; ok || !isMap(n) {
		return property
	}
	return ptr.Deref(n.AdditionalProperties.Schema, node{})
}

func itemOf(n node) node {
	if n.Items == nil {
		return node{}
	}
	return ptr.Deref(n.Items.Schema, node{})
}

// isMap is true for an object whose keys are the user's, such as labels.
func isMap(n node) bool { return n.AdditionalProperties != nil }

func isAtomic(n node) bool { return ptr.Deref(n.XMapType, "") == "atomic" }

// isKeyed is true for a list whose items are applied one by one.
func isKeyed(n node) bool { return ptr.Deref(n.XListType, "atomic") != "atomic" }

// keyOf identifies an item of a keyed list, as managedFields does.
func keyOf(item any, list node) fieldpath.PathElement {
	object, ok := item.(fields)
	if !ok || len(list.XListMapKeys) == 0 {
		return fieldpath.ValueElement(value.NewValueInterface(item))
	}
	var key value.FieldList
	for _, name := range list.XListMapKeys {
		field, set := object[name]
		if fallback := fieldOf(itemOf(list), name).Default; !set && fallback != nil {
			set = json.Unmarshal(fallback.Raw, &field) == nil
		}
		if set {
			key = append(key, value.Field{Name: name, Value: value.NewValueInterface(field)})
		}
	}
	key.Sort()
	return fieldpath.PathElement{Key: &key}
}

// compact is a value's JSON, in which 1 and 1.0 are the same.
func compact(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSuffix(text.String(), "\n")
}

// openAPI is the document that a server publishes for a group and version.
type openAPI struct {
	Components struct {
		Schemas map[string]struct {
			node
			Kinds []schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
		}
	}
}

func (doc *openAPI) define(gvk schema.GroupVersionKind) (*definition, error) {
	for _, published := range doc.Components.Schemas {
		if slices.Contains(published.Kinds, gvk) {
			return &definition{Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
					Name: gvk.Version, Storage: true,
					Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: new(doc.inline(published.node, nil))},
				}},
			}}, nil
		}
	}
	return nil, fmt.Errorf("the server publishes no schema for %s", gvk.Kind)
}

// inline replaces references by what they name. Within lists those that are being replaced, since some recur.
func (doc *openAPI) inline(n node, within []string) node {
	if len(n.AllOf) == 1 && n.AllOf[0].Ref != nil {
		n.Ref = n.AllOf[0].Ref
	}
	if n.Ref != nil {
		name := strings.TrimPrefix(*n.Ref, "#/components/schemas/")
		switch named := doc.Components.Schemas[name].node; {
		case strings.HasSuffix(name, ".resource.Quantity"):
			return node{Pattern: quantityMark}
		case len(named.Properties) == 0, slices.Contains(within, name):
			return node{XPreserveUnknownFields: new(true)}
		default:
			return doc.inline(named, append(within, name))
		}
	}
	n = *n.DeepCopy()
	for name, property := range n.Properties {
		n.Properties[name] = doc.inline(property, within)
	}
	if n.Items != nil {
		n.Items.Schema = new(doc.inline(itemOf(n), within))
	}
	if isMap(n) && n.AdditionalProperties.Schema != nil {
		n.AdditionalProperties.Schema = new(doc.inline(*n.AdditionalProperties.Schema, within))
	}
	return n
}
