package e2e

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/snug-k8s/snug/test/loopback"

	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
)

// replica is an operator that reaches the API server through a proxy of its own, which notes its
// writes and can strike at a chosen one.
type replica struct {
	process                  *exec.Cmd
	health, metrics, webhook string
	upstream                 http.Handler

	mu   sync.Mutex
	sent []apiCall
	trap trap
}

type apiCall struct {
	method, path, body string
	// refuse answers with an HTTP error, in place of the API server.
	refuse func(code int)
}

func (c apiCall) resizes(owner string) bool {
	return strings.HasSuffix(c.path, "/resize") && strings.Contains(c.path, "/pods/"+owner+"-")
}

// trap sees each call, and may pass it on with forward. The replica's answer is held until it returns.
type trap func(r *replica, call apiCall, forward func())

// startReplica runs the webhook too, if it is given the URL that all replicas share.
func (w *world) startReplica(command, webhookURL string, onCall trap, flags ...string) *replica {
	t := w.t
	target, err := url.Parse(w.Config.Host)
	must(t, err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.ErrorLog = log.New(io.Discard, "", 0)
	upstream.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(w.Config))
	must(t, err)
	r := &replica{health: loopback.Reserve(t), metrics: loopback.Reserve(t), webhook: loopback.Reserve(t), upstream: upstream, trap: onCall}
	proxy := httptest.NewUnstartedServer(r)
	proxy.Config.ErrorLog = upstream.ErrorLog
	proxy.StartTLS()
	authority := filepath.Join(t.TempDir(), "proxy.crt")
	must(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}), 0o600))

	if webhookURL != "" {
		flags = append(flags, "--webhook-address="+r.webhook, "--webhook-url="+webhookURL)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.process = w.start(command, slices.Concat([]string{
		"--server=" + proxy.URL, "--certificate-authority=" + authority, "--health-address=" + r.health, "--metrics-address=" + r.metrics,
		"--leader-elect", "--leader-elect-lease-duration=6s",
	}, flags)...)
	t.Cleanup(func() {
		r.signal(syscall.SIGKILL)
		_ = r.process.Wait() // reports the kill
		proxy.Close()
	})
	return r
}

func (r *replica) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	body, err := io.ReadAll(in.Body)
	if err != nil {
		return
	}
	in.Body = io.NopCloser(bytes.NewReader(body))
	call := apiCall{in.Method, in.URL.Path, string(body), func(code int) { http.Error(out, http.StatusText(code), code) }}
	r.mu.Lock()
	if in.Method != http.MethodGet && !strings.Contains(call.path, "/leases") {
		r.sent = append(r.sent, call)
	}
	trap := r.trap
	r.mu.Unlock()
	if forward := func() { r.upstream.ServeHTTP(out, in) }; trap == nil {
		forward()
	} else {
		trap(r, call, forward)
	}
}

func (r *replica) setTrap(trap trap) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trap = trap
}

// writes lists all but those of the Lease.
func (r *replica) writes() []apiCall {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.sent)
}

func (r *replica) signal(signal syscall.Signal) {
	_ = r.process.Process.Signal(signal) // it may be dead already
}

func fetchPage(t *testing.T, address, path string) (string, error) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+path, nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), errors.Join(err, expect(response.StatusCode == http.StatusOK, "%s: %s: %s", path, response.Status, body))
}

func (r *replica) probe(t *testing.T, path string) error {
	_, err := fetchPage(t, r.health, path)
	return err
}

func (r *replica) awaitReady(t *testing.T) *replica {
	t.Helper()
	eventually(t, func() error { return r.probe(t, "/readyz") })
	return r
}

// metric reads one series, named as on the page.
func (r *replica) metric(t *testing.T, series string) (float64, error) {
	page, err := fetchPage(t, r.metrics, "/metrics")
	_, after, found := strings.Cut(page, "\n"+series+" ")
	if !found {
		return 0, errors.Join(err, fmt.Errorf("there is no %s", series))
	}
	value, _, _ := strings.Cut(after, "\n")
	return strconv.ParseFloat(value, 64)
}

func (r *replica) awaitMetric(t *testing.T, series string, want float64) {
	t.Helper()
	eventually(t, func() error {
		got, err := r.metric(t, series)
		return errors.Join(err, expect(got == want, "%s is %v, want %v", series, got, want))
	})
}

// The command shiftedSnug is snug on a clock that is off by the days in a file.
const (
	shiftedSnug   = "snug-shifted"
	shiftVariable = "SHIFT_FILE"
	shiftUnit     = 24 * time.Hour
)

type shiftedClock struct {
	clock.RealClock
	file string
}

func (c shiftedClock) Now() time.Time {
	text, _ := os.ReadFile(c.file)
	days, _ := strconv.Atoi(string(text)) // no file is no shift
	return time.Now().Add(time.Duration(days) * shiftUnit)
}

// Since leaves the shifts out, as the monotonic clock does when the wall clock is set.
func (shiftedClock) Since(t time.Time) time.Duration {
	return (time.Since(t)%shiftUnit + shiftUnit) % shiftUnit
}

func (w *world) shiftFile() string { return w.log + ".shift" }

func (w *world) shiftClock(t *testing.T, days int) {
	must(t, os.WriteFile(w.shiftFile()+".new", []byte(strconv.Itoa(days)), 0o600))
	must(t, os.Rename(w.shiftFile()+".new", w.shiftFile()))
}
