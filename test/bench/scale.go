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

// nextMinute skips what is left of the minute, and ticks. No cycle may be under way, or its time would include the skip.
func (h *hurried) nextMinute() {
	h.skipped.Add(int64(max(time.Minute-h.Since(h.lastTick), 0)))
	h.lastTick = h.Now()
	h.tickers.Step(time.Minute)
}

// scale runs the operator on an in-process feed, for so many simulated minutes of churn.
// The figures are of the whole process, so they include the feed.
func scale(ctx context.Context, f *fleet, o options) error {
	clock := &hurried{tickers: clocktesting.NewFakeClock(time.Now()), lastTick: time.Now()}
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
	running.Go(func() error {
		defer stop()
		return watchMinutes(ctx, process{pid: os.Getpid(), address: address, cycleMetric: snugCycles}, feed, clock, o.feedMinutes, o.profiles)
	})
	return running.Wait()
}

func watchMinutes(ctx context.Context, self process, feed *api, clock *hurried, minutes int, profiles string) error {
	var now reading
	awaitCycle := func() error {
		done := now.cycles
		return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			now, _ = self.read(ctx) // it fails until the operator listens
			return now.cycles > done, nil
		})
	}
	started := time.Now()
	if err := awaitCycle(); err != nil {
		return err
	}
	fmt.Printf("%d pods: started and through the first cycle in %.1f s, with a peak RSS of %.0f MiB\n\n", feed.pods(), time.Since(started).Seconds(), now.peakMiB)
	stopProfiling, err := profile(profiles)
	if err != nil {
		return err
	}

	fmt.Println("| Minutes | Mean cycle, s | Longest, s | CPU, s a minute | Writes a minute | Live heap, MiB | Peak RSS, MiB |\n|---|---|---|---|---|---|---|")
	const perRow = 10
	for minute := 0; minute < minutes; minute += perRow {
		first, writes, longest := now, feed.vpas.writes.Load()+feed.records.writes.Load(), 0.0
		for range perRow {
			before := now
			feed.churn()
			clock.nextMinute()
			if err := awaitCycle(); err != nil {
				return err
			}
			longest = max(longest, now.cycleSeconds-before.cycleSeconds)
		}
		fmt.Printf("| %d to %d | %.2f | %.2f | %.2f | %d | %.0f | %.0f |\n", minute, minute+perRow, now.meanCycleSince(first), longest,
			(now.cpuSeconds-first.cpuSeconds)/perRow, (feed.vpas.writes.Load()+feed.records.writes.Load()-writes)/perRow, liveHeapMiB(), now.peakMiB)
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
