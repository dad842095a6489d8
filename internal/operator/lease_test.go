package operator

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/snug-k8s/snug/test/sandbox"
)

func TestALeaderStopsWritingOnceItSeesItsLeaseMadeAnew(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	c, err := sandbox.Start(ctx, t.TempDir())
	must(err)
	defer func() { must(c.Stop()) }()
	// The clock stands still, so the Lease never runs out.
	options := Options{StateNamespace: metav1.NamespaceSystem, LeaseDuration: time.Minute, Clock: clocktesting.NewFakeClock(time.Unix(1e9, 0))}
	take := func() *lease {
		l, err := newLease(c.Config, options)
		must(err)
		must(l.Create(ctx, resourcelock.LeaderElectionRecord{HolderIdentity: l.Identity(), LeaseDurationSeconds: 60}))
		return l
	}
	sent := errors.New("sent")
	writes := func(l *lease) bool {
		_, _, err := l.Get(ctx)
		must(err)
		fenced := l.fence(roundTripper(func(*http.Request) (*http.Response, error) { return nil, sent }))
		_, err = fenced.RoundTrip(httptest.NewRequestWithContext(ctx, http.MethodPut, "/", nil)) //nolint:bodyclose // there is never an answer
		return errors.Is(err, sent)
	}

	first := take()
	if !writes(first) {
		t.Fatal("the holder can't write")
	}
	must(c.Client.Delete(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: options.StateNamespace, Name: leaseName}}))
	if second := take(); writes(first) || !writes(second) {
		t.Error("the wrong replica writes")
	}
}
