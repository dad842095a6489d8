package cluster

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/snug-k8s/snug/internal/untyped"
)

const (
	// ownerAfterlife is how long the pods of a deleted owner still resolve.
	ownerAfterlife = time.Hour
	// recheckOwnersAfter is how soon a new permission, or a CRD's new /scale, is noticed.
	recheckOwnersAfter = 10 * time.Minute
)

func (v *View) watchBuiltInOwner(ctx context.Context, kind schema.GroupVersionKind) error {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return v.watchOwner(ctx, kind, resource)
}

func (v *View) watchOwner(ctx context.Context, kind schema.GroupVersionKind, resource schema.GroupVersionResource) error {
	f := v.metadataOnly(resource, v.options.Namespace)
	f.handler = handle(func(before, after *metav1.ObjectMeta) {
		if before != nil && (after == nil || after.UID != before.UID) {
			v.Owners.Delete(before, v.options.Clock.Now())
		}
		if after != nil {
			v.Owners.Put(kind, after)
		}
	})
	_, err := v.watch(ctx, f)
	return err
}

// customOwner is a kind of custom resource at which some chain ends.
type customOwner struct {
	kind    schema.GroupVersionKind
	watched bool
	checked time.Time
}

// followCustomOwners reads further up the chains, where it is allowed to. Sizing needs none of it.
func (v *View) followCustomOwners(ctx context.Context) {
	now := v.options.Clock.Now()
	v.Owners.Forget(now.Add(-ownerAfterlife))
	for more := true; more; {
		more = false
		v.findCustomOwners()
		for _, owner := range v.customOwners {
			if owner.checked.IsZero() || now.Sub(owner.checked) >= recheckOwnersAfter {
				wasWatched := owner.watched
				owner.checked = now
				if err := v.checkCustomOwner(ctx, owner); err != nil {
					v.options.Log.V(1).Info("An owner kind can't be read", "kind", owner.kind, "cause", err.Error())
				}
				more = more || owner.watched != wasWatched
			}
		}
	}
}

func (v *View) findCustomOwners() {
	note := func(owners []metav1.OwnerReference) {
		for _, owner := range owners {
			kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
			if kind.Group != "" && kind.Group != "apps" && kind.Group != "batch" && v.customOwners[kind.GroupKind()] == nil {
				v.customOwners[kind.GroupKind()] = &customOwner{kind: kind}
			}
		}
	}
	for _, pod := range typed[*Pod](v.pods.GetStore().List()) {
		note(pod.OwnerReferences)
	}
	v.Owners.Each(func(object metav1.Object) { note(object.GetOwnerReferences()) })
}

func (v *View) checkCustomOwner(ctx context.Context, owner *customOwner) error {
	call, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var served metav1.APIResourceList
	if err := v.typed.Discovery().RESTClient().Get().AbsPath("/apis", owner.kind.Group, owner.kind.Version).Do(call).Into(&served); err != nil {
		return err
	}
	for _, resource := range served.APIResources {
		// Subresources come after their resource.
		if resource.Kind != owner.kind.Kind {
			continue
		}
		gvr := owner.kind.GroupVersion().WithResource(resource.Name)
		if err := v.readReplicasPath(call, owner.kind, gvr); apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			v.Owners.SetReplicasPath(owner.kind.GroupKind(), "")
		} else if err != nil {
			return err
		}
		if owner.watched || !resource.Namespaced {
			return nil
		}
		if err := v.watchOwner(ctx, owner.kind, gvr); err != nil {
			return err
		}
		owner.watched = true
		cache.WaitForCacheSync(call.Done(), v.synced[len(v.synced)-1])
		return nil
	}
	return nil
}

func (v *View) readReplicasPath(ctx context.Context, kind schema.GroupVersionKind, resource schema.GroupVersionResource) error {
	definitions := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	crd, err := v.dynamic.Resource(definitions).Get(ctx, resource.GroupResource().String(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, version := range untyped.Objects(crd.Object, "spec", "versions") {
		if version["name"] == kind.Version {
			v.Owners.SetReplicasPath(kind.GroupKind(), untyped.Text(version, "subresources", "scale", "specReplicasPath"))
		}
	}
	return nil
}
