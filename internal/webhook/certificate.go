package webhook

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The Secret holds the certificate in use, the one before and the one to come. The API server
// trusts all three, so replicas can switch at different moments without a failed call.
const (
	secretName  = "snug-webhook"
	previousCrt = "previous.crt"
	nextCrt     = "next.crt"
	nextKey     = "next.key"

	rotateAfter = 90 * 24 * time.Hour
	// lifetime covers a turn as the next, one in use and one as the previous, with one to spare.
	lifetime = 4 * rotateAfter
)

type keys struct {
	serving tls.Certificate
	bundle  []byte
}

// loadKeys returns nil until the leader has made a certificate.
func (w *Webhook) loadKeys(ctx context.Context, leads bool) (*keys, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: w.StateNamespace, Name: secretName}}
	if err := w.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if leads {
		if err := w.storeRotated(ctx, secret); err != nil {
			return nil, fmt.Errorf("storing the certificate: %w", err)
		}
	}
	data := secret.Data
	serving, usable := usablePair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey], w.host, w.Clock.Now())
	if !usable {
		return nil, nil
	}
	return &keys{serving, slices.Concat(data[previousCrt], data[corev1.TLSCertKey], data[nextCrt])}, nil
}

func (w *Webhook) storeRotated(ctx context.Context, secret *corev1.Secret) error {
	rotated, err := rotate(secret.Data, w.host, w.Clock.Now())
	if err != nil || maps.EqualFunc(rotated, secret.Data, slices.Equal) {
		return err
	}
	if secret.Data = rotated; secret.ResourceVersion == "" {
		return w.Client.Create(ctx, secret)
	}
	return w.Client.Update(ctx, secret)
}

// rotate returns what the Secret should hold now.
func rotate(data map[string][]byte, host string, now time.Time) (map[string][]byte, error) {
	_, servingUsable := usablePair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey], host, now)
	next, nextUsable := usablePair(data[nextCrt], data[nextKey], host, now)
	if servingUsable && nextUsable && now.Sub(next.Leaf.NotBefore) < rotateAfter {
		return data, nil
	}
	generate := func() (certificate, key []byte, _ error) {
		return cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: host, MaxAge: lifetime})
	}
	rotated := map[string][]byte{previousCrt: data[corev1.TLSCertKey], corev1.TLSCertKey: data[nextCrt], corev1.TLSPrivateKeyKey: data[nextKey]}
	var err error
	if !nextUsable {
		if rotated[corev1.TLSCertKey], rotated[corev1.TLSPrivateKeyKey], err = generate(); err != nil {
			return nil, err
		}
	}
	rotated[nextCrt], rotated[nextKey], err = generate()
	return rotated, err
}

func usablePair(certificate, key []byte, host string, now time.Time) (tls.Certificate, bool) {
	pair, err := tls.X509KeyPair(certificate, key)
	return pair, err == nil && pair.Leaf.VerifyHostname(host) == nil && now.Before(pair.Leaf.NotAfter)
}
