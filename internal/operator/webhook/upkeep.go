package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// period is how often the Secret is read.
func (w *Webhook) period() time.Duration { return min(max(w.Interval, time.Second), time.Minute) }

// repeat calls step every period until the context ends, and sooner while there is no certificate.
func (w *Webhook) repeat(ctx context.Context, failure string, step func() error) {
	for ctx.Err() == nil {
		if err := step(); err != nil && ctx.Err() == nil {
			w.Log.Error(err, failure)
		}
		wait := w.period()
		if w.certificate.Load() == nil {
			wait = time.Second
		}
		select {
		case <-ctx.Done():
		case <-w.Clock.After(wait):
		}
	}
}

// follow serves the Secret's certificate. It takes up a new one at second sight, by when the leader has had it trusted.
func (w *Webhook) follow(ctx context.Context) {
	var seen []byte
	w.repeat(ctx, "Reading the webhook's certificate failed", func() error {
		secret, err := w.readSecret(ctx, w.Client)
		first := w.certificate.Load() == nil
		if err == nil && first && len(secret.Data[tokenKey]) == 0 {
			// A rollout that turns the webhook on would wait for ever on a leader that has none.
			secret, err = w.storeRotated(ctx, w.Client, secret)
		}
		if err != nil {
			return err
		}
		if token := secret.Data[tokenKey]; len(token) > 0 {
			w.token.Store(&token)
		}
		current := secret.Data[corev1.TLSCertKey]
		if pair, err := tls.X509KeyPair(current, secret.Data[corev1.TLSPrivateKeyKey]); err == nil && (first || bytes.Equal(current, seen)) {
			w.certificate.Store(&pair)
		}
		seen = current
		return nil
	})
}

// Lead rotates the certificate and keeps the registration, through the leader's client, until the context ends.
func (w *Webhook) Lead(ctx context.Context, api client.Client) {
	if w.Address == Off {
		return
	}
	// When the Secret is replaced outright, the old certificate is trusted until every replica has let go of it.
	var outgoing []byte
	var graceLeft int
	w.repeat(ctx, "Keeping the webhook's certificate and registration failed", func() error {
		secret, err := w.readSecret(ctx, api)
		if err != nil {
			return err
		}
		if secret, err = w.storeRotated(ctx, api, secret); err != nil {
			return err
		}
		bundle := slices.Concat(secret.Data[previousCrt], secret.Data[corev1.TLSCertKey], secret.Data[nextCrt])
		if served := w.certificate.Load(); served != nil && !bytes.Contains(bundle, encodeCertificate(served.Leaf.Raw)) {
			outgoing, graceLeft = encodeCertificate(served.Leaf.Raw), 4
		}
		if graceLeft > 0 {
			bundle, graceLeft = append(bundle, outgoing...), graceLeft-1
		}
		return w.register(ctx, api, bundle, passwordOf(secret.Data[tokenKey]))
	})
}

// readSecret returns an empty Secret if there is none.
func (w *Webhook) readSecret(ctx context.Context, api client.Client) (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: w.StateNamespace, Name: secretName}}
	return secret, client.IgnoreNotFound(api.Get(ctx, client.ObjectKeyFromObject(secret), secret))
}

// storeRotated brings the Secret up to date. If someone else has just created it, theirs stands.
func (w *Webhook) storeRotated(ctx context.Context, api client.Client, secret *corev1.Secret) (*corev1.Secret, error) {
	rotated, err := rotate(secret.Data, w.host, w.Clock.Now())
	if err != nil {
		return secret, err
	}
	rotated = maps.Clone(rotated)
	rotated[tokenKey] = w.tokenFor(secret)
	if maps.EqualFunc(rotated, secret.Data, slices.Equal) {
		return secret, nil
	}
	secret.Data = rotated
	if secret.ResourceVersion != "" {
		return secret, api.Update(ctx, secret)
	}
	if err := api.Create(ctx, secret); !apierrors.IsAlreadyExists(err) {
		return secret, err
	}
	return w.readSecret(ctx, api)
}
