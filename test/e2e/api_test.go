package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/engine/plan"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/test/cases"
)

func TestAgainstTheAPIServerAlone(t *testing.T) {
	newWorld(t).scenarios(map[string]func(*space){
		"validation": badAutoscalersAreRefused,
		"columns":    columnsAndDefaults,
		"install":    installingAgainChangesNothing,
		"fits":       theServerAcceptsEveryFit,
	})
}

func badAutoscalersAreRefused(s *space) {
	for vertical, want := range map[string]string{
		"mode: Sometimes":                                    "Unsupported value",
		"maxUnavailable: 0":                                  "a number of pods from 1",
		"maxUnavailable: 150%":                               "a percentage from 1% to 100%",
		"containers: [{name: a}, {name: a}]":                 "duplicate entries",
		"containers: [{name: 'app*'}]":                       "a container's name",
		"containers: [{name: a, cpu: {min: 2, max: 1500m}}]": "min must not be above max",
		"containers: [{name: a, cpu: {min: '-1'}}]":          "should match",
		"containers: [{name: a, cpu: {min: -1}}]":            "must not be negative",
		"containers: [{name: a, cpu: {max: 0}}]":             "above zero",
		"containers: [{name: a, memory: {max: 512m}}]":       "give it a unit",
		"containers: [{name: a, memory: {min: '1e1.5'}}]":    "should match",
		"containers: [{name: a, startupBoost: {}}]":          "either factor or extra",
		"containers: [{name: '*', cpu: {min: 10m, max: 4}}]": "<nil>",
		"maxUnavailable: 2, containers: [{name: a, memory: {min: 64Mi, max: 1.5Gi, limit: Keep}}]": "<nil>",
	} {
		err := s.Apply(s.t.Context(), s.name,
			"{apiVersion: snug.dev/v1, kind: Autoscaler, metadata: {name: a}, spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, vertical: {"+vertical+"}}}")
		if !strings.Contains(fmt.Sprint(err), want) {
			s.t.Errorf("%s: got %v, want %s", vertical, err, want)
		}
	}
}

func columnsAndDefaults(s *space) {
	s.apply("{apiVersion: snug.dev/v1, kind: Autoscaler, metadata: {name: a}, spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}")
	tableOf := func(group, resource string) (table metav1.Table, names []string) {
		must(s.t, discovery.NewDiscoveryClientForConfigOrDie(s.Config).RESTClient().Get().AbsPath("/apis", group, "v1/namespaces", s.name, resource).
			SetHeader("Accept", "application/json;as=Table;g=meta.k8s.io;v=v1").Do(s.t.Context()).Into(&table))
		for _, column := range table.ColumnDefinitions {
			names = append(names, column.Name)
		}
		return table, names
	}
	table, names := tableOf("snug.dev", "autoscalers")
	if !slices.Equal(names[:6], []string{"Name", "Mode", "CPU", "Memory", "Replicas", "Ready"}) || table.Rows[0].Cells[1] != "Recommend" {
		s.t.Errorf("columns %v, first row %v", names, table.Rows[0].Cells)
	}
	_, names = tableOf("autoscaling.k8s.io", "verticalpodautoscalers")
	if !slices.Equal(names[:5], []string{"Name", "Mode", "CPU", "Mem", "Provided"}) {
		s.t.Errorf("a VPA's columns are %v", names)
	}
}

func installingAgainChangesNothing(s *space) {
	if output := s.snug(s.t, "install", "--crds-only"); strings.Count(output, "unchanged") != 5 || !strings.Contains(output, "autoscaling.k8s.io is there already") {
		s.t.Errorf("snug install said:\n%s", output)
	}
}

// theServerAcceptsEveryFit tries a sample of the planner's property test on the real admission chain.
func theServerAcceptsEveryFit(s *space) {
	s.needs(s.t, 34)
	const sample = 60
	ctx, changed := s.t.Context(), 0
	for seed := range sample {
		c := rapid.Custom(cases.Draw).Example(seed)
		namespace := s.space(s.t, fmt.Sprint("case-", seed)).name
		c.Pod.Namespace, c.LimitRange.Namespace, c.Quota.Namespace = namespace, namespace, namespace
		must(s.t, errors.Join(s.Client.Create(ctx, &c.LimitRange), s.Client.Create(ctx, &c.Quota)))
		eventually(s.t, func() error {
			return errors.Join(s.Client.Get(ctx, client.ObjectKeyFromObject(&c.Quota), &c.Quota), s.Client.Create(ctx, c.Pod.DeepCopy(), client.DryRunAll),
				expect(len(c.Quota.Status.Used) == len(c.Quota.Spec.Hard), "the quota has no status"))
		})

		model := workload.PodOf(c.Pod)
		rules := plan.Namespace{LimitRanges: []corev1.LimitRange{c.LimitRange}, Quotas: []corev1.ResourceQuota{c.Quota}}
		fitting := plan.Fitting{Policy: &c.Policy, Targets: c.Targets, Constraints: rules.Constraints(model, compute.Amounts{})}
		if err := s.Client.Create(ctx, cases.Resized(c.Pod, fitting.Fit(model).Sizes), client.DryRunAll); err != nil {
			s.t.Errorf("seed %d, as a new pod: %v", seed, err)
		}
		if c.Pod.Spec.Resources != nil {
			continue
		}
		must(s.t, s.Client.Create(ctx, c.Pod))
		eventually(s.t, func() error {
			return errors.Join(s.Client.Get(ctx, client.ObjectKeyFromObject(c.Pod), c.Pod), isReady(c.Pod))
		})
		fitting.InPlace = true
		sizes := fitting.Fit(model).Sizes
		if !slices.Equal(sizes, model.Sizes()) {
			changed++
		}
		if err := s.Client.SubResource("resize").Patch(ctx, cases.Resized(c.Pod, sizes), client.StrategicMergeFrom(c.Pod), client.DryRunAll); err != nil {
			s.t.Errorf("seed %d, in place: %v", seed, err)
		}
	}
	if changed < sample/2 {
		s.t.Errorf("only %d of %d cases changed a pod", changed, sample)
	}
}
