package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	snugv1 "github.com/snug-k8s/snug/api/v1"
)

// feed is one resource to watch, and what to keep of each object.
type feed struct {
	resource  schema.GroupVersionResource
	example   runtime.Object
	list      cache.ListWithContextFunc
	watch     cache.WatchFuncWithContext
	transform cache.TransformFunc
	// name limits the feed to one object.
	name    string
	handler cache.ResourceEventHandler
}

func (v *View) core(resource, namespace string, example runtime.Object, transform cache.TransformFunc) feed {
	source := cache.NewFilteredListWatchFromClient(v.typed.CoreV1().RESTClient(), resource, namespace, func(*metav1.ListOptions) {})
	return feed{
		resource: corev1.SchemeGroupVersion.WithResource(resource), example: example, transform: transform,
		list: source.ListWithContext, watch: source.WatchWithContext,
	}
}

// metadataOnly keeps no labels of a go-between that has a controller, since nothing selects it.
func (v *View) metadataOnly(resource schema.GroupVersionResource, namespace string, goBetween bool) feed {
	client := v.metadata.Resource(resource).Namespace(namespace)
	return feed{
		resource: resource, example: &metav1.PartialObjectMetadata{}, watch: client.Watch,
		list: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return client.List(ctx, o) },
		transform: strip(func(object *metav1.PartialObjectMetadata) *metav1.ObjectMeta {
			meta := identity(object)
			if !goBetween || len(meta.OwnerReferences) == 0 {
				meta.Labels, meta.Annotations = object.Labels, goldilocksOnly(object.Annotations)
			}
			return &meta
		}),
	}
}

// custom reads objects untyped and converts each on its own, so that one bad object can't fail the list.
func (v *View) custom(resource schema.GroupVersionResource, namespace string, convert func(*unstructured.Unstructured) metav1.Object) feed {
	client := v.dynamic.Resource(resource).Namespace(namespace)
	return feed{
		resource: resource, example: &unstructured.Unstructured{}, watch: client.Watch, transform: strip(convert),
		list: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return client.List(ctx, o) },
	}
}

// watch starts a feed. It lists once first, because an informer would retry a denial for ever.
func (v *View) watch(ctx context.Context, f feed) (cache.SharedIndexInformer, error) {
	narrow := func(options metav1.ListOptions) metav1.ListOptions {
		if f.name != "" {
			options.FieldSelector = fields.OneTermEqualSelector("metadata.name", f.name).String()
		}
		return options
	}
	probe, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	switch _, err := f.list(probe, narrow(metav1.ListOptions{Limit: 1})); {
	case apierrors.IsNotFound(err) && f.resource.Group == snugv1.Group:
		return nil, fmt.Errorf("the CRD %s is missing: run snug install --crds-only (%w)", f.resource.GroupResource(), err)
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("snug needs list and watch on %s: %w", f.resource.GroupResource(), err)
	case err != nil:
		return nil, fmt.Errorf("listing %s: %w", f.resource.GroupResource(), err)
	}

	informer := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return f.listStripped(ctx, narrow(metav1.ListOptions{}))
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return f.watch(ctx, narrow(o))
		},
	}, f.example, 0, indexers())
	if err := informer.SetTransform(f.transform); err != nil {
		return nil, err
	}
	synced := informer.HasSynced
	if f.handler != nil {
		registration, err := informer.AddEventHandler(f.handler)
		if err != nil {
			return nil, err
		}
		synced = registration.HasSynced
	}
	v.synced = append(v.synced, synced)
	go informer.RunWithContext(ctx)
	return informer, nil
}

const targetIndex = "target"

func indexers() cache.Indexers {
	return cache.Indexers{
		cache.NamespaceIndex: cache.MetaNamespaceIndexFunc,
		targetIndex: func(object any) ([]string, error) {
			switch object := object.(type) {
			case *Binding:
				return []string{targetKey(object.Target)}, nil
			case *ReplicaScaler:
				return []string{targetKey(object.target)}, nil
			default:
				return nil, nil
			}
		},
	}
}

// handle adapts a function of the object before and after. Either is nil where there is none.
func handle[T any](changed func(before, after *T)) cache.ResourceEventHandler {
	as := func(object any) *T {
		if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		typed, _ := object.(*T)
		return typed
	}
	return cache.ResourceEventHandlerFuncs{
		AddFunc:    func(after any) { changed(nil, as(after)) },
		UpdateFunc: func(before, after any) { changed(as(before), as(after)) },
		DeleteFunc: func(before any) { changed(as(before), nil) },
	}
}

func (v *View) wakeOnChange(namespace string) cache.ResourceEventHandler {
	return handle(func(_, _ *corev1.ConfigMap) { v.changed(namespace) })
}

func get[T any](store cache.Store, key string) (T, bool) {
	object, _, _ := store.GetByKey(key) // an in-memory store never fails
	typed, ok := object.(T)
	return typed, ok
}

func byIndex[T any](store cache.Indexer, index, key string) []T {
	objects, _ := store.ByIndex(index, key) // fails only for an unknown index
	return typed[T](objects)
}

// inNamespace lists one namespace's objects, or all for an empty namespace.
func inNamespace[T any](store cache.Indexer, namespace string) []T {
	if namespace == metav1.NamespaceAll {
		return typed[T](store.List())
	}
	return byIndex[T](store, cache.NamespaceIndex, namespace)
}

func typed[T any](objects []any) []T {
	all := make([]T, 0, len(objects))
	for _, object := range objects {
		if one, ok := object.(T); ok {
			all = append(all, one)
		}
	}
	return all
}
