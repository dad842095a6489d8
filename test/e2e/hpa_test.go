package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/test/sandbox"
)

func TestOwningAnHPA(t *testing.T) {
	w := newWorld(t)
	must(t, w.Apply(t.Context(), "", collectorCRD()+standInCRD("keda.sh/v1alpha1", "ScaledObject", anySchema)))
	// So many workloads end a batch of the leader's pass, with scenarios before and after it.
	for i, crowd := 0, w.space(t, "crowd"); i < 200; i++ {
		crowd.cronJob(fmt.Sprint("job-", i), 1)
	}
	w.run()
	w.scenarios(map[string]func(*space){
		"zero":      scaledToZeroKeepsItsSize,
		"edits":     editsReachTheHPA,
		"any-edits": anyEditsEndAsAFreshCreate,
		"order":     orderIsNoDrift,
		"obstacles": obstaclesAreNamed,
		"handover":  handoverFromACollector,
	})
}

func (s *space) scaleWeb(vertical, horizontal string) {
	s.t.Helper()
	s.scale("web", "apps/v1, kind: Deployment, name: web", vertical, horizontal)
}

func (s *space) scale(name, target, vertical, horizontal string) {
	s.t.Helper()
	s.apply("{apiVersion: snug.dev/v1, kind: Autoscaler, metadata: {name: %s}, spec: {targetRef: {apiVersion: %s}, vertical: {%s}, horizontal: {%s}}}",
		name, target, vertical, horizontal)
}

func (s *space) hpa(name string) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	hpa := &autoscalingv2.HorizontalPodAutoscaler{}
	return hpa, s.get(name, hpa)
}

// awaitMetrics waits until the HPA controller has measured each of web's metrics.
func (s *space) awaitMetrics(want ...string) {
	s.t.Helper()
	eventually(s.t, func() error {
		hpa, err := s.hpa("web")
		var got []string
		for i, metric := range hpa.Spec.Metrics {
			if i < len(hpa.Status.CurrentMetrics) && hpa.Status.CurrentMetrics[i].Resource != nil {
				got = append(got, fmt.Sprint(metric.Resource.Name, " ", *metric.Resource.Target.AverageUtilization))
			}
		}
		return errors.Join(err, expect(slices.Equal(got, want) && len(hpa.Spec.Metrics) == len(want), "the live metrics are %v, want %v", got, want))
	})
}

