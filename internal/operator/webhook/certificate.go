package webhook

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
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

// rotate returns what the Secret should hold now.
func rotate(data map[string][]byte, host string, now time.Time) (map[string][]byte, error) {
	_, servingUsable := usablePair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey], host, now)
	next, nextUsable := usablePair(data[nextCrt], data[nextKey], host, now)
	if servingUsable && nextUsable && now.Sub(next.Leaf.NotBefore) < rotateAfter {
		return data, nil
	}
	rotated := map[string][]byte{previousCrt: data[corev1.TLSCertKey], corev1.TLSCertKey: data[nextCrt], corev1.TLSPrivateKeyKey: data[nextKey]}
	var err error
	if !nextUsable {
		if rotated[corev1.TLSCertKey], rotated[corev1.TLSPrivateKeyKey], err = generate(host, now); err != nil {
			return nil, err
		}
	}
	rotated[nextCrt], rotated[nextKey], err = generate(host, now)
	return rotated, err
}

// usablePair also rules out a certificate from the future, which a wrong clock leaves behind.
func usablePair(certificate, key []byte, host string, now time.Time) (tls.Certificate, bool) {
	pair, err := tls.X509KeyPair(certificate, key)
	return pair, err == nil && pair.Leaf.VerifyHostname(host) == nil && now.After(pair.Leaf.NotBefore) && now.Before(pair.Leaf.NotAfter)
}

// generate makes a self-signed certificate. client-go's helper can't be told the time.
func generate(host string, now time.Time) (certificate, key []byte, _ error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, nil, err
	}
	key, err = keyutil.MarshalPrivateKeyToPEM(private)
	return encodeCertificate(der), key, err
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
}
