package e2e

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/test/sandbox"
)

// fleet is every replica that a test has started, the dead ones too.
type fleet struct {
	*space
	all, live []*replica
}

func TestTheLeaderFails(t *testing.T) {
	w := newWorld(t)
	w.needs(t, 33)
	f := &fleet{space: w.space(t, "shop")}
	names := []string{"resized", "landed", "lost", "frozen", "later"}
	for _, name := range names {
		f.load(name, 200, 200)
		f.deployment(name, fleetPods, app(oversized))
	}
	// Only the first replica gets the two days that a shrink needs. The others can have them from the records alone.
	f.add("--usage", f.twoDaysOf(names...))
	for _, name := range names {
		f.awaitPods(name, fleetPods, isReady)
		eventually(t, func() error { return f.historyIsWhole(name) })
	}

	for _, step := range []struct {
		name string
		run  func(*fleet)
	}{
		{"killed during resizes", killedDuringResizes},
		{"killed before a history write is answered", killedDuringAHistoryWrite("landed", true)},
		{"killed before a history write arrives", killedDuringAHistoryWrite("lost", false)},
		{"frozen past its lease", frozenPastItsLease},
		{"stopped", stoppedLeaderHandsOver},
		{"cut off by a restart of the API server", outlastsTheAPIServer},
	} {
		if !t.Run(step.name, func(t *testing.T) { f.t = t; step.run(f) }) {
			return
		}
	}
}

const fleetPods = 4

func (f *fleet) add(flags ...string) {
	r := f.startReplica("snug", "", nil, append(flags, "--min-history=24h")...).awaitReady(f.t)
	f.all, f.live = append(f.all, r), append(f.live, r)
}

func (f *fleet) drop(r *replica) {
	f.live = slices.DeleteFunc(f.live, func(other *replica) bool { return other == r })
}

func (f *fleet) leader() (leader *replica) {
	eventually(f.t, func() error {
		for _, leader = range f.live {
			if leads, _ := leader.metric(f.t, "snug_leader"); leads == 1 {
				return nil
			}
		}
		return errors.New("no replica leads")
	})
	return leader
}

func (f *fleet) historyIsWhole(name string) error {
	stored, err := f.record(name)
	if err != nil {
		return err
	}
	decoded, err := record.Decode(stored)
	must(f.t, err)
	covered := decoded.History("app").Covered()
	return expect(covered > 47*time.Hour && covered < 49*time.Hour, "the record of %s covers %s, want two days", name, covered)
}

// shrinkThrough has a workload shrunk by two replicas, signals the leader in the middle of the nth
// call that matches, and checks that the other finishes the job. It returns the one that was struck.
func (f *fleet) shrinkThrough(name string, signal syscall.Signal, nth int32, arrives bool, matches func(apiCall) bool) *replica {
	for len(f.live) < 2 {
		f.add()
	}
	var seen atomic.Int32
	var struck atomic.Pointer[replica]
	for _, r := range f.live {
		r.setTrap(func(r *replica, call apiCall, forward func()) {
			if !matches(call) || seen.Add(1) != nth {
				forward()
				return
			}
			// Frozen first, it can't hear the answer, and its connection stays open while the call arrives.
			r.signal(syscall.SIGSTOP)
			if arrives {
				forward()
			}
			r.signal(signal)
			struck.Store(r)
		})
	}
	f.autoscaler(name, "apps/v1 Deployment "+name, "mode: InPlace, maxUnavailable: 100%")
	eventually(f.t, func() error { return expect(struck.Load() != nil, "the leader never made the call") })
	f.drop(struck.Load())
	f.awaitPods(name, fleetPods, sizedFor(200, 200), isReady, neverRestarted)
	f.awaitCondition(name, "Applied", "UpToDate")
	must(f.t, f.historyIsWhole(name))

	// The way from 800m to about 200m has two steps.
	resizes := map[string][]string{}
	for _, r := range f.all {
		for _, call := range r.writes() {
			if call.resizes(name) {
				resizes[call.path] = append(resizes[call.path], call.body)
			}
		}
	}
	must(f.t, expect(len(resizes) == fleetPods, "%d pods were resized", len(resizes)))
	for pod, patches := range resizes {
		must(f.t, expect(len(patches) == 2 && patches[0] != patches[1], "%s was sent %q, want each step once", pod, patches))
	}
	return struck.Load()
}

