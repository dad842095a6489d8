package cli

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/snug-k8s/snug/internal/kube"
)

// checkStateNamespace is for the commands that deal with the install as a whole.
func (e *env) checkStateNamespace(name string) error {
	if given := *e.connection.Namespace; given != "" {
		return fmt.Errorf("--namespace has no meaning here; did you mean --state-namespace %s?", given)
	}
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("--state-namespace %q is not a namespace's name: use up to 63 lower-case letters, digits and dashes", name)
	}
	return nil
}

// look watches the whole cluster until the context ends, with or without snug's CRDs.
func (e *env) look(ctx context.Context, stateNamespace string) (*rest.Config, *kube.View, error) {
	config, err := e.restConfig()
	if err != nil {
		return nil, nil, err
	}
	view, err := kube.Watch(ctx, config, kube.Options{StateNamespace: stateNamespace, Lenient: true, Clock: e.clock, Log: e.errorLog()})
	return config, view, err
}

// survey takes one look at the cluster.
func (e *env) survey(ctx context.Context, stateNamespace string) (*rest.Config, *kube.Facts, error) {
	ctx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	config, view, err := e.look(ctx, stateNamespace)
	if err != nil {
		return nil, nil, err
	}
	return config, view.Facts(), nil
}
