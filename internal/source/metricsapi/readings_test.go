package metricsapi

import (
	"testing"
	"time"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestOnlyBelievableReadingsBecomeSamples(t *testing.T) {
	now, normal := time.Unix(1e9, 0), compute.Amounts{100, compute.MiB}
	for name, tc := range map[string]struct {
		age, podAge time.Duration
		used        compute.Amounts
		stopped     bool
		want        int
	}{
		"current":           {time.Minute, time.Hour, normal, false, 1},
		"idle":              {0, time.Hour, compute.Amounts{0, compute.MiB}, false, 1},
		"stale":             {6 * time.Minute, time.Hour, normal, false, 0},
		"from the future":   {-time.Hour, time.Hour, normal, false, 0},
		"of an earlier pod": {time.Minute, time.Second, normal, false, 0},
		"not running":       {0, time.Hour, normal, true, 0},
		"no memory":         {0, time.Hour, compute.Amounts{100, 0}, false, 0},
		"far over a limit":  {0, time.Hour, compute.Amounts{100, 50 * compute.GiB}, false, 0},
		"far over any node": {0, time.Hour, compute.Amounts{200 * compute.Core, compute.MiB}, false, 0},
		"absurd":            {0, time.Hour, compute.Amounts{1e12, compute.MiB}, false, 0},
	} {
		size := compute.Size{Limit: compute.Amounts{compute.Memory: compute.GiB}}
		pod := &workload.Pod{Name: "web-0", Created: now.Add(-tc.podAge), Containers: []workload.Container{{Name: "app", Running: !tc.stopped, Actual: size, Original: size}}}
		readings := newReadings(Extent{LargestNode: compute.Amounts{64 * compute.Core, 256 * compute.GiB}})
		readings.add(containerName{"shop", "web-0", "app"}, reading{now.Add(-tc.age).Unix(), 0, float64(tc.used[compute.CPU]) / compute.Core, tc.used[compute.Memory]})
		if got := readings.Of("shop", []*workload.Pod{pod}, now, time.Minute).Rounds; len(got) != tc.want {
			t.Errorf("%s: %d rounds, want %d", name, len(got), tc.want)
		}
	}
}

func TestOnlyALargeClusterIsReadInPieces(t *testing.T) {
	for _, tc := range []struct{ namespaces, pods, want int }{{0, 0, 1}, {50, 2000, 1}, {50, 10_000, 50}, {5000, 10_000, 1}} {
		if got := (Extent{Namespaces: make([]string, tc.namespaces), Pods: tc.pods}).pieces(); len(got) != tc.want {
			t.Errorf("%d pods in %d namespaces take %d requests, want %d", tc.pods, tc.namespaces, len(got), tc.want)
		}
	}
}
