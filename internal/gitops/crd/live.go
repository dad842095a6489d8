package crd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	fieldManager = "snug"
	patience     = 2 * time.Minute
)

func get(ctx context.Context, api client.Client, name string) (*definition, error) {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind(kind))
	if err := api.Get(ctx, client.ObjectKey{Name: name}, o); err != nil {
		return nil, err
	}
	return Parse(o)
}

// write creates wanted, or puts it in the place of live. A patch would merge it with whatever an earlier
// tool installed, and the server would judge the mixture.
func write(ctx context.Context, api client.Client, live, wanted *definition, dryRun ...string) (*definition, error) {
	o, err := toUnstructured(wanted)
	if err != nil {
		return nil, err
	}
	if live == nil {
		err = api.Create(ctx, o, &client.CreateOptions{DryRun: dryRun, FieldManager: fieldManager})
	} else {
		// The server's controllers write the status at any time.
		err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			current, err := unchangedSince(ctx, api, live)
			if err != nil {
				return err
			}
			if o, err = toUnstructured(merge(current, wanted)); err != nil {
				return err
			}
			return api.Update(ctx, o, &client.UpdateOptions{DryRun: dryRun, FieldManager: fieldManager})
		})
	}
	if err != nil {
		return nil, err
	}
	return Parse(o)
}

func setStoredVersions(ctx context.Context, api client.Client, live *definition, versions []string, dryRun ...string) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current, err := unchangedSince(ctx, api, live)
		if err != nil {
			return err
		}
		current.Status.StoredVersions = versions
		o, err := toUnstructured(current)
		if err != nil {
			return err
		}
		return api.Status().Update(ctx, o, &client.SubResourceUpdateOptions{UpdateOptions: client.UpdateOptions{DryRun: dryRun, FieldManager: fieldManager}})
	})
}

// unchangedSince reads a CRD again, and fails if what was checked no longer holds.
func unchangedSince(ctx context.Context, api client.Client, checked *definition) (*definition, error) {
	current, err := get(ctx, api, checked.Name)
	if err == nil && (current.UID != checked.UID || !same(current.Spec.Versions, checked.Spec.Versions)) {
		return nil, errors.New("something else changed it meanwhile: stop that, such as by pausing a GitOps sync")
	}
	return current, err
}

// merge gives the live CRD the whole wanted spec, so that nothing of an earlier install survives in it
// but an injected CA bundle. Labels and annotations are added to those that others have set.
func merge(live, wanted *definition) *definition {
	merged := &definition{TypeMeta: wanted.TypeMeta, ObjectMeta: *live.ObjectMeta.DeepCopy(), Spec: *wanted.Spec.DeepCopy()}
	for key, value := range wanted.Labels {
		metav1.SetMetaDataLabel(&merged.ObjectMeta, key, value)
	}
	for key, value := range wanted.Annotations {
		if key != apiextensionsv1.KubeAPIApprovedAnnotation || value != unapproved || live.Annotations[key] == "" {
			metav1.SetMetaDataAnnotation(&merged.ObjectMeta, key, value)
		}
	}
	if old, hook := webhookOf(live), webhookOf(merged); old != nil && hook != nil && len(hook.CABundle) == 0 {
		hook.CABundle = old.CABundle
	}
	// Left in place, it would have the next kubectl apply merge against a spec that is gone.
	if !same(live.Spec, merged.Spec) {
		delete(merged.Annotations, corev1.LastAppliedConfigAnnotation)
	}
	return merged
}

func alike(a, b *definition) bool {
	return same(a.Spec, b.Spec) && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations)
}

func established(d *definition) bool {
	return apihelpers.IsCRDConditionTrue(d, apiextensionsv1.Established)
}

// AwaitServed waits until a CRD is established, and clients can discover its versions.
func AwaitServed(ctx context.Context, api client.Client, name string) error {
	return await(ctx, func(ctx context.Context) error {
		d, err := get(ctx, api, name)
		if err != nil {
			return err
		}
		if !established(d) || !same(d.Status.AcceptedNames, d.Spec.Names) {
			reasons := []string{"it is not established"}
			for _, condition := range d.Status.Conditions {
				if condition.Status == apiextensionsv1.ConditionFalse {
					reasons = append(reasons, condition.Message)
				}
			}
			return errors.New(strings.Join(reasons, "; "))
		}
		for _, v := range d.Spec.Versions {
			if v.Served && err == nil {
				_, err = api.RESTMapper().RESTMapping(schema.GroupKind{Group: d.Spec.Group, Kind: d.Spec.Names.Kind}, v.Name)
			}
		}
		return err
	})
}

// await tries check until it passes, and gives up with its last error.
func await(ctx context.Context, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = check(ctx)
		return last == nil, nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("after %v: %w", patience, last)
	}
	return err
}
