package status

import (
	"encoding/json"
	"testing"
	"time"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/sizing"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func sized(container string, request compute.Amounts) plan.Goal {
	return plan.Goal{Container: workload.Container{Name: container}, Recommendation: sizing.Starting(request), Size: compute.Size{Request: request}}
}

// written gives the status that findings lead to as JSON, and checks that a later pass leaves it alone.
func written(t *testing.T, f Findings, present Recommended) (recommendation string) {
	t.Helper()
	f.Binding, f.Now = &policy.Binding{Policy: policy.Default()}, time.Unix(1e9, 0)
	encoded, err := json.Marshal(f.OfVPA(&vpav1.VerticalPodAutoscaler{}, present))
	var stored vpav1.VerticalPodAutoscaler
	if err != nil || json.Unmarshal(encoded, &stored.Status) != nil {
		t.Fatalf("%s: %v", encoded, err)
	}
	f.Now = f.Now.Add(time.Minute)
	if again := f.OfVPA(&stored, RecommendedOf(stored.Status.Recommendation)); again != nil {
		t.Errorf("%s would be written again as %+v", encoded, again)
	}
	encoded, _ = json.Marshal(stored.Status.Recommendation)
	return string(encoded)
}

func TestAStatusIsWrittenForItsGenerationOnlyWhereTheCRDKeepsOne(t *testing.T) {
	f := Findings{Binding: &policy.Binding{Policy: policy.Default()}, Now: time.Unix(1e9, 0)}
	vpa := &vpav1.VerticalPodAutoscaler{}
	vpa.Generation = 1
	vpa.Status = *f.OfVPA(vpa, nil)
	vpa.Generation++
	if f.OfVPA(vpa, nil) == nil {
		t.Error("a new generation is not observed")
	}
	vpa.Status = WithoutGenerations(vpa.Status)
	if f.OfVPA(vpa, nil) != nil {
		t.Error("a status that can't hold a generation is written again")
	}
}

func TestAVPAShowsTheLargestOfItsWorkloads(t *testing.T) {
	got := written(t, Findings{Workloads: []Workload{
		{Replicas: 1, Goals: []plan.Goal{sized("proxy", compute.Amounts{compute.CPU: 20}), sized("app", compute.Amounts{100, 200 * compute.MiB})}},
		{Replicas: 1, Goals: []plan.Goal{sized("app", compute.Amounts{200, 100 * compute.MiB}), sized("unknown", compute.Amounts{})}},
	}}, nil)
	const want = `{"containerRecommendations":[` +
		`{"containerName":"app","target":{"cpu":"200m","memory":"200Mi"},"lowerBound":{"cpu":"180m","memory":"180Mi"},` +
		`"upperBound":{"cpu":"230m","memory":"230Mi"},"uncappedTarget":{"cpu":"200m","memory":"200Mi"}},` +
		`{"containerName":"proxy","target":{"cpu":"20m"},"lowerBound":{"cpu":"18m"},"upperBound":{"cpu":"23m"},"uncappedTarget":{"cpu":"20m"}}]}`
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestUpstreamsRecommendationStays(t *testing.T) {
	const upstreams = `{"containerRecommendations":[` +
		`{"containerName":"proxy","target":{}},{"containerName":"app","target":{"cpu":"587m","memory":"109814751"},"upperBound":{"cpu":"100G"}}]}`
	var present vpav1.RecommendedPodResources
	if err := json.Unmarshal([]byte(upstreams), &present); err != nil {
		t.Fatal(err)
	}
	findings := Findings{Upstream: "pod kube-system/vpa-updater", Workloads: []Workload{{Replicas: 1, Goals: []plan.Goal{sized("app", compute.Amounts{100, compute.GiB})}}}}
	if got := written(t, findings, RecommendedOf(&present)); got != upstreams {
		t.Errorf("got %s", got)
	}
}

func TestTheLowerBoundIsNeverUnderUse(t *testing.T) {
	for _, r := range compute.Resources() {
		for use := int64(1); use < 1<<40; use += 1 + use/7 {
			var target compute.Amounts
			target[r] = r.RoundUp(compute.Scale(use, 1+sizing.Headroom(r, use)))
			if lower, _ := Band(target); lower[r] < use || lower[r] > target[r] {
				t.Fatalf("%s: use of %d has the target %d and the lower bound %d", r, use, target[r], lower[r])
			}
		}
	}
}
