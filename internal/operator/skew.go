package operator

import (
	"net/http"
	"path"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"

	"github.com/snug-k8s/snug/internal/engine/plan"
)

// maxSkew is far more than a clock drifts, and less than the default --settle.
const maxSkew = 5 * time.Minute

// serverClock checks this machine's clock against the Date of the API server's answers. On a wrong
// clock, snug would cut waits short, expire history, and store times that block it long afterwards.
type serverClock struct {
	clock clock.PassiveClock
	last  atomic.Pointer[serverTime]
}

type serverTime struct{ server, heard time.Time }

func (c *serverClock) listen(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		// Each discovery asks for the version. Other answers may be passed on from another server, with its date.
		if err == nil && path.Base(request.URL.Path) == "version" {
			if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
				c.last.Store(&serverTime{date, c.clock.Now()})
			}
		}
		return response, err
	})
}

// skew returns a hold if now is not the API server's time.
func (c *serverClock) skew(now time.Time) *plan.Hold {
	last := c.last.Load()
	if last == nil {
		return nil
	}
	// Since is monotonic, so this also catches a jump after the last answer.
	return SkewHold(now, last.server.Add(c.clock.Since(last.heard)))
}

// SkewHold is nil while snug's clock is near enough to the API server's.
func SkewHold(own, server time.Time) *plan.Hold {
	if own.Sub(server).Abs() <= maxSkew {
		return nil
	}
	return plan.Holdf(plan.ClockSkew, "no running pod changes while snug's clock and the API server's are over %.0f minutes apart: check the time on their nodes", maxSkew.Minutes())
}

type roundTripper func(*http.Request) (*http.Response, error)

func (send roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	return send(request)
}
