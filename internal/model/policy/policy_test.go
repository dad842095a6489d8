package policy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/yaml"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestAnAutoscalersEntryInheritsFromTheStar(t *testing.T) {
	p := OfAutoscaler(parse[snugv1.Autoscaler](t, `
spec:
  vertical:
    containers:
    - {name: app, cpu: {max: 2}, memory: {ignore: false}}
    - {name: "*", cpu: {min: 10m, max: 1, limit: Keep}, memory: {ignore: true}}`)).Policy
	want := map[string][2]Rule{
		"app":   {{Min: 10, Max: 2000, Limit: snugv1.LimitKeep}, {}},
		"other": {{Min: 10, Max: 1000, Limit: snugv1.LimitKeep}, {Ignore: true}},
	}
	for name, rules := range want {
		if diff := cmp.Diff(rules, p.For(name).Resource); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if p.Mode != snugv1.ModeRecommend || p.Budget(3) != 1 || p.Budget(11) != 2 {
		t.Errorf("the defaults are %+v", p)
	}
}

func TestAVPAsFieldsKeepUpstreamsMeaning(t *testing.T) {
	binding := OfVPA(parse[vpav1.VerticalPodAutoscaler](t, `
metadata:
  annotations: {vpa-post-processor.kubernetes.io/whole_integerCPU: "true"}
spec:
  targetRef: {apiVersion: extensions/v1beta1, kind: Deployment, name: web}
  startupBoost: {cpu: {type: Factor, factor: 2, durationSeconds: 30}}
  updatePolicy:
    minReplicas: 1
    evictAfterOOMSeconds: 60
    evictionRequirements: [{resources: [memory], changeRequirement: TargetHigherThanRequests}]
  resourcePolicy:
    containerPolicies:
    - {containerName: "*", minAllowed: {cpu: 5}}
    - {containerName: "*", minAllowed: {cpu: 100m}}
    - {containerName: app, controlledResources: [cpu], controlledValues: RequestsOnly, oomBumpUpRatio: 2, startupBoost: {cpu: {type: Quantity, quantity: 1}}}
    - {containerName: app, mode: "Off"}
    - {containerName: proxy, mode: "Off"}`))
	boost, scaled, kept := Boost{Factor: 2, Duration: 30 * time.Second}, snugv1.LimitProportional, snugv1.LimitKeep
	want := Policy{
		Mode: snugv1.ModeRecreate, MaxUnavailable: binding.Policy.MaxUnavailable, MinReplicas: 1,
		Only: []Direction{{Resources: []compute.Resource{compute.Memory}, Up: true}},
		Containers: map[string]Rules{
			"*":     {Resource: [2]Rule{{Min: 100, Limit: scaled}, {Limit: scaled}}, Boost: boost},
			"whole": {Resource: [2]Rule{{Min: 100, Limit: scaled, WholeCores: true}, {Limit: scaled}}, Boost: boost},
			"app":   {Resource: [2]Rule{{Limit: kept}, {Ignore: true, Limit: kept}}, Boost: Boost{Extra: 1000}, KillFactor: 2},
			"proxy": {Resource: [2]Rule{{Ignore: true, Limit: scaled}, {Ignore: true, Limit: scaled}}},
		},
	}
	if diff := cmp.Diff(want, binding.Policy); diff != "" {
		t.Error(diff)
	}
	if binding.Target.Group != "apps" || len(binding.Unused) != 1 || binding.Invalid != "" {
		t.Errorf("got %+v", binding)
	}
}

func TestAnInvalidVPAOnlyRecommends(t *testing.T) {
	for spec, want := range map[string]string{
		"updatePolicy: {updateMode: Sometimes}":                                                 "updateMode",
		"updatePolicy: {minReplicas: 0}":                                                        "minReplicas",
		"recommenders: [{name: a}, {name: b}]":                                                  "only one",
		"startupBoost: {cpu: {type: Factor}}":                                                   "startupBoost",
		"resourcePolicy: {containerPolicies: [{mode: Auto}]}":                                   "containerName",
		"resourcePolicy: {containerPolicies: [{containerName: a, maxAllowed: {memory: 512m}}]}": "give it a unit",
	} {
		binding := OfVPA(parse[vpav1.VerticalPodAutoscaler](t, "spec: {targetRef: {kind: Deployment, name: web}, "+spec+"}"))
		if !strings.Contains(binding.Invalid, want) || binding.Acts() {
			t.Errorf("%s: invalid %q, acts %t", spec, binding.Invalid, binding.Acts())
		}
	}
}

