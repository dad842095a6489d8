// Package webhook sizes pods as they are created. It fails open: with snug down, a pod starts as its template says.
package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
	Sizer          *Sizer
	Client         client.Client
	StateNamespace string
	Interval       time.Duration
	Metrics        prometheus.Registerer
	Clock          clock.WithTicker
	Log            logr.Logger
}

// Webhook serves admission requests, and keeps its own certificate and registration.
type Webhook struct {
	Options
	Needs
	// host is the name that the API server checks the certificate for.
	host        string
	certificate atomic.Pointer[tls.Certificate]
	// token is the Secret's.
	token      atomic.Pointer[[]byte]
	admissions *prometheus.CounterVec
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
	w.admissions = promauto.With(needs.Metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "snug_admissions_total", Help: "Calls of the webhook for a new pod.",
	}, []string{"result"})
	for _, result := range []string{sized, unchanged, failed} {
		w.admissions.WithLabelValues(result)
	}
	if options.URL != "" {
		parsed, err := url.Parse(options.URL)
		if err != nil {
			return nil, err
		}
		w.host = parsed.Hostname()
	}
	return w, nil
}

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
	routes.HandleFunc("POST "+podsPath+"/{password}", w.guard(w.admit))
	routes.HandleFunc("POST "+probePath+"/{password}", w.guard(answerProbe))
	server := &http.Server{
		Handler:     routes,
		ErrorLog:    slog.NewLogLogger(logr.ToSlogHandler(w.Log), slog.LevelWarn),
		ReadTimeout: 10 * time.Second,
		IdleTimeout: 90 * time.Second,
		TLSConfig: &tls.Config{
			MinVersion:     tls.VersionTLS12,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return w.certificate.Load(), nil },
		},
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		w.follow(ctx)
		drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeoutSeconds*time.Second)
		defer cancel()
		_ = server.Shutdown(drain) // a request that is cut off fails open
	}()
	if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	<-drained
	return nil
}

// Ready is a readiness check.
func (w *Webhook) Ready() error {
	if w.Address != Off && w.certificate.Load() == nil {
		return errors.New("the webhook has no certificate yet")
	}
	return nil
}
