package operator

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"

	"github.com/snug-k8s/snug/internal/kube"
)

// readCluster waits out an outage of the API server, and fails only for what a person has to mend.
func (r *replica) readCluster(ctx context.Context) (*kube.View, error) {
	server, err := discovery.NewDiscoveryClientForConfig(r.config)
	if err != nil {
		return nil, err
	}
	for wait := time.Second; ; wait = min(2*wait, 15*time.Second) {
		// A server that is starting may deny what it allows a moment later.
		starting := outage(server.RESTClient().Get().AbsPath("/readyz").Timeout(10 * time.Second).MaxRetries(0).Do(ctx).Error())
		view, err := r.watch(ctx)
		if err == nil || ctx.Err() != nil || !starting && !outage(err) {
			return view, err
		}
		r.health.delayed.Store(true)
		r.Log.Error(err, "The cluster can't be read yet; trying again")
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-r.Clock.After(wait):
		}
	}
}

// watch leaves nothing running if it fails.
func (r *replica) watch(ctx context.Context) (_ *kube.View, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer func() {
		if err != nil {
			stop()
		}
	}()
	return kube.Watch(ctx, r.config, kube.Options{StateNamespace: r.StateNamespace, Clock: r.Clock, Log: r.Log})
}

// outage is true for an error that may pass by itself.
func outage(err error) bool {
	if answer, answered := errors.AsType[*apierrors.StatusError](err); answered {
		code := answer.Status().Code
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return err != nil && !untrusted
}
