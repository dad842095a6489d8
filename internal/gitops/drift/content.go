package drift

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/snug-k8s/snug/internal/gitops/convert"
	"github.com/snug-k8s/snug/internal/gitops/crd"
)

// current is a manifest in the API version that the cluster speaks, and the fields that its written version lacks.
func current(o *unstructured.Unstructured) (*unstructured.Unstructured, []string, error) {
	if !crd.Is(o) {
		o, notes, err := convert.ToCurrent(o)
		return o.DeepCopy(), notes.Foreign, err
	}
	parsed, err := crd.Parse(o)
	if err != nil {
		return nil, nil, err
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(parsed)
	return &unstructured.Unstructured{Object: object}, nil, err
}

// content is a copy of an object without what only the server writes.
func content(o *unstructured.Unstructured) *unstructured.Unstructured {
	o = o.DeepCopy()
	delete(o.Object, "status")
	for name := range strings.FieldsSeq("uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds managedFields selfLink") {
		unstructured.RemoveNestedField(o.Object, "metadata", name)
	}
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return o
}

// stored is the part of a manifest that the server would keep, and the paths of the rest.
func stored(written *unstructured.Unstructured, d *definition) (*unstructured.Unstructured, []string, error) {
	written = content(written)
	pruned, err := crd.Pruned(d, written)
	if err != nil {
		return nil, nil, err
	}
	// Malformed metadata shows as a change, which the server then refuses.
	_, _, unknown, _ := objectmeta.GetObjectMetaWithOptions(written.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	for _, path := range unknown {
		pruned = append(pruned, "metadata."+strings.TrimPrefix(path, "metadata."))
	}
	drop(written.Object, "", pruned)
	if isSecret(written) {
		err = encodeStringData(written)
	}
	return written, pruned, err
}

// drop removes the fields at some paths, and those that are null.
func drop(value any, path string, paths []string) {
	switch value := value.(type) {
	case fields:
		for name, field := range value {
			if path := strings.TrimPrefix(path+"."+name, "."); field == nil || slices.Contains(paths, path) {
				delete(value, name)
			} else {
				drop(field, path, paths)
			}
		}
	case []any:
		for i, item := range value {
			drop(item, fmt.Sprintf("%s[%d]", path, i), paths)
		}
	}
}

// typed passes an object through its Go type, as the server does: hostNetwork: false goes, and runAsUser: 0 stays.
// It gives false for an object that has no such type, or doesn't fit it.
func typed(o *unstructured.Unstructured) (fields, bool) {
	object, err := scheme.Scheme.New(o.GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(o.Object, object, true) != nil {
		return nil, false
	}
	passed, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	return passed, err == nil
}

func isSecret(o *unstructured.Unstructured) bool {
	return o.GetKind() == "Secret" && o.GroupVersionKind().Group == ""
}

func encodeStringData(secret *unstructured.Unstructured) error {
	plain, isObject := secret.Object["stringData"].(fields)
	if !isObject {
		return nil
	}
	delete(secret.Object, "stringData")
	for key, value := range plain {
		text, ok := value.(string)
		// The library's errors quote the value.
		if !ok || unstructured.SetNestedField(secret.Object, base64.StdEncoding.EncodeToString([]byte(text)), "data", key) != nil {
			return fmt.Errorf("stringData[%q] must be a string, and data a map: put the value in quotes", key)
		}
	}
	return nil
}
