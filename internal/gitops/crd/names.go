package crd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// checkNames finds a name that another CRD of the group has, in the cluster or among the earlier plans.
// The server would store such a CRD without complaint, and never serve it.
func (p *plan) checkNames(ctx context.Context, api client.Client, earlier []*plan) error {
	if p.live != nil && same(p.live.Status.AcceptedNames, p.wanted.Spec.Names) {
		return nil
	}
	taken := map[string]apiextensionsv1.CustomResourceDefinitionNames{}
	all := &metav1.PartialObjectMetadataList{}
	all.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind(kind + "List"))
	if err := api.List(ctx, all); err != nil {
		return err
	}
	for _, item := range all.Items {
		if _, group, _ := strings.Cut(item.Name, "."); group == p.wanted.Spec.Group {
			other, err := get(ctx, api, item.Name)
			if err != nil {
				return err
			}
			taken[other.Name] = other.Status.AcceptedNames
		}
	}
	for _, other := range earlier {
		if other.wanted.Spec.Group == p.wanted.Spec.Group {
			taken[other.wanted.Name] = other.wanted.Spec.Names
		}
	}
	delete(taken, p.wanted.Name)
	for other, names := range taken {
		for _, name := range claims(p.wanted.Spec.Names) {
			if slices.Contains(claims(names), name) {
				return fmt.Errorf("the name %s belongs to %s: choose another in spec.names", name, other)
			}
		}
	}
	return nil
}

func claims(names apiextensionsv1.CustomResourceDefinitionNames) []string {
	return append([]string{names.Plural, names.Singular, names.Kind, names.ListKind}, names.ShortNames...)
}
