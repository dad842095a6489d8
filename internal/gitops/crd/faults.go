package crd

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Kind is a class of fault.
type Kind string

// The kinds of fault.
const (
	// NotStructural is a schema that the server refuses.
	NotStructural Kind = "NotStructural"
	// PrunesField is a schema that the server accepts, and that silently drops data.
	PrunesField Kind = "PrunesField"
	// TooLargeForApply is a CRD that client-side kubectl apply can't install.
	TooLargeForApply Kind = "TooLargeForApply"
)

// Fault is something wrong with a CRD.
type Fault struct {
	Kind Kind
	// Path holds keys into the object as written, with list indexes in decimal.
	Path    []string
	Message string
}

// Faults lists what is wrong with a CRD as it is written.
func Faults(o *unstructured.Unstructured) ([]Fault, error) {
	d, err := Parse(o)
	if err != nil {
		return nil, err
	}
	var faults []Fault
	add := func(kind Kind, path []string, message string) {
		fault := Fault{kind, path, message}
		if kind != "" && !slices.ContainsFunc(faults, func(f Fault) bool { return f.Message == message && slices.Equal(f.Path, path) }) {
			faults = append(faults, fault)
		}
	}
	for _, c := range repairSchemas(d, o) {
		add(c.kind, c.at.path, c.fault())
	}
	// What is left has no repair.
	for i, v := range d.Spec.Versions {
		s, err := structural(schemaOf(&v))
		if err != nil {
			add(NotStructural, schemaPath(o, i), err.Error())
			continue
		}
		for _, problem := range schema.ValidateStructural(nil, s) {
			add(NotStructural, append(schemaPath(o, i), Steps(problem.Field)...), problem.Error())
		}
	}
	size, err := annotationsAfterApply(o)
	if size > validation.TotalAnnotationSizeLimitB {
		add(TooLargeForApply, []string{"metadata", "name"},
			fmt.Sprintf("client-side apply copies it into an annotation, which makes %d bytes where %d are allowed", size, validation.TotalAnnotationSizeLimitB))
	}
	return faults, err
}

// annotationsAfterApply is the size of o's annotations once kubectl has added its compact JSON to them.
func annotationsAfterApply(o *unstructured.Unstructured) (int, error) {
	o = o.DeepCopy()
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	content, err := json.Marshal(o.Object)
	size := len(corev1.LastAppliedConfigAnnotation) + len(content) + len("\n")
	for key, value := range o.GetAnnotations() {
		size += len(key) + len(value)
	}
	return size, err
}

// Steps splits a path as the API server writes one, such as spec.ports[0].name.
func Steps(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) })
}