func (s *space) patch(object client.Object, name, patch string) {
	s.t.Helper()
	object.SetNamespace(s.name)
	object.SetName(name)
	must(s.t, s.Client.Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (s *space) hpaWrites() (count int) {
	for _, write := range s.writes(s.t) {
		if write.ObjectRef.Namespace == s.name && write.ObjectRef.Resource == "horizontalpodautoscalers" {
			count++
		}
	}
	return count
}

func (s *space) replicas() int {
	var deployment appsv1.Deployment
	must(s.t, s.get("web", &deployment))
	return int(*deployment.Spec.Replicas)
}

func editsReachTheHPA(s *space) {
	s.web(1)
	s.scaleWeb("", "minReplicas: 3, maxReplicas: 5")
	s.awaitMetrics("cpu 90")
	s.scaleWeb("", "minReplicas: 3, maxReplicas: 5, targetCPUUtilization: 60")
	s.awaitMetrics("cpu 60")
	s.scaleWeb("", "minReplicas: 3, maxReplicas: 5, targetCPUUtilization: 60, targetMemoryUtilization: 80")
	s.awaitMetrics("memory 80", "cpu 60")
	s.awaitCondition("web", "Scaling", "Active")

	s.patch(&autoscalingv2.HorizontalPodAutoscaler{}, "web", `{"spec": {"maxReplicas": 50, "behavior": {"scaleUp": {"selectPolicy": "Disabled"}}}}`)
	eventually(s.t, func() error {
		hpa, err := s.hpa("web")
		return errors.Join(err, expect(hpa.Spec.MaxReplicas == 5 && hpa.Spec.Behavior == nil, "the hand edit stands"))
	})

	s.sizeWeb("")
	eventually(s.t, func() error {
		_, err := s.hpa("web")
		return expect(apierrors.IsNotFound(err), "the HPA is still there")
	})
	s.podsStay("web", 3)
}

func drawHorizontal(t *rapid.T) string {
	fields := []string{fmt.Sprint("maxReplicas: ", rapid.IntRange(4, 6).Draw(t, "max"))}
	for _, choices := range [][]string{
		{"minReplicas: 1", "minReplicas: 3"},
		{"targetCPUUtilization: 75", "targetCPUUtilization: 76"},
		{"targetMemoryUtilization: 80", "targetMemoryUtilization: 120"},
		{
			"metrics: [{type: Pods, pods: {metric: {name: queue}, target: {type: AverageValue, averageValue: 1000m}}}]",
			"metrics: [{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 50}}}]",
		},
		{
			"behavior: {}", "behavior: {scaleDown: {stabilizationWindowSeconds: 60}}", "behavior: {scaleDown: {selectPolicy: Disabled}}",
			"behavior: {scaleUp: {stabilizationWindowSeconds: 30, policies: [{type: Pods, value: 1, periodSeconds: 60}]}}",
		},
	} {
		if rapid.Bool().Draw(t, "set") {
			fields = append(fields, rapid.SampledFrom(choices).Draw(t, "field"))
		}
	}
	return strings.Join(fields, ", ")
}

func anyEditsEndAsAFreshCreate(s *space) {
	// The status of a generation is written after its HPA.
	settled := func(name string) autoscalingv2.HorizontalPodAutoscalerSpec {
		eventually(s.t, func() error {
			var autoscaler snugv1.Autoscaler
			return errors.Join(s.get(name, &autoscaler), expect(autoscaler.Status.ObservedGeneration == autoscaler.Generation, "%s is not observed", name))
		})
		hpa, err := s.hpa(name)
		must(s.t, err)
		hpa.Spec.ScaleTargetRef.Name = ""
		slices.SortFunc(hpa.Spec.Metrics, func(a, b autoscalingv2.MetricSpec) int { return strings.Compare(a.String(), b.String()) })
		return hpa.Spec
	}
	const edits = 25
	for seed := range edits {
		s.deployment(fmt.Sprint("fresh", seed), 0, app(oversized))
	}
	s.deployment("web", 0, app(oversized))
	s.cycles(s.t, 2)
	for seed := range edits {
		horizontal, fresh := rapid.Custom(drawHorizontal).Example(seed), fmt.Sprint("fresh", seed)
		s.scaleWeb("", horizontal)
		s.scale(fresh, "apps/v1, kind: Deployment, name: "+fresh, "", horizontal)
		if diff := cmp.Diff(settled(fresh), settled("web")); diff != "" {
			s.t.Errorf("after edit %d, {%s}: %s", seed, horizontal, diff)
		}
	}
	s.cycles(s.t, 2)
	writes := s.hpaWrites()
	s.cycles(s.t, 10)
	if s.hpaWrites() != writes {
		s.t.Error("further cycles wrote to an HPA")
	}
}

func orderIsNoDrift(s *space) {
	s.deployment("web", 0, app(oversized))
	s.scaleWeb("", `maxReplicas: 3, behavior: {}, metrics: [
		{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 75}}},
		{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1024Mi}}}]`)
	s.awaitEvent("HPAApplied", "web")
	s.cycles(s.t, 2)
	writes := s.hpaWrites()
	s.patch(&autoscalingv1.HorizontalPodAutoscaler{}, "web", `{"metadata": {"labels": {"through": "v1"}}}`)
	s.cycles(s.t, 10)
	hpa, err := s.hpa("web")
	must(s.t, errors.Join(err,
		expect(hpa.Spec.Metrics[0].Resource.Name == corev1.ResourceMemory, "the trip through v1 kept the order, so this tests nothing"),
		expect(s.hpaWrites() == writes, "snug wrote the HPA again")))
}

func obstaclesAreNamed(s *space) {
	s.apply("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {%s}}}}", app(""))
	s.cronJob("report", 1)
	for name, resources := range map[string]string{"keda": oversized, "norequest": "", "busy": oversized, "odd": oversized} {
		s.deployment(name, 1, app(resources))
	}
	s.load("busy", 2000, 100)
	s.apply("{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: queue}, spec: {scaleTargetRef: {name: keda}}}")
	s.cycles(s.t, 3)
	for name, tc := range map[string]struct{ target, horizontal, reason, text string }{
		"agent":     {"apps/v1, kind: DaemonSet", "", "NotScalable", "DaemonSet/agent has no /scale"},
		"report":    {"batch/v1, kind: CronJob", "", "NotScalable", "CronJob/report"},
		"missing":   {"apps/v1, kind: Deployment", "", "TargetNotFound", "Deployment/missing"},
		"keda":      {"apps/v1, kind: Deployment", "", "AlreadyScaled", "ScaledObject/queue"},
		"odd":       {"apps/v1, kind: Deployment", "metrics: [{type: Pods}]", "HPARefused", "spec.metrics[0]"},
		"norequest": {"apps/v1, kind: Deployment", "", "FailedGetResourceMetric", "missing request for cpu"},
		"busy":      {"apps/v1, kind: Deployment", "", "AtMaxReplicas", "maxReplicas"},
	} {
		s.scale(name, tc.target+", name: "+name, "", "maxReplicas: 2, "+tc.horizontal)
		eventually(s.t, func() error {
			why := s.awaitCondition(name, "Scaling", tc.reason)
			return expect(strings.Contains(why, tc.text), "%s says %q", name, why)
		})
	}
	if _, err := s.hpa("keda"); !apierrors.IsNotFound(err) {
		s.t.Errorf("an HPA beside KEDA's: %v", err)
	}
}

func handoverFromACollector(s *space) {
	const block = "minReplicas: 2, maxReplicas: 8, targetCPUUtilization: 30"
	collector := &unstructured.Unstructured{}
	collector.SetAPIVersion("opentelemetry.io/v1beta1")
	collector.SetKind("OpenTelemetryCollector")
	s.apply("{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {name: otel}, status: {replicas: 5, selector: app=web}}")
	must(s.t, s.get("otel", collector))
	s.web(5)
	s.patch(&appsv1.Deployment{}, "web", fmt.Sprintf(
		`{"metadata": {"ownerReferences": [{"apiVersion": "opentelemetry.io/v1beta1", "kind": "OpenTelemetryCollector", "name": "otel", "uid": %q, "controller": true}]}}`, collector.GetUID()))

	// Without spec.replicas, /scale fails.
	s.scaleWeb("", block)
	s.awaitCondition("web", "Scaling", "FailedGetScale")
	must(s.t, s.Client.Delete(s.t.Context(), &snugv1.Autoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "web"}}))
	eventually(s.t, func() error {
		_, err := s.hpa("web")
		return expect(apierrors.IsNotFound(err), "the HPA outlives its Autoscaler")
	})

	s.patch(collector, "otel", `{"spec": {"replicas": 5}}`)
	s.apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: otel-collector},
		spec: {scaleTargetRef: {apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, name: otel}, minReplicas: 5, maxReplicas: 8}}`)
	s.cycles(s.t, 2)
	s.scaleWeb("", block)
	s.awaitCondition("web", "Scaling", "AlreadyScaled")
	must(s.t, s.Client.Delete(s.t.Context(), &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "otel-collector"}}))
	if why := s.awaitCondition("web", "Scaling", "Active"); !strings.HasSuffix(why, "OpenTelemetryCollector/otel") {
		s.t.Errorf("the status says %q", why)
	}
	generation := collector.GetGeneration()
	s.cycles(s.t, 15)
	must(s.t, s.get("otel", collector))
	if collector.GetGeneration() != generation {
		s.t.Errorf("the collector was scaled: %v", collector.Object["spec"])
	}
}

func TestSizingBesideAnHPA(t *testing.T) {
	w := newWorld(t)
	w.needs(t, 33)
	w.runWithWebhook()
	w.scenarios(map[string]func(*space){
		"rise-and-fall": scalesWhileRequestsStay,
		"rollout":       oversizedRolloutCausesNoScaleIn,
		"idle":          idleIsShrunkWithoutAScaleOut,
		"vpa":           aVPAHeedsAnyHPA,
	})
}

func scaledToZeroKeepsItsSize(s *space) {
	s.load("web", 200, 200)
	s.deployment("web", 2, app(oversized))
	s.scaleWeb("", "minReplicas: 2, maxReplicas: 5")
	s.awaitCondition("web", "Ready", "Recommending")
	s.awaitCondition("web", "Scaling", "Active")

	eventually(s.t, func() error {
		// The HPA may put back a change that it met halfway.
		s.patch(&appsv1.Deployment{}, "web", `{"spec": {"replicas": 0}}`)
		return errors.Join(s.checkPods("web", 0), expect(s.status("web").Workloads[0].Replicas == 0, "the status counts pods"))
	})
	s.cycles(s.t, 2)
	before := recommended(s.status("web").Workloads[0])
	s.cycles(s.t, 15)
	after := recommended(s.status("web").Workloads[0])
	must(s.t, errors.Join(
		expect(s.replicas() == 0, "it was scaled out again"),
		expect(after == before && after[compute.CPU] >= 200 && after[compute.Memory] >= 200*mi, "%v became %v without pods", before, after),
	))
}

const quickScaleIn = "behavior: {scaleDown: {stabilizationWindowSeconds: 0}}"

// demand spreads a total, which can be changed, over web's pods.
func (s *space) demand(millicores int64) *atomic.Int64 {
	total := &atomic.Int64{}
	total.Store(millicores)
	s.Nodes.SetSharedLoad(s.name, "web", "app", func(time.Time) sandbox.Load { return sandbox.Load{Millicores: total.Load(), Bytes: 700 * mi} })
	return total
}

func scalesWhileRequestsStay(s *space) {
	total := s.demand(1500)
	s.deployment("web", 4, app(oversized))
	// In seconds of history, the time with only the first pods would pass for a workload that never scaled.
	s.awaitPods("web", 4, isReady)
	s.cycles(s.t, 20)
	s.scaleWeb("mode: InPlace, containers: [{name: app, memory: {ignore: true}}]", "minReplicas: 2, maxReplicas: 12, targetCPUUtilization: 50, "+quickScaleIn)
	for _, phase := range []struct {
		demand   int64
		replicas int
	}{{1500, 4}, {2700, 7}, {1100, 3}} {
		total.Store(phase.demand)
		s.awaitPods("web", phase.replicas, isReady)
		s.podsStay("web", phase.replicas, asTemplate)
	}
}

func oversizedRolloutCausesNoScaleIn(s *space) {
	// At its template's size, each pod would be at a quarter of the target.
	s.demand(1500)
	large := app("requests: {cpu: 3200m, memory: 800Mi}")
	s.deployment("web", 4, large)
	s.awaitPods("web", 4, isReady)
	const size = "mode: InPlace, containers: [{name: app, cpu: {min: 800m, max: 800m}}]"
	s.sizeWeb(size)
	s.awaitPods("web", 4, cpuIs(800))
	s.scaleWeb(size, "minReplicas: 1, maxReplicas: 12, targetCPUUtilization: 50, behavior: {scaleDown: {stabilizationWindowSeconds: 6}}")
	s.awaitCondition("web", "Scaling", "Active")

	before := s.uids()
	s.patch(&appsv1.Deployment{}, "web", `{"spec": {"template": {"metadata": {"annotations": {"rollout": "2"}}}}}`)
	eventually(s.t, func() error {
		must(s.t, errors.Join(expect(s.replicas() >= 4, "scaled in to %d", s.replicas()), checkEach(s.pods("web"), cpuIs(800))))
		return errors.Join(s.checkPods("web", 4, isReady), expect(s.survivors(before) == 0, "the rollout isn't over"))
	})
	for range 3 {
		s.podsStay("web", 4, cpuIs(800))
	}
}

func idleIsShrunkWithoutAScaleOut(s *space) {
	s.load("web", 100, 700)
	s.deployment("web", 2, app("requests: {cpu: 2500m, memory: 800Mi}"))
	s.scaleWeb("mode: InPlace", "minReplicas: 2, maxReplicas: 12, targetCPUUtilization: 50")
	eventually(s.t, func() error {
		must(s.t, expect(s.replicas() == 2, "scaled out"))
		return s.checkPods("web", 2, func(pod *corev1.Pod) error { return expect(sizeOf(pod, "app").Request[0] < 300, "not shrunk yet") })
	})
	s.awaitCondition("web", "Applied", "UpToDate")
	s.podsStay("web", 2)
	if why := s.status("web").Workloads[0].Containers[0].CPU.Reason; !strings.Contains(why, "HPA") {
		s.t.Errorf("the reason is %q", why)
	}
}

func aVPAHeedsAnyHPA(s *space) {
	s.demand(1500)
	s.deployment("web", 4, app(oversized))
	s.apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: own}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web},
		maxReplicas: 4, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]}}`)
	s.vpa("web", `updatePolicy: {updateMode: "Off"}`)
	// Per pod it uses 375m, but at maxReplicas it needs more than its 800m.
	if cpu := targetOf(s.awaitVPA("web", "HPABounds", corev1.ConditionTrue, "maxReplicas: 5"))[0]; cpu < 862 || cpu > 1100 {
		s.t.Errorf("the target is %dm", cpu)
	}
	eventually(s.t, func() error {
		output := s.snug(s.t, "scan", "-o", "wide", "-n", s.name)
		return expect(strings.Contains(output, "total demand") && strings.Contains(output, "maxReplicas: 5"), "snug scan says:\n%s", output)
	})
	if output := s.snug(s.t, "explain", "deploy/web", "-n", s.name); !strings.Contains(output, "total demand") || !strings.Contains(output, "1 to 4 replicas") {
		s.t.Errorf("snug explain says:\n%s", output)
	}
}
