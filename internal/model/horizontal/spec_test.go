package horizontal

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/yaml"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func specOf(t *testing.T, text string) autoscalingv2.HorizontalPodAutoscalerSpec {
	t.Helper()
	var asked snugv1.Horizontal
	if err := yaml.UnmarshalStrict([]byte("{maxReplicas: 9, "+text+"}"), &asked); err != nil {
		t.Fatal(err)
	}
	return Spec(&asked, workload.Link{})
}

const queue = "{type: Pods, pods: {metric: {name: queue}, target: {type: AverageValue, averageValue: 1000m}}}"

func TestOnlyUtilizationDependsOnARequest(t *testing.T) {
	const others = queue + `, {type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 1}}},
		{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 50}}}`
	for text, want := range map[string][]Utilization{
		"":                         {{Target: 0.9}},
		"metrics: [" + queue + "]": nil,
		"targetCPUUtilization: 60, targetMemoryUtilization: 80, metrics: [" + others + "]": {
			{Container: "app", Target: 0.5}, {Resource: compute.Memory, Target: 0.8}, {Target: 0.6},
		},
	} {
		if diff := cmp.Diff(want, ScalerOf(new(specOf(t, text)), &autoscalingv2.HorizontalPodAutoscalerStatus{}).Metrics); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
}

func TestSame(t *testing.T) {
	for _, tc := range []struct {
		a, b string
		same bool
	}{
		{"targetCPUUtilization: 75, targetMemoryUtilization: 80", "targetCPUUtilization: 75, targetMemoryUtilization: 80", true},
		{"targetCPUUtilization: 75", "targetCPUUtilization: 76", false},
		{"targetCPUUtilization: 75", "targetCPUUtilization: 75, targetMemoryUtilization: 80", false},
		{"metrics: [" + queue + "]", "metrics: [" + queue + "," + queue + "]", false},
		{"minReplicas: 1", "", true},
		{"behavior: {}", "", false},
		{"behavior: {}", "behavior: {scaleUp: {stabilizationWindowSeconds: 0, selectPolicy: Max}}", true},
		{"behavior: {}", "behavior: {scaleDown: {stabilizationWindowSeconds: 0}}", false},
	} {
		a, b := specOf(t, tc.a), specOf(t, tc.b)
		slices.Reverse(b.Metrics)
		if Same(a, b) != tc.same || Same(b, a) != tc.same {
			t.Errorf("{%s} and {%s}: want same to be %t", tc.a, tc.b, tc.same)
		}
	}
}
