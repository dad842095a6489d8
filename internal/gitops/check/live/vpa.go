package live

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

// HasVPAs is true if there is a VerticalPodAutoscaler among the objects.
func HasVPAs(objects []manifest.Object) bool {
	return slices.ContainsFunc(objects, func(o manifest.Object) bool { return o.GetKind() == "VerticalPodAutoscaler" })
}

// SnugServesVPAs is true where snug run has stored history, and sees no upstream VPA to give way to.
func SnugServesVPAs(ctx context.Context, config *rest.Config, options kube.Options) (bool, error) {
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
	return view.Facts().UpstreamVPA == "", nil
}
