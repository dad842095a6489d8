package drift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/openapi"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/gitops/manifest"
	"github.com/snug-k8s/snug/internal/model/redact"
)

// Cluster compares manifests with a cluster.
type Cluster struct {
	api     client.Client
	schemas openapi.Client
	// namespace is for objects that name none.
	namespace string
	mask      *redact.Mask

	// The CRDs and autoscalers among the manifests bear on the others.
	writtenCRDs    map[schema.GroupKind][]*unstructured.Unstructured
	writtenScalers byTarget
	kinds          map[schema.GroupVersionKind]kind
	scalers        map[string]scalers
}

// NewCluster makes every write through api a dry run. Namespace is for objects that name none.
func NewCluster(api client.Client, schemas openapi.Client, namespace string) *Cluster {
	return &Cluster{api: client.NewDryRunClient(api), schemas: schemas, namespace: namespace, mask: redact.New()}
}

// Diff goes on past an object that it can't compare, and fails only if the cluster is out of reach.
func (c *Cluster) Diff(ctx context.Context, objects []manifest.Object) ([]Result, error) {
	c.writtenCRDs, c.writtenScalers = map[schema.GroupKind][]*unstructured.Unstructured{}, byTarget{}
	c.kinds, c.scalers = map[schema.GroupVersionKind]kind{}, map[string]scalers{}
	for _, o := range objects {
		if written, _, err := current(o.Unstructured); err == nil {
			written.SetNamespace(cmp.Or(o.Namespace, c.namespace))
			c.addWrittenCRD(written)
			c.writtenScalers.add(written)
		}
	}
	results := []Result{}
	for _, o := range objects {
		r := Result{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Namespace: cmp.Or(o.Namespace, c.namespace), Name: o.GetName(), File: o.File, Line: o.Line()}
		err := c.diff(ctx, o.Unstructured, &r)
		if _, unreachable := errors.AsType[*url.Error](err); unreachable || apierrors.IsUnauthorized(err) || ctx.Err() != nil {
			return nil, fmt.Errorf("reading the cluster: %w", cmp.Or(ctx.Err(), err))
		}
		switch {
		case err != nil:
			r.State, r.Notes = Unknown, append(r.Notes, err.Error())
		case r.State == Same && len(r.Changes) > 0:
			r.State = Differs
		}
		for i, change := range r.Changes {
			r.Changes[i].Line = o.Line(change.steps...)
		}
		r.hide(o.Unstructured, c.mask)
		results = append(results, r)
	}
	return results, nil
}

func (c *Cluster) diff(ctx context.Context, o *unstructured.Unstructured, r *Result) error {
	written, foreign, err := current(o)
	if err != nil {
		return err
	}
	r.prune(foreign)
	k, err := c.kindOf(ctx, written.GroupVersionKind())
	if err != nil {
		return err
	}
	if k.mapping != nil {
		written.SetGroupVersionKind(k.mapping.GroupVersionKind)
		if k.mapping.Scope.Name() == meta.RESTScopeNameRoot {
			r.Namespace = ""
		}
	}
	written.SetNamespace(r.Namespace)
	r.State = Missing
	if k.definition == nil {
		r.note("the cluster has no kind %s in %s: check the apiVersion, or install its CRD", written.GetKind(), written.GetAPIVersion())
		return nil
	}
	if written.Object["sops"] != nil && isSecret(written) {
		return errors.New("SOPS has encrypted it: decrypt it first, and give it on stdin")
	}
	written, pruned, err := stored(written, k.definition)
	if err != nil {
		return err
	}
	r.prune(pruned)
	if k.mapping == nil {
		r.note("its CRD is in the files, and not yet in the cluster")
		return nil
	}

	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(written.GroupVersionKind())
	switch err := c.api.Get(ctx, client.ObjectKeyFromObject(written), live); {
	case apierrors.IsNotFound(err):
		if r.Namespace != "" && apierrors.IsNotFound(c.api.Get(ctx, client.ObjectKey{Name: r.Namespace}, &corev1.Namespace{})) {
			r.note("the namespace %s is missing too", r.Namespace)
		}
		return nil
	case err != nil:
		return err
	case live.GetDeletionTimestamp() != nil:
		r.note("it is being deleted")
	}
	r.State = Same
	f := newForecast(live, written, k.definition)
	r.Notes = append(r.Notes, c.leaveReplicas(ctx, f, replicasPath(k.definition, live.GroupVersionKind().Version))...)
	if k.upgraded {
		r.Changes = append(r.Changes, f.estimate()...)
		return nil
	}
	return c.settle(ctx, f, r)
}
