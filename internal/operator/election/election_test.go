package election

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/go-logr/logr"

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
	clock := clocktesting.NewFakeClock(time.Unix(1e9, 0))
	take := func() *Lease {
		l, err := New(c.Config, metav1.NamespaceSystem, time.Minute, clock, logr.Discard())
		must(err)
		must(l.Create(ctx, resourcelock.LeaderElectionRecord{HolderIdentity: l.Identity(), LeaseDurationSeconds: 60}))
		return l
	}
	writes := func(l *Lease) bool {
		_, _, err := l.Get(ctx)
		must(err)
		fenced := l.Fence(&http.Transport{})
		_, err = fenced.RoundTrip(httptest.NewRequestWithContext(ctx, http.MethodPut, "unsent://", nil)) //nolint:bodyclose // there is never an answer
		return !strings.Contains(err.Error(), "Lease has run out")
	}

	first := take()
	if !writes(first) {
		t.Fatal("the holder can't write")
	}
	must(c.Client.Delete(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: leaseName}}))
	if second := take(); writes(first) || !writes(second) {
		t.Error("the wrong replica writes")
	}
}