func TestPrecedence(t *testing.T) {
	acting, old, young := Policy{Mode: snugv1.ModeInPlace}, time.Unix(1, 0), time.Unix(2, 0)
	want := []*Binding{
		{Origin: FromAutoscaler, Name: "z", Created: old, Policy: acting},
		{Origin: FromAutoscaler, Name: "a", Created: young, Policy: acting},
		{Origin: FromAutoscaler, Name: "b", Created: young, Policy: acting},
		{Origin: FromVPA, Created: old, Policy: acting},
		{Origin: FromAutoscaler, Created: old, Policy: Default()},
		{Origin: FromVPA, Created: old, Policy: Default()},
		{Origin: FromSizingPolicy, Created: young, Policy: Default()},
		{Origin: FromClusterSizingPolicy, Created: young, Priority: 1, Policy: Default()},
		{Origin: FromClusterSizingPolicy, Created: old, Policy: Default()},
		{Origin: FromClusterSizingPolicy, Created: young, Policy: acting},
		{Origin: FromGoldilocks, Created: old, Policy: acting},
	}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, (*Binding).Compare)
	if !slices.Equal(got, want) {
		t.Errorf("the order is %v", got)
	}
}

func labelled(pairs ...string) *metav1.ObjectMeta {
	object := &metav1.ObjectMeta{Name: "shop", Labels: map[string]string{}, Annotations: map[string]string{}}
	for pair := range slices.Chunk(pairs, 2) {
		if key, annotation := strings.CutPrefix(pair[0], "@"); annotation {
			object.Annotations[GoldilocksPrefix+key] = pair[1]
		} else {
			object.Labels[GoldilocksPrefix+key] = pair[1]
		}
	}
	return object
}

func deployment(object *metav1.ObjectMeta) []workload.Link {
	return []workload.Link{{Ref: workload.Ref{Kind: "Deployment"}, Object: object}, {Ref: workload.Ref{Kind: "Unreadable"}}}
}

func TestGoldilocksEnabled(t *testing.T) {
	shop := []string{"shop"}
	for name, tc := range map[string]struct {
		flags               Goldilocks
		namespace, workload *metav1.ObjectMeta
		want                bool
	}{
		"off by default":              {Goldilocks{}, labelled(), labelled(), false},
		"the label":                   {Goldilocks{ExcludeNamespaces: shop}, labelled("enabled", "T"), labelled(), true},
		"junk":                        {Goldilocks{OnByDefault: true}, labelled("enabled", "yes"), labelled(), false},
		"a namespace's annotation":    {Goldilocks{}, labelled("@enabled", "true"), labelled(), false},
		"included before excluded":    {Goldilocks{IncludeNamespaces: shop, ExcludeNamespaces: shop}, labelled(), labelled(), true},
		"excluded from the default":   {Goldilocks{OnByDefault: true, ExcludeNamespaces: shop}, labelled(), labelled(), false},
		"the workload opts out":       {Goldilocks{}, labelled("enabled", "true"), labelled("enabled", "false"), false},
		"the workload opts in":        {Goldilocks{}, labelled(), labelled("@enabled", "true"), true},
		"an owner's kind is ignored ": {Goldilocks{IgnoreKinds: []string{"unreadable"}}, labelled("enabled", "true"), labelled(), false},
	} {
		if got := tc.flags.Enabled(tc.namespace, deployment(tc.workload)); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestGeneratedSpec(t *testing.T) {
	namespace := labelled("vpa-update-mode", "recreate", "@vpa-min-replicas", "3", "vpa-min-replicas", "9")
	for _, tc := range []struct {
		workload *metav1.ObjectMeta
		mode     vpav1.UpdateMode
		fault    bool
	}{
		{labelled(), "Recreate", false},
		{labelled("vpa-update-mode", "auto", "@vpa-update-mode", "INITIAL"), "Initial", false},
		{labelled("@vpa-resource-policy", `{"containerPolicies": [{"containerName": "*"}]}`), "Recreate", false},
		{labelled("vpa-update-mode", "of"), "Off", true},
		{labelled("@vpa-resource-policy", `{"containerPolicies": [`), "Off", true},
	} {
		spec, err := GeneratedSpec(namespace, deployment(tc.workload))
		if *spec.UpdatePolicy.UpdateMode != tc.mode || (err != nil) != tc.fault || !tc.fault && *spec.UpdatePolicy.MinReplicas != 3 {
			t.Errorf("%+v: mode %s, error %v", tc.workload, *spec.UpdatePolicy.UpdateMode, err)
		}
	}
}

func TestAGeneratedVPALeavesExcludedContainersAlone(t *testing.T) {
	owners := deployment(labelled("@exclude-containers", "proxy, agent", "@vpa-resource-policy", `{"containerPolicies": [{"containerName": "proxy", "mode": "Auto"}]}`))
	spec, err := GeneratedSpec(labelled(), owners)
	p := OfVPA(&vpav1.VerticalPodAutoscaler{Spec: spec}).Policy
	if err != nil || !p.For("proxy").Ignored() || !p.For("agent").Ignored() || p.For("app").Ignored() {
		t.Errorf("got %+v, %v", p.Containers, err)
	}
}
