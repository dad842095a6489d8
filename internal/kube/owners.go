package kube

import (
	"context"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/snug-k8s/snug/internal/model/untyped"
	"github.com/snug-k8s/snug/internal/model/workload"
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
	f := v.metadataOnly(resource, v.options.Namespace, workload.Ref{Group: kind.Group, Kind: kind.Kind}.GoBetween())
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
	// synced is nil until the kind is watched.
	synced     cache.InformerSynced
	found, due time.Time
	// failing is set once a failure has been logged.
	failing bool
}

// followCustomOwners reads further up the chains, where it is allowed to. Sizing needs none of it.
// A look that fails changes nothing that is known, and is repeated by the next survey.
func (v *View) followCustomOwners(ctx context.Context) {
	now := v.options.Clock.Now()
	v.Owners.Forget(now.Add(-ownerAfterlife))
	kinds, checked := v.newCatalogue(ctx), map[schema.GroupKind]bool{}
	for more := true; more; {
		more = false
		v.findCustomOwners(now)
		for kind, owner := range v.customOwners {
			if checked[kind] || now.Before(owner.due) {
				continue
			}
			unwatched := owner.synced == nil
			err := v.checkCustomOwner(ctx, kinds, kind, owner)
			if err == nil {
				// The waits grow, so that a denial that passes is not believed for long.
				owner.due = now.Add(min(now.Sub(owner.found), recheckOwnersAfter))
			} else if !owner.failing && ctx.Err() == nil {
				v.options.Log.Error(err, "An owner kind can't be looked up; until it can, nothing new is known of its /scale or its own owners", "kind", kind.String())
			}
			checked[kind], owner.failing, more = true, err != nil, more || unwatched && owner.synced != nil
		}
	}
}

// findCustomOwners goes by group and kind alone. The version in an owner reference may be outdated, or any tenant's invention.
func (v *View) findCustomOwners(now time.Time) {
	named := map[schema.GroupKind]bool{}
	note := func(owners []metav1.OwnerReference) {
		for _, owner := range owners {
			if ref := workload.RefTo("", owner.APIVersion, owner.Kind, ""); ref.Custom() {
				named[ref.GroupKind()] = true
			}
		}
	}
	for _, pod := range typed[*Pod](v.pods.GetStore().List()) {
		note(pod.OwnerReferences)
	}
	v.Owners.Each(func(object metav1.Object) { note(object.GetOwnerReferences()) })
	maps.DeleteFunc(v.customOwners, func(kind schema.GroupKind, owner *customOwner) bool { return !named[kind] && owner.synced == nil })
	for kind := range named {
		if v.customOwners[kind] == nil {
			v.customOwners[kind] = &customOwner{found: now}
		}
	}
}

// checkCustomOwner records the kind's /scale last, since that marks its chains as known.
func (v *View) checkCustomOwner(ctx context.Context, kinds *catalogue, kind schema.GroupKind, owner *customOwner) error {
	served, err := kinds.find(kind)
	if err != nil {
		return err
	}
	if owner.synced == nil && served.namespaced {
		switch err := v.watchOwner(ctx, kind.WithVersion(served.Version), served.GroupVersionResource); {
		case err == nil:
			owner.synced = v.synced[len(v.synced)-1]
		case apierrors.IsForbidden(err):
			v.options.Log.V(1).Info("An owner kind can't be read", "kind", kind.String(), "cause", err.Error())
		default:
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if owner.synced != nil && !cache.WaitForCacheSync(ctx.Done(), owner.synced) {
		return fmt.Errorf("listing %s: %w", served.GroupResource(), ctx.Err())
	}
	path, err := v.replicasPath(ctx, served)
	if err == nil {
		v.Owners.SetReplicasPath(kind, path)
	} else if v.toleratesDenial(err) {
		v.noteGap("customresourcedefinitions.apiextensions.k8s.io", err)
		return nil
	}
	return err
}

func (v *View) replicasPath(ctx context.Context, served servedKind) (string, error) {
	if !served.scalable {
		return "", nil
	}
	definitions := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	crd, err := v.dynamic.Resource(definitions).Get(ctx, served.GroupResource().String(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil // the kinds of an aggregated API have no CRD
	}
	if err != nil {
		return "", fmt.Errorf("reading the CRD %s: %w", served.GroupResource(), err)
	}
	for _, version := range untyped.Objects(crd.Object, "spec", "versions") {
		if version["name"] == served.Version {
			return untyped.Text(version, "subresources", "scale", "specReplicasPath"), nil
		}
	}
	return "", fmt.Errorf("the CRD %s has no version %s", crd.GetName(), served.Version)
}
