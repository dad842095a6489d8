package cli

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/snug-k8s/snug/internal/gitops/manifest"
	"github.com/snug-k8s/snug/internal/kube"
)

func vpaNamespaces(objects []manifest.Object) (namespaces []string) {
	for _, o := range objects {
		if o.GetKind() == "VerticalPodAutoscaler" {
			namespaces = append(namespaces, o.GetNamespace())
		}
	}
	return namespaces
}

// snugServesVPAs is true where snug run has stored history, and sees no upstream VPA to give way to in these namespaces.
func snugServesVPAs(ctx context.Context, config *rest.Config, options kube.Options, namespaces []string) (bool, error) {
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return false, err
	}
	records, err := client.Resource(kube.RecordsResource()).Namespace(options.StateNamespace).List(ctx, metav1.ListOptions{Limit: 1})
	if apierrors.IsNotFound(err) || err == nil && len(records.Items) == 0 {
		return false, nil
	} else if err != nil {
		return false, err
	}
	ctx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	view, err := kube.Watch(ctx, config, options)
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(namespaces, func(namespace string) bool { return view.Facts().UpstreamVPAIn(namespace) != "" }), nil
}
