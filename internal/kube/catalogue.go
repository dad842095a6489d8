package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// catalogue is what the server serves. It asks each thing once, however many kinds are looked up.
type catalogue struct {
	groups    func() (*metav1.APIGroupList, error)
	resources func(schema.GroupVersion) ([]metav1.APIResource, error)
}

// servedKind is a kind in the version that the server prefers, which is the one that an HPA scales it through.
type servedKind struct {
	schema.GroupVersionResource
	namespaced, scalable bool
}

func (v *View) newCatalogue(ctx context.Context) *catalogue {
	asked := map[schema.GroupVersion]func() ([]metav1.APIResource, error){}
	return &catalogue{
		groups: sync.OnceValues(func() (*metav1.APIGroupList, error) {
			groups := &metav1.APIGroupList{}
			return groups, v.discover(ctx, groups)
		}),
		resources: func(version schema.GroupVersion) ([]metav1.APIResource, error) {
			if asked[version] == nil {
				asked[version] = sync.OnceValues(func() ([]metav1.APIResource, error) { return v.resourcesOf(ctx, version) })
			}
			return asked[version]()
		},
	}
}

func (v *View) resourcesOf(ctx context.Context, version schema.GroupVersion) ([]metav1.APIResource, error) {
	var served metav1.APIResourceList
	err := v.discover(ctx, &served, version.Group, version.Version)
	return served.APIResources, err
}

func (v *View) discover(ctx context.Context, into runtime.Object, path ...string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return v.typed.Discovery().RESTClient().Get().AbsPath("/apis").Suffix(path...).Do(ctx).Into(into)
}

func (c *catalogue) find(kind schema.GroupKind) (servedKind, error) {
	groups, err := c.groups()
	if err != nil {
		return servedKind{}, fmt.Errorf("listing the API groups: %w", err)
	}
	var versions []metav1.GroupVersionForDiscovery
	if i := slices.IndexFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == kind.Group }); i >= 0 {
		versions = groups.Groups[i].Versions
	}
	// The preferred version comes first.
	for _, listed := range versions {
		version := kind.WithVersion(listed.Version).GroupVersion()
		resources, err := c.resources(version)
		if err != nil {
			return servedKind{}, fmt.Errorf("listing the kinds of %s: %w", version, err)
		}
		for _, resource := range resources {
			if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
				scalable := slices.ContainsFunc(resources, func(r metav1.APIResource) bool { return r.Name == resource.Name+"/scale" })
				return servedKind{version.WithResource(resource.Name), resource.Namespaced, scalable}, nil
			}
		}
	}
	return servedKind{}, errors.New("the API server doesn't serve it")
}
