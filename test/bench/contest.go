package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// program is one process of a contender. Its last argument is completed with the address for its metrics.
type program struct {
	path        string
	args        []string
	cycleMetric string
}

// result is a contender's figures, summed over its processes.
type result struct {
	firstRecommendations time.Duration
	peakMiB              float64
	quiet, churning      window
}

// window is the figures of one stretch of time. The rates are per minute, and the RSS is the mean.
type window struct {
	rssMiB, cpuSeconds, writes, cycleSeconds float64
}

// contest runs one contender after another on the same stage.
type contest struct {
	*stage
	logs           string
	warmUp, window time.Duration
}

// run is given the way to tell that every workload has a recommendation.
func (c *contest) run(ctx context.Context, awaitRecommendations func(context.Context) error, programs ...program) (r result, err error) {
	ctx, stop := context.WithCancel(ctx)
	running, ctx := errgroup.WithContext(ctx)
	defer func() { stop(); err = errors.Join(running.Wait(), err) }()

	started := time.Now()
	var processes []process
	for _, p := range programs {
		process, err := c.start(ctx, running, p)
		if err != nil {
			return r, err
		}
		processes = append(processes, process)
	}
	if err := awaitRecommendations(ctx); err != nil {
		return r, err
	}
	r.firstRecommendations = time.Since(started)
	progress("  every workload is recommended after %.0f s; warming up, then measuring", r.firstRecommendations.Seconds())
	if err := pause(ctx, c.warmUp-r.firstRecommendations); err != nil {
		return r, err
	}
	if r.quiet, _, err = c.measure(ctx, processes); err != nil {
		return r, err
	}
	progress("  %+v; measuring with churn", r.quiet)
	running.Go(func() error { return c.churn(ctx) })
	r.churning, r.peakMiB, err = c.measure(ctx, processes)
	return r, err
}

func (c *contest) start(ctx context.Context, running *errgroup.Group, p program) (process, error) {
	address, err := freeAddress(ctx)
	if err != nil {
		return process{}, err
	}
	log, err := os.Create(filepath.Join(c.logs, filepath.Base(p.path)+".log"))
	if err != nil {
		return process{}, err
	}
	defer log.Close()
	command := exec.CommandContext(ctx, p.path, append(p.args, address)...)
	command.Stderr = log
	if err := command.Start(); err != nil {
		return process{}, err
	}
	running.Go(func() error {
		if err := command.Wait(); ctx.Err() == nil {
			return fmt.Errorf("%s ended (see %s): %w", p.path, log.Name(), err)
		}
		return nil
	})
	return process{pid: command.Process.Pid, address: address, cycleMetric: p.cycleMetric}, nil
}

func (c *contest) measure(ctx context.Context, processes []process) (w window, peakMiB float64, _ error) {
	before, writesBefore, err := c.totals(ctx, processes)
	if err != nil {
		return w, 0, err
	}
	started, samples := time.Now(), 0.0
	for ; time.Since(started) < c.window; samples++ {
		for _, p := range processes {
			now, err := p.resources()
			if err != nil {
				return w, 0, err
			}
			w.rssMiB += now.rssMiB
		}
		if err := pause(ctx, time.Second); err != nil {
			return w, 0, err
		}
	}
	minutes := time.Since(started).Minutes()
	after, writes, err := c.totals(ctx, processes)
	w.rssMiB, w.writes = w.rssMiB/samples, float64(writes-writesBefore)/minutes
	for i := range after {
		w.cpuSeconds += (after[i].cpuSeconds - before[i].cpuSeconds) / minutes
		// The processes cycle side by side, so the slowest sets the pace.
		w.cycleSeconds = max(w.cycleSeconds, after[i].meanCycleSince(before[i]))
		peakMiB += after[i].peakMiB
	}
	return w, peakMiB, err
}

func (c *contest) totals(ctx context.Context, processes []process) (readings []reading, writes int, _ error) {
	for _, p := range processes {
		r, err := p.read(ctx)
		if err != nil {
			return nil, 0, err
		}
		readings = append(readings, r)
	}
	audited, err := c.OperatorWrites()
	return readings, len(audited), err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
