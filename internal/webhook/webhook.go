// Package webhook sizes pods as they are created. It fails open: with snug down, a pod starts as its template says.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/snug-k8s/snug/internal/cluster"
)

// Off is the address of a webhook that doesn't listen.
const Off = "0"

// Options are the webhook's flags.
type Options struct {
	Address string
	// URL is where the API server reaches Address. Without it, it calls the Service snug in the state namespace.
	URL string
	// SkipNamespaces are left alone, as is the state namespace.
	SkipNamespaces []string
}

// Needs are what the webhook shares with the rest of the operator.
type Needs struct {
	View   *cluster.View
	Client client.Client
	// Elected closes when this replica may write the certificate and the registration.
	Elected         <-chan struct{}
	StateNamespace  string
	RecommenderName string
	Interval        time.Duration
	Clock           clock.WithTicker
	Log             logr.Logger
}

// Webhook serves admission requests, and keeps its own certificate and registration.
type Webhook struct {
	Options
	Needs
	// host is the name that the API server checks the certificate for.
	host        string
	certificate atomic.Pointer[tls.Certificate]
}

// Validate names a flag that can't work.
func (o Options) Validate() error {
	if o.URL == "" {
		return nil
	}
	if parsed, err := url.Parse(o.URL); err != nil || parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.Path != "" && parsed.Path != "/" {
		return fmt.Errorf("--webhook-url %q is not of the form https://HOST:PORT", o.URL)
	}
	if o.Address == Off {
		return errors.New("--webhook-url needs --webhook-address, such as 127.0.0.1:9443")
	}
	return nil
}

// New returns a Webhook, which does nothing if its address is Off.
func New(options Options, needs Needs) (*Webhook, error) {
	w := &Webhook{Options: options, Needs: needs, host: name + "." + needs.StateNamespace + ".svc"}
	if options.URL != "" {
		parsed, err := url.Parse(options.URL)
		if err != nil {
			return nil, err
		}
		w.host = parsed.Hostname()
	}
	return w, nil
}

// maxRequestBytes is twice what the API server stores of one object.
const maxRequestBytes = 3 << 20

// Run serves until the context ends.
func (w *Webhook) Run(ctx context.Context) error {
	if w.Address == Off {
		return nil
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", w.Address)
	if err != nil {
		return fmt.Errorf("--webhook-address: %w", err)
	}
	routes := http.NewServeMux()
	routes.Handle("POST "+podsPath, &admission.Webhook{Handler: admission.HandlerFunc(w.admit)})
	routes.Handle("POST "+probePath, &admission.Webhook{Handler: admission.HandlerFunc(answerProbe)})
	server := &http.Server{
		Handler:     http.MaxBytesHandler(routes, maxRequestBytes),
		ReadTimeout: 10 * time.Second,
		IdleTimeout: 90 * time.Second,
		TLSConfig: &tls.Config{
			MinVersion:     tls.VersionTLS12,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return w.certificate.Load(), nil },
		},
	}
	go func() {
		w.maintain(ctx)
		drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeoutSeconds*time.Second)
		defer cancel()
		_ = server.Shutdown(drain) // a request that is cut off fails open
	}()
	if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Ready is a readiness check.
func (w *Webhook) Ready(*http.Request) error {
	if w.Address != Off && w.certificate.Load() == nil {
		return errors.New("the webhook has no certificate yet")
	}
	return nil
}

// maintain keeps the certificate and the registration current until the context ends.
func (w *Webhook) maintain(ctx context.Context) {
	elected, leads := w.Elected, false
	for {
		wait := min(w.Interval, time.Minute)
		if err := w.refresh(ctx, leads); err != nil && ctx.Err() == nil {
			w.Log.Error(err, "Keeping the webhook's certificate and registration failed")
		} else if w.certificate.Load() == nil {
			wait = min(wait, time.Second)
		}
		select {
		case <-ctx.Done():
			return
		case <-elected:
			elected, leads = nil, true
		case <-w.Clock.After(wait):
		}
	}
}

func (w *Webhook) refresh(ctx context.Context, leads bool) error {
	keys, err := w.loadKeys(ctx, leads)
	if err != nil || keys == nil {
		return err
	}
	w.certificate.Store(&keys.serving)
	if !leads {
		return nil
	}
	return w.register(ctx, keys.bundle)
}
