package webhook

import (
	"bytes"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestRotationServesOnlyWhatWasTrustedBefore(t *testing.T) {
	must := func(data map[string][]byte, err error) map[string][]byte {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	made := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	first := must(rotate(map[string][]byte{corev1.TLSCertKey: []byte("garbage")}, "127.0.0.1", made))
	if early := must(rotate(first, "127.0.0.1", made.Add(rotateAfter-24*time.Hour))); !bytes.Equal(early[nextCrt], first[nextCrt]) {
		t.Error("rotated early")
	}
	due := must(rotate(first, "127.0.0.1", made.Add(rotateAfter)))
	if !bytes.Equal(due[corev1.TLSCertKey], first[nextCrt]) || !bytes.Equal(due[previousCrt], first[corev1.TLSCertKey]) {
		t.Error("a rotation must serve the next certificate, and go on trusting the last")
	}
	moved := must(rotate(first, "snug.snug-system.svc", made))
	if _, usable := usablePair(moved[corev1.TLSCertKey], moved[corev1.TLSPrivateKeyKey], "snug.snug-system.svc", made); !usable {
		t.Error("a new host got no certificate")
	}
	earlier := made.AddDate(-1, 0, 0)
	mended := must(rotate(first, "127.0.0.1", earlier))
	if pair, _ := usablePair(mended[corev1.TLSCertKey], mended[corev1.TLSPrivateKeyKey], "127.0.0.1", earlier); pair.Leaf.NotBefore.After(earlier) {
		t.Error("a certificate from the future was kept")
	}
}
