package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
)

const (
	mebibyte   = 1 << 20
	snugCycles = "snug_cycle_duration_seconds"
)

// process is a program to measure: its resources by the kernel's count, and its cycles by its own.
type process struct {
	pid         int
	address     string
	cycleMetric string
}

// reading is a process's totals so far.
type reading struct {
	rssMiB, peakMiB, cpuSeconds float64
	cycles, cycleSeconds        float64
	// sampled is when snug last took a sample, in Unix seconds.
	sampled float64
}

func (r reading) meanCycleSince(before reading) float64 {
	return (r.cycleSeconds - before.cycleSeconds) / (r.cycles - before.cycles)
}

func (p process) read(ctx context.Context) (reading, error) {
	r, err := p.resources()
	if err != nil {
		return r, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.address+"/metrics", nil)
	if err != nil {
		return r, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return r, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	for _, metric := range families["snug_last_sample_timestamp_seconds"].GetMetric() {
		r.sampled = metric.GetGauge().GetValue()
	}
	for _, metric := range families[p.cycleMetric].GetMetric() {
		// VPA also times each step of a cycle.
		if !slices.ContainsFunc(metric.GetLabel(), func(l *dto.LabelPair) bool { return l.GetName() == "step" && l.GetValue() != "total" }) {
			r.cycles, r.cycleSeconds = float64(metric.GetHistogram().GetSampleCount()), metric.GetHistogram().GetSampleSum()
		}
	}
	return r, err
}

func (p process) resources() (reading, error) {
	proc, err := procfs.NewProc(p.pid)
	if err != nil {
		return reading{}, err
	}
	stat, statErr := proc.Stat()
	status, statusErr := proc.NewStatus()
	return reading{rssMiB: float64(status.VmRSS) / mebibyte, peakMiB: float64(status.VmHWM) / mebibyte, cpuSeconds: stat.CPUTime()}, errors.Join(statErr, statusErr)
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
