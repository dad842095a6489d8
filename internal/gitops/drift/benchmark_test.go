package drift

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/gitops/manifest"
)

// scaledUp is a cluster with one CRD, in which every Cache has five replicas.
type scaledUp struct {
	client.Client
	definition *unstructured.Unstructured
}

func (scaledUp) RESTMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Cache"}, meta.RESTScopeNamespace)
	return mapper
}

func (s scaledUp) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	o := into.(*unstructured.Unstructured)
	if o.GetKind() != "Cache" {
		s.definition.DeepCopyInto(o)
		return nil
	}
	o.SetNamespace(key.Namespace)
	o.SetName(key.Name)
	return unstructured.SetNestedField(o.Object, int64(5), "spec", "replicas")
}

func (scaledUp) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

// BenchmarkDiff should take the same time per workload at each size. Each workload's replicas are left to an HPA in the files.
func BenchmarkDiff(b *testing.B) {
	const (
		definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: caches.example.com},
  spec: {group: example.com, names: {kind: Cache, plural: caches}, scope: Namespaced,
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
		documents = `
---
{apiVersion: example.com/v1, kind: Cache, metadata: {name: web-%d}, spec: {replicas: 1}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web-%[1]d},
  spec: {scaleTargetRef: {apiVersion: example.com/v1, kind: Cache, name: web-%[1]d}}}`
	)
	for _, workloads := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(workloads), func(b *testing.B) {
			text := []byte(definition)
			for i := range workloads {
				text = fmt.Appendf(text, documents, i)
			}
			set, err := manifest.Read([]string{"-"}, bytes.NewReader(text), manifest.Options{RefuseBroken: true})
			if err != nil {
				b.Fatal(err)
			}
			objects := set.Objects()
			cluster := NewCluster(scaledUp{definition: objects[0].Unstructured}, nil, "shop")
			for b.Loop() {
				results, err := cluster.Diff(b.Context(), objects[1:])
				if err != nil || results[0].State != Same || len(results[0].Notes) != 1 {
					b.Fatalf("got %+v, %v", results[:min(len(results), 1)], err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*workloads), "µs/workload")
		})
	}
}
