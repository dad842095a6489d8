package prometheus

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	attempts    = 5
	firstWait   = 500 * time.Millisecond
	longestWait = time.Minute
	// Prometheus gives up on a query after two minutes, and says so.
	requestTimeout = 3 * time.Minute
	// GET needs the least access to a service proxy, but gateways refuse a long address.
	longestGet = 6 << 10
)

// server is the HTTP side of a Source.
type server struct {
	name   string
	base   *url.URL
	client *http.Client
	header http.Header
}

// get makes one attempt, and gives a good answer's body to read.
func (s *server) get(ctx context.Context, path string, params url.Values, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	form := s.base.Query()
	maps.Copy(form, params)
	// Half an answer from Thanos or VictoriaMetrics would pass for low usage.
	form.Set("partial_response", "false")
	form.Set("deny_partial_response", "1")
	address, method, body := s.base.JoinPath("api/v1", path), http.MethodGet, ""
	if address.RawQuery = form.Encode(); len(address.RawQuery) > longestGet {
		method, body, address.RawQuery = http.MethodPost, address.RawQuery, s.base.RawQuery
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(body))
	if err != nil {
		return withoutAddress(err)
	}
	maps.Copy(request.Header, s.header)
	request.Host = cmp.Or(s.header.Get("Host"), request.Host)
	if body != "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := s.client.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w: give its CA with --prometheus-ca-file", withoutAddress(err))
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return withoutAddress(err)
	}
	if err != nil {
		return interruption{withoutAddress(err)}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return refusalOf(response)
	}
	return read(interruptible{response.Body})
}

// withoutAddress drops the address from an error: it is long, and may hold a secret.
func withoutAddress(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// interruption is a failure of the connection, which another attempt may not meet.
type interruption struct{ error }

func (i interruption) Unwrap() error { return i.error }

// interruptible tells a broken connection from a malformed answer.
type interruptible struct{ io.Reader }

func (r interruptible) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = interruption{err}
	}
	return n, err
}

// refusal is an answer other than 200.
type refusal struct {
	status     int
	message    string
	retryAfter time.Duration
}

func refusalOf(response *http.Response) *refusal {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 8<<10))
	// Prometheus fills in the first, the API server the second, and a gateway sends text.
	var parsed struct{ Error, Message string }
	_ = json.Unmarshal(body, &parsed)
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return &refusal{response.StatusCode, oneLine(cmp.Or(parsed.Error, parsed.Message, string(body))), time.Duration(seconds) * time.Second}
}

// oneLine makes a server's words fit for a terminal.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.400s", strings.Join(words, " "))
}

func (r *refusal) Error() string {
	text := strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.status, http.StatusText(r.status), r.message), ": ")
	switch {
	case r.status == http.StatusUnauthorized, r.status == http.StatusForbidden:
		return text + " (check the credentials, and any tenant header)"
	case r.status == http.StatusNotFound:
		return text + " (--prometheus-url must be the part before /api/v1)"
	case r.status == http.StatusTooManyRequests:
		return text + " (lower --max-workers)"
	case r.status/100 == 3:
		return text + " (redirects aren't followed: give the final address, or credentials if this leads to a login)"
	default:
		return text
	}
}

// tooBig is true if a smaller query may pass. The stores agree on no status for that, so it goes by their words.
func (r *refusal) tooBig() bool {
	switch r.status {
	case http.StatusRequestEntityTooLarge, http.StatusGatewayTimeout:
		return true
	case http.StatusTooManyRequests, http.StatusUnauthorized, http.StatusForbidden:
		return false
	default:
		return regexp.MustCompile(`(?i)too many (samples|points|chunks|series)|exceed|more than|too large|query timed out|hit the max`).MatchString(r.message)
	}
}

// fetch is server.get within the bound on concurrency, with retries. read may see data again after one.
func (s *Source) fetch(ctx context.Context, path string, params url.Values, read func(io.Reader) error) error {
	// The slot is held through the waits, so that a struggling server gets less work.
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.slots.Release(1)
	for attempt := 1; ; attempt++ {
		err := s.server.get(ctx, path, params, read)
		wait := firstWait << (attempt - 1)
		_, again := errors.AsType[interruption](err)
		if refused, ok := errors.AsType[*refusal](err); ok {
			again = refused.status == http.StatusTooManyRequests || refused.status >= 500 && !refused.tooBig()
			wait = min(max(wait, refused.retryAfter), longestWait)
		}
		switch {
		case !again:
			return err
		case attempt == attempts:
			return fmt.Errorf("gave up after %d attempts: %w", attempts, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.clock.After(wait):
		}
	}
}
