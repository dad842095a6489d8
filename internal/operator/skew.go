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

// witness checks this machine's clock against the Date of the API server's answers. On a wrong
// clock, snug would cut waits short, expire history, and store times that block it long afterwards.
type witness struct {
	clock clock.PassiveClock
	last  atomic.Pointer[testimony]
}

type testimony struct{ server, heard time.Time }

func (w *witness) listen(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		// Each survey asks for the version. Other answers may be passed on from another server, with its date.
		if err == nil && path.Base(request.URL.Path) == "version" {
			if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
				w.last.Store(&testimony{date, w.clock.Now()})
			}
		}
		return response, err
	})
}

// doubt returns a hold if now is not the API server's time.
func (w *witness) doubt(now time.Time) *plan.Hold {
	last := w.last.Load()
	// Since is monotonic, so this also catches a jump after the last answer.
	if last == nil || now.Sub(last.server.Add(w.clock.Since(last.heard))).Abs() <= maxSkew {
		return nil
	}
	return plan.Holdf(plan.ClockSkew, "no running pod changes while snug's clock and the API server's are over %.0f minutes apart: check the time on their nodes", maxSkew.Minutes())
}

func (l *leader) checkClock(now time.Time) {
	skew := l.witness.doubt(now)
	if skew != nil && l.skew == nil {
		l.Log.Error(nil, skew.Message, "reason", string(skew.Reason))
	}
	l.skew = skew
}
