package kube

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/snug-k8s/snug/internal/model/untyped"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// TemplateContainers asks the API server which containers a workload of a built-in kind has in its pod template.
// Any other container of its pods was injected.
func (v *View) TemplateContainers(ctx context.Context, link workload.Link) (names []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	resource := schema.GroupVersionResource{Group: link.Group, Version: "v1", Resource: strings.ToLower(link.Kind) + "s"}
	object, err := v.dynamic.Resource(resource).Namespace(link.Namespace).Get(ctx, link.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	holder := object.Object
	if link.Kind == "CronJob" {
		holder = untyped.At[untyped.Object](holder, "spec", "jobTemplate")
	}
	spec := untyped.At[untyped.Object](holder, "spec", "template", "spec")
	for _, container := range slices.Concat(untyped.Objects(spec, "initContainers"), untyped.Objects(spec, "containers")) {
		names = append(names, untyped.Text(container, "name"))
	}
	return names, nil
}
