package operator

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	eventrecord "k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/kube"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/usage"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/internal/operator/hpa"
	"github.com/snug-k8s/snug/internal/source"
)

// undersized is one pod that uses ten times its request, so that the first Tick raises it. It stands behind the ports that a Tick needs.
type undersized struct {
	Cluster
	Store
	Actuator
	workload *kube.Workload
	clock    *clocktesting.FakeClock
	// resize answers each resize, and saveErr each save.
	resize  func() error
	saveErr error

	mu      sync.Mutex
	calls   []string
	covered time.Duration
}

func newUndersized(t *testing.T) (*undersized, *Operator) {
	t.Helper()
	size := compute.Size{Request: compute.Amounts{100, 100 * compute.MiB}}
	link := workload.Link{Ref: workload.RefTo("shop", "apps/v1", "Deployment", "web"), Object: &metav1.ObjectMeta{}}
	u := &undersized{clock: clocktesting.NewFakeClock(time.Unix(1e9, 0)), resize: func() error { return nil }, workload: &kube.Workload{
		Link: link, Chain: workload.Chain{Links: []workload.Link{link}},
		Bindings: []*kube.Binding{{Binding: policy.Binding{Policy: policy.Policy{Mode: snugv1.ModeInPlace}}, Object: &snugv1.Autoscaler{}}},
		Pods: []*workload.Pod{{
			Name: "web-0", UID: "web-0", Scheduled: true, Ready: true, OriginalKnown: true,
			Containers: []workload.Container{{Name: "app", Spec: size, Actual: size, Original: size, Running: true, ReportsSize: true}},
		}},
	}}
	o := New(Options{Interval: time.Minute, MinHistory: time.Hour, Settle: time.Minute, Log: logr.Discard()}, Ports{
		Cluster: u, Store: u, Actuator: u, Events: &eventrecord.FakeRecorder{}, Time: &ServerClock{Own: u.clock}, HPAs: &hpa.Keeper{}, Metrics: NewMetrics(),
		ReadUsage: func(context.Context) (Readings, error) { return u, nil }, ParallelWrites: 2,
	})
	if err := o.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	return u, o
}

func (u *undersized) Namespaces() []string                                  { return []string{"shop"} }
func (u *undersized) Bindings(string) []*kube.Binding                       { return nil }
func (u *undersized) Policies(string) []*kube.Policy                        { return nil }
func (u *undersized) Stored(workload.Key) (*kube.Stored, bool)              { return nil, false }
func (u *undersized) Pod(_, _ string) (*kube.Pod, bool)                     { return nil, false }
func (u *undersized) List(context.Context) (map[string]*kube.Stored, error) { return nil, nil }

func (u *undersized) Workloads(string) ([]*kube.Workload, []kube.Skipped) {
	return []*kube.Workload{u.workload}, nil
}

func (u *undersized) Snapshot(w *kube.Workload) *engine.Snapshot {
	return &engine.Snapshot{Chain: w.Chain, Pods: w.Pods, Bindings: w.BareBindings(), Cluster: engine.Cluster{Server: plan.Features{Resize: true}}}
}

func (u *undersized) Of(_ string, _ []*workload.Pod, now time.Time, interval time.Duration) source.Usage {
	return source.Usage{Rounds: map[string]*usage.Round{"app": {Time: now, Span: interval, Samples: []usage.Sample{{Cores: 1, Bytes: compute.GiB}}}}}
}

func (u *undersized) called(what string) string {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.calls = append(u.calls, what)
	return strconv.Itoa(len(u.calls))
}

func (u *undersized) Save(_ context.Context, r *record.Record, _ string) (string, error) {
	u.covered = r.History("app").Covered()
	return u.called("save"), u.saveErr
}

func (u *undersized) Resize(context.Context, string, plan.Move) (string, error) {
	return u.called("resize"), u.resize()
}

func TestSamplesAreTakenWhileAMoveHangs(t *testing.T) {
	u, o := newUndersized(t)
	hanging, release := make(chan struct{}), make(chan struct{})
	u.resize = func() error {
		close(hanging)
		<-release
		return nil
	}
	var tick sync.WaitGroup
	tick.Go(func() { o.Tick(t.Context(), u.clock.Now()) })
	<-hanging
	for range 9 {
		u.clock.Step(time.Minute)
		o.Sample(t.Context(), u.clock.Now())
	}
	close(release)
	tick.Wait()
	o.Stop(t.Context())
	if u.covered != 10*time.Minute {
		t.Errorf("the record covers %s of 10 minutes", u.covered)
	}
}

func TestAPodMovesOnlyOnceItsPlanIsStored(t *testing.T) {
	for saveErr, want := range map[error]string{nil: "save resize", errors.New("etcd is full"): "save save"} {
		u, o := newUndersized(t)
		u.saveErr = saveErr
		o.Tick(t.Context(), u.clock.Now())
		if got := strings.Join(u.calls, " "); got != want {
			t.Errorf("with the error %v: %s, want %s", saveErr, got, want)
		}
	}
}

func TestATickWithNothingDueDoesNothing(t *testing.T) {
	u, o := newUndersized(t)
	o.Tick(t.Context(), u.clock.Now())
	u.calls = nil
	u.clock.Step(59 * time.Second)
	o.Tick(t.Context(), u.clock.Now())
	if len(u.calls) > 0 {
		t.Errorf("it made %v", u.calls)
	}
	o.Wake("shop")
	o.Tick(t.Context(), u.clock.Now())
	if len(u.calls) == 0 {
		t.Error("it didn't look at a namespace that was woken")
	}
}

func TestASlowTickIsNoSignOfAWrongClock(t *testing.T) {
	u, o := newUndersized(t)
	o.Time.Heard(u.clock.Now())
	u.resize = func() error {
		o.Sample(t.Context(), u.clock.Now().Add(time.Minute))
		u.clock.Step(time.Hour)
		return nil
	}
	o.Tick(t.Context(), u.clock.Now())
	if got := strings.Join(u.calls, " "); got != "save resize save" {
		t.Errorf("the calls were %s, with no save of the samples that came due", got)
	}
}

func TestTheOperatorGoesByTheServersClock(t *testing.T) {
	server := time.Unix(1e9, 0)
	for ahead, want := range map[time.Duration]struct {
		off  time.Duration
		held bool
	}{time.Second: {off: time.Second}, time.Minute: {}, -4 * time.Minute: {}, time.Hour: {time.Hour, true}, -6 * time.Minute: {-6 * time.Minute, true}} {
		c := &ServerClock{Own: clocktesting.NewFakeClock(server.Add(ahead))}
		c.Heard(server)
		if off, held := c.Now().Sub(server), c.Skew() != nil; off != want.off || held != want.held {
			t.Errorf("%s ahead: off by %s, held: %t", ahead, off, held)
		}
	}
}