func killedDuringResizes(f *fleet) {
	// The first resize is the trial on one pod, and the second starts a batch.
	f.shrinkThrough("resized", syscall.SIGKILL, 2, true, func(call apiCall) bool { return call.resizes("resized") })
}

func killedDuringAHistoryWrite(name string, arrives bool) func(*fleet) {
	return func(f *fleet) {
		f.shrinkThrough(name, syscall.SIGKILL, 1, arrives, func(call apiCall) bool {
			return call.method == http.MethodPut && strings.Contains(call.path, "/workloadrecords/shop."+name) && strings.Contains(call.body, `"step"`)
		})
	}
}

func frozenPastItsLease(f *fleet) {
	// It thaws with the rest of a batch in hand, which would take the pods back to the first step.
	old := f.shrinkThrough("frozen", syscall.SIGSTOP, 2, true, func(call apiCall) bool { return call.resizes("frozen") })
	before := len(old.writes())
	old.signal(syscall.SIGCONT)
	old.awaitMetric(f.t, "snug_leader", 0)
	if late := old.writes()[before:]; len(late) > 0 {
		f.t.Errorf("the old leader went on to write %v", late)
	}
	must(f.t, errors.Join(f.checkPods("frozen", fleetPods, sizedFor(200, 200)), old.probe(f.t, "/healthz"), old.probe(f.t, "/readyz")))
	f.live = append(f.live, old)
}

func stoppedLeaderHandsOver(f *fleet) {
	holder := func() string {
		var lease coordinationv1.Lease
		must(f.t, f.Client.Get(f.t.Context(), client.ObjectKey{Namespace: sandbox.StateNamespace, Name: "snug"}, &lease))
		return *lease.Spec.HolderIdentity
	}
	leader, was := f.leader(), holder()
	leader.signal(syscall.SIGTERM)
	must(f.t, leader.process.Wait())
	f.drop(leader)
	must(f.t, expect(holder() != was, "the Lease was left to run out"))
}

func outlastsTheAPIServer(f *fleet) {
	leader := f.leader()
	// A peak of a workload that nothing claims is in the leader's memory alone.
	f.load("unsaved", 100, 700)
	f.deployment("unsaved", 1, app(oversized))
	f.awaitPods("unsaved", 1, isReady)
	f.cycles(f.t, 3)
	f.load("unsaved", 100, 50)

	must(f.t, f.StopAPIServer())
	leader.awaitMetric(f.t, "snug_leader", 0)
	must(f.t, errors.Join(leader.probe(f.t, "/healthz"), leader.probe(f.t, "/readyz")))
	must(f.t, f.ResumeAPIServer())

	f.autoscaler("later", "apps/v1 Deployment later", "mode: InPlace, maxUnavailable: 100%")
	f.autoscaler("unsaved", "apps/v1 Deployment unsaved", "")
	f.awaitPods("later", fleetPods, sizedFor(200, 200), neverRestarted)
	f.awaitCondition("unsaved", "Ready", "Recommending")
	must(f.t, expect(recommended(f.status("unsaved").Workloads[0])[compute.Memory] >= 700*mi, "the peak before the outage was forgotten"))

	f.load("greedy", 100, 200)
	f.deployment("greedy", 1, app(tight))
	f.autoscaler("greedy", "apps/v1 Deployment greedy", "mode: InPlace")
	f.awaitPods("greedy", 1, isReady, func(pod *corev1.Pod) error {
		return expect(sizeOf(pod, "app").Limit[compute.Memory] > 200*mi, "an OOM kill in the new term went unanswered")
	})
	for _, series := range []string{"snug_oom_kills_total", `snug_resizes_total{result="success"}`} {
		count, err := leader.metric(f.t, series)
		must(f.t, errors.Join(err, expect(count > 0, "%s is 0", series)))
	}
}
