package webhook

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"

	corev1 "k8s.io/api/core/v1"
)

// tokenKey is where the Secret keeps what the password is made from.
const tokenKey = "token"

// guard answers only a caller who has read the registration, since an answer tells of any namespace's sizes.
// The password is in the path, because most API servers can't be made to show a webhook a credential.
func (w *Webhook) guard(answer http.HandlerFunc) http.HandlerFunc {
	return func(out http.ResponseWriter, in *http.Request) {
		if token := w.token.Load(); token == nil || subtle.ConstantTimeCompare([]byte(in.PathValue("password")), []byte(passwordOf(*token))) != 1 {
			http.NotFound(out, in)
			return
		}
		answer(out, in)
	}
}

// passwordOf turns any token into a segment that a Service's path may have.
func passwordOf(token []byte) string {
	sum := sha256.Sum256(token)
	return hex.EncodeToString(sum[:16])
}

// tokenFor keeps the token in use when the Secret is made again, so that no call fails.
func (w *Webhook) tokenFor(secret *corev1.Secret) []byte {
	if stored := secret.Data[tokenKey]; len(stored) > 0 {
		return stored
	}
	if served := w.token.Load(); served != nil {
		return *served
	}
	return []byte(rand.Text())
}
