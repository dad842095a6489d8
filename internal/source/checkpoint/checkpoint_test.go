package checkpoint

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"

	"github.com/snug-k8s/snug/internal/model/compute"
)

func TestSummarise(t *testing.T) {
	now := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	// Upstream's own code makes the checkpoint: two days at half a core and 1Gi.
	state := model.NewAggregateContainerState()
	for ago := 48 * time.Hour; ago >= 0; ago -= time.Minute {
		state.AddSample(&model.ContainerUsageSample{MeasureStart: now.Add(-ago), Resource: model.ResourceCPU, Usage: 500})
		state.AddSample(&model.ContainerUsageSample{MeasureStart: now.Add(-ago), Resource: model.ResourceMemory, Usage: compute.GiB})
	}
	saved, err := state.SaveToCheckpoint()
	if err != nil {
		t.Fatal(err)
	}

	type checkpoint = vpav1.VerticalPodAutoscalerCheckpointStatus
	for want, change := range map[string]func(*checkpoint, *vpav1.VerticalPodAutoscaler){
		"48h0m0s 0.511 1027Mi": func(*checkpoint, *vpav1.VerticalPodAutoscaler) {},
		"1h0m0s 0.511 1027Mi":  func(c *checkpoint, _ *vpav1.VerticalPodAutoscaler) { c.TotalSamplesCount = 60 },
		"72h0m0s 0.511 1027Mi": func(c *checkpoint, _ *vpav1.VerticalPodAutoscaler) {
			c.TotalSamplesCount, c.FirstSampleStart = 1e9, metav1.Unix(1, 0)
		},
		"48h0m0s 0.511 2000Mi": func(_ *checkpoint, vpa *vpav1.VerticalPodAutoscaler) {
			vpa.Status.Recommendation = &vpav1.RecommendedPodResources{ContainerRecommendations: []vpav1.RecommendedContainerResources{
				{Target: compute.Amounts{1, 2300 * compute.MiB}.List()},
			}}
		},
		"lacks CPU or memory": func(c *checkpoint, _ *vpav1.VerticalPodAutoscaler) { c.MemoryHistogram.BucketWeights = nil },
		"no bucket 176":       func(c *checkpoint, _ *vpav1.VerticalPodAutoscaler) { c.CPUHistogram.BucketWeights[176] = 1 },
		"not v3":              func(c *checkpoint, _ *vpav1.VerticalPodAutoscaler) { c.Version = "v2" },
	} {
		c, vpa := &vpav1.VerticalPodAutoscalerCheckpoint{Status: *saved.DeepCopy()}, &vpav1.VerticalPodAutoscaler{}
		change(&c.Status, vpa)
		s, err := Summarise(c, vpa, now)
		if got := fmt.Sprintf("%v %.3f %dMi %v", s.To.Sub(s.From), s.P90Cores, s.PeakBytes/compute.MiB, err); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestACheckpointThatMayHideAHotPodGivesNoConfidence(t *testing.T) {
	now := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	for busyFor, want := range map[time.Duration]time.Duration{10 * time.Minute: 30 * time.Hour, 30 * time.Hour: inconclusive} {
		state := model.NewAggregateContainerState()
		state.AddSample(&model.ContainerUsageSample{MeasureStart: now, Resource: model.ResourceMemory, Usage: compute.GiB})
		for ago := 30 * time.Hour; ago >= 0; ago -= time.Minute {
			for pod := range 100 {
				sample := &model.ContainerUsageSample{MeasureStart: now.Add(-ago), Resource: model.ResourceCPU, Usage: 200}
				if pod == 0 && ago <= busyFor {
					sample.Usage = 2000
				}
				state.AddSample(sample)
			}
		}
		saved, err := state.SaveToCheckpoint()
		if err != nil {
			t.Fatal(err)
		}
		s, err := Summarise(&vpav1.VerticalPodAutoscalerCheckpoint{Status: *saved}, &vpav1.VerticalPodAutoscaler{}, now)
		if err != nil || s.To.Sub(s.From) != want || s.PeakBytes < compute.GiB {
			t.Errorf("with one pod busy for %s: %+v, %v", busyFor, s, err)
		}
	}
}
