package baseline

import (
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/engine/replay"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/usage"
)

func afterThreeDays(strategy replay.Strategy, samples ...usage.Sample) (request compute.Amounts) {
	for step := range 3 * 288 {
		request = strategy.Next(usage.Round{Time: time.Unix(1_770_000_000+300*int64(step), 0), Span: 5 * time.Minute, Samples: samples})
	}
	return request
}

func TestVPAGivesItsHistogramEdgePlusMargin(t *testing.T) {
	got := afterThreeDays(NewVPA(), usage.Sample{Cores: 0.5, Bytes: compute.GiB})
	if want := (compute.Amounts{587, 1238659775}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestKRRTakesTheBusiestPod(t *testing.T) {
	got := afterThreeDays(NewKRR(), usage.Sample{Pod: "a", Cores: 0.5, Bytes: 100 * compute.MiB}, usage.Sample{Pod: "b", Cores: 0.1, Bytes: compute.GiB})
	if want := (compute.Amounts{500, 1178 * compute.MiB}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
