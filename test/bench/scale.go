package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"runtime"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	clocktesting "k8s.io/utils/clock/testing"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/operator"
	"github.com/snug-k8s/snug/internal/operator/webhook"
	"github.com/snug-k8s/snug/test/sandbox"
)

// hurried is a real clock that can skip the waits between cycles.
type hurried struct {
	clock.RealClock
	tickers  *clocktesting.FakeClock
	skipped  atomic.Int64
	lastTick time.Time
}

func (h *hurried) Now() time.Time                         { return time.Now().Add(time.Duration(h.skipped.Load())) }
func (h *hurried) Since(t time.Time) time.Duration        { return h.Now().Sub(t) }
func (h *hurried) NewTicker(d time.Duration) clock.Ticker { return h.tickers.NewTicker(d) }

// tick skips what is left of the minute first. No cycle may be under way during a skip, or its time would include it.
func (h *hurried) tick() {
	h.skipped.Add(int64(max(time.Minute-h.Since(h.lastTick), 0)))
	h.lastTick = h.Now()
	h.tickers.Step(time.Minute)
}

// scale runs the operator on an in-process feed, for so many simulated minutes of churn.
// The figures are of the whole process, so they include the feed.
func scale(ctx context.Context, f *fleet, o options) error {
	clock := &hurried{tickers: clocktesting.NewFakeClock(time.Now())}
	feed := newAPI(f, o, clock)
	server := httptest.NewServer(feed)
	defer server.Close()
	address, err := freeAddress(ctx)
	if err != nil {
		return err
	}
	log := logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	ctrllog.SetLogger(log)

	ctx, stop := context.WithCancel(ctx)
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error {
		return operator.Run(ctx, &rest.Config{Host: server.URL}, operator.Options{
			Interval: time.Minute, MinHistory: 24 * time.Hour, Settle: 10 * time.Minute, StateNamespace: sandbox.StateNamespace,
			MetricsAddress: address, HealthAddress: "0", Webhook: webhook.Options{Address: webhook.Off},
			RecommenderName: policy.DefaultRecommender, Clock: clock, Log: log,
		})
	})
	run := feedRun{self: process{pid: os.Getpid(), address: address, cycleMetric: snugCycles}, feed: feed, clock: clock, due: 1}
	var stopped time.Time
	running.Go(func() error {
		defer stop()
		err := run.watch(ctx, o.feedMinutes, o.profiles)
		stopped = time.Now()
		close(feed.records.unwatched)
		close(feed.vpas.unwatched)
		return err
	})
	if err := running.Wait(); err != nil {
		return err
	}
	last, err := run.self.resources()
	fmt.Printf("\nThe longest wait for a sample was %.0f s. A clean stop took %.0f s, and %d of %d records have the last sample. The peak RSS was %.0f MiB.\n",
		feed.samples.longestWait().Seconds(), time.Since(stopped).Seconds(), feed.records.writtenSinceMark(), f.workloads, last.peakMiB)
	return err
}

// feedRun is the operator on the feed, seen from outside.
type feedRun struct {
	self  process
	feed  *api
	clock *hurried
	now   reading
	// due is how many cycles will have ended once the operator is idle.
	due float64
}

// awaitMinute returns once the last sample's cycle has ended, or its minute has.
func (r *feedRun) awaitMinute(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 200*time.Millisecond, false, func(ctx context.Context) (_ bool, err error) {
		r.now, err = r.self.read(ctx)
		return r.now.cycles >= r.due || r.clock.Since(r.clock.lastTick) >= time.Minute, err
	})
}

func (r *feedRun) nextMinute(ctx context.Context) error {
	r.feed.churn()
	// A cycle that overran is followed at once by one for the sample that came meanwhile.
	r.due = min(r.due, r.now.cycles+1) + 1
	r.feed.records.mark()
	r.clock.tick()
	return r.awaitMinute(ctx)
}

func (r *feedRun) watch(ctx context.Context, minutes int, profiles string) error {
	started := time.Now()
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		r.now, _ = r.self.read(ctx) // it fails until the operator listens
		return r.now.sampled > 0, nil
	})
	if err != nil {
		return err
	}
	// The sample's time has whole seconds, and a tick must not come before its minute is over.
	r.clock.lastTick = time.Unix(int64(r.now.sampled)+1, 0)
	fmt.Printf("%d pods: the first sample came %.0f s after the start, at a peak RSS of %.0f MiB\n\n", r.feed.pods(), time.Since(started).Seconds(), r.now.peakMiB)
	stopProfiling, err := profile(profiles)
	if err := errors.Join(err, r.awaitMinute(ctx)); err != nil {
		return err
	}

	fmt.Println("| Minutes | Cycles | Mean cycle, s | CPU, s a minute | Writes a minute | Resizes a minute | Live heap, MiB | Peak RSS, MiB |\n|---|---|---|---|---|---|---|---|")
	const perRow = 5
	writes := func() int64 { return r.feed.vpas.writes.Load() + r.feed.records.writes.Load() }
	for minute := 0; minute < minutes; minute += perRow {
		first, written, resized := r.now, writes(), r.feed.kubelets.count()
		for range perRow {
			if err := r.nextMinute(ctx); err != nil {
				return err
			}
		}
		fmt.Printf("| %d to %d | %.0f | %.2f | %.2f | %d | %d | %.0f | %.0f |\n", minute, minute+perRow, r.now.cycles-first.cycles, r.now.meanCycleSince(first),
			(r.now.cpuSeconds-first.cpuSeconds)/perRow, (writes()-written)/perRow, (r.feed.kubelets.count()-resized)/perRow, liveHeapMiB(), r.now.peakMiB)
	}
	return stopProfiling()
}

func liveHeapMiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / mebibyte
}

// profile writes PREFIX.cpu and PREFIX.heap, unless the prefix is empty.
func profile(prefix string) (stop func() error, _ error) {
	if prefix == "" {
		return func() error { return nil }, nil
	}
	cpu, err := os.Create(prefix + ".cpu")
	if err != nil {
		return nil, err
	}
	return func() error {
		pprof.StopCPUProfile()
		heap, err := os.Create(prefix + ".heap")
		if err != nil {
			return err
		}
		return errors.Join(pprof.WriteHeapProfile(heap), heap.Close(), cpu.Close())
	}, pprof.StartCPUProfile(cpu)
}
