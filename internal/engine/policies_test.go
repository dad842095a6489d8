package engine

import (
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/policy"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func TestNoTeamLoosensAGuardrailAtAdmission(t *testing.T) {
	read := func(object snugv1.PolicyObject, spec string) *policy.SizingPolicy {
		if err := yaml.UnmarshalStrict([]byte("spec: {"+spec+"}"), object); err != nil {
			t.Fatal(err)
		}
		return policy.OfPolicy(object)
	}
	const (
		bounds = "containers: [{name: app, cpu: {min: 50m, max: 2}}]"
		greedy = "vertical: {mode: InPlace, containers: [{name: app, cpu: {min: 8}, startupBoost: {factor: 4}}]}"
	)
	for name, tc := range map[string]struct {
		cluster, team string
		want          int64
	}{
		"its own min":             {bounds, greedy, 2000},
		"a guardrail above":       {bounds, greedy + ", guardrails: {containers: [{name: app, cpu: {min: 3}}]}", 200},
		"a guardrail below":       {bounds, "vertical: {mode: InPlace, containers: [{name: app, cpu: {max: 10m}}]}, guardrails: {containers: [{name: app, cpu: {max: 10m}}]}", 200},
		"a typo in the cluster's": {bounds + ", timeZone: Berlin", greedy, 200},
	} {
		template := compute.Size{Request: compute.Amounts{20, compute.GiB}}
		s := &Snapshot{
			NewPod:   &workload.Pod{Containers: []workload.Container{{Name: "app", Spec: template, Actual: template, Original: template}}},
			Policies: []*policy.SizingPolicy{read(&snugv1.ClusterSizingPolicy{}, "guardrails: {"+tc.cluster+"}"), read(&snugv1.SizingPolicy{}, tc.team)},
			Cluster:  Cluster{Server: plan.Features{Resize: true}},
		}
		r := &record.Record{}
		r.Plan.Applied = plan.Targets{"app": {AtLeast: compute.Amounts{200, 0}, AtMost: compute.Amounts{200, 0}, Min: compute.Amounts{50, 0}}}
		if got := Evaluate(s, r, time.Unix(1e9, 0)).Admission["app"].Start().Request[compute.CPU]; got != tc.want {
			t.Errorf("%s: a new pod gets %dm, want %dm", name, got, tc.want)
		}
	}
}
