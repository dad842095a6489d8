package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/pause"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

// switchTarget is what a pause, resume or revert covers.
type switchTarget struct {
	key string
	// subject names it in a message, and argument on a command line.
	subject, argument string
	// namespace is empty for the whole cluster.
	namespace string
}

// parseRef reads KIND/NAME as kubectl does, short names included.
func (e *env) parseRef(argument string) (kind schema.GroupVersionKind, ref workload.Ref, _ error) {
	kindName, name, _ := strings.Cut(argument, "/")
	if kindName == "" || name == "" {
		return kind, ref, fmt.Errorf("%q is not KIND/NAME, such as deployment/web", argument)
	}
	namespace, _, err := e.connection.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return kind, ref, err
	}
	mapper, err := e.connection.ToRESTMapper()
	if err != nil {
		return kind, ref, err
	}
	if kind, err = mapper.KindFor(schema.ParseGroupResource(strings.ToLower(kindName)).WithVersion("")); err != nil {
		return kind, ref, fmt.Errorf("looking up the kind %q: %w", kindName, err)
	}
	return kind, workload.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}, nil
}

func findTarget(ctx context.Context, api client.Client, kind schema.GroupVersionKind, ref workload.Ref, mustExist bool) (switchTarget, error) {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	if ref.Group == "" && ref.Kind == "Namespace" {
		if err := api.Get(ctx, client.ObjectKey{Name: ref.Name}, object); apierrors.IsNotFound(err) && mustExist {
			return switchTarget{}, fmt.Errorf("there is no namespace %s", ref.Name)
		}
		return switchTarget{pause.NamespaceKey(ref.Name), "namespace " + ref.Name, "namespace/" + ref.Name, ref.Name}, nil
	}
	if ref.Group == snugv1.Group || ref.Group == "autoscaling.k8s.io" || !ref.BuiltIn() && !ref.Custom() {
		return switchTarget{}, fmt.Errorf("a %s owns no pods: name the workload, such as deployment/web, or its namespace, such as namespace/shop", kind.Kind)
	}
	// A pause may be urgent, so a failed read stops it only where the answer decides what it covers.
	switch err := api.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object); {
	case apierrors.IsNotFound(err) && mustExist:
		return switchTarget{}, fmt.Errorf("there is no %s in namespace %s", ref, ref.Namespace)
	case client.IgnoreNotFound(err) != nil && ref.GoBetween():
		return switchTarget{}, fmt.Errorf("reading whether something owns %s: %w", ref, err)
	}
	if owner := metav1.GetControllerOf(object); owner != nil && ref.GoBetween() {
		return switchTarget{}, fmt.Errorf("%s is sized as a part of %s/%s: name that", ref, owner.Kind, owner.Name)
	}
	return switchTarget{pause.Key(ref), ref.String() + " in " + ref.Namespace, strings.ToLower(ref.Kind) + "/" + ref.Name + " -n " + ref.Namespace, ref.Namespace}, nil
}

// resumePolicy lets a policy go on that stopped after too many rollbacks.
func (e *env) resumePolicy(ctx context.Context, api client.Client, ref workload.Ref) error {
	var object snugv1.PolicyObject = &snugv1.SizingPolicy{}
	if ref.Kind == policy.FromClusterSizingPolicy.Kind() {
		object, ref.Namespace = &snugv1.ClusterSizingPolicy{}, ""
	}
	if err := api.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object); err != nil {
		return err
	}
	p := policy.OfPolicy(object)
	if p.Stopped == "" {
		fmt.Fprintf(e.ErrOut, "%s has not stopped.\n", p.FullName())
		return nil
	}
	resumed := object.DeepCopyPolicy()
	annotations := map[string]string{snugv1.ResumeAnnotation: e.clock.Now().UTC().Format(time.RFC3339Nano)}
	resumed.SetAnnotations(labels.Merge(resumed.GetAnnotations(), annotations))
	if err := api.Patch(ctx, resumed, client.MergeFrom(object)); err != nil {
		return err
	}
	fmt.Fprintf(e.ErrOut, "Resumed %s. It had stopped, since %s.\n", p.FullName(), p.Stopped)
	return nil
}
