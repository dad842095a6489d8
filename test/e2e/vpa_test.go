package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/snug-k8s/snug/test/loopback"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/internal/report"
	"github.com/snug-k8s/snug/test/sandbox"
)

func (s *space) vpa(name, spec string) {
	s.t.Helper()
	s.apply(`
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: %s}
spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}, %s}`, name, spec)
}

// awaitVPA waits for a condition to have a status, and a text in its reason or message.
func (s *space) awaitVPA(name, conditionType string, status corev1.ConditionStatus, text string) (vpa vpav1.VerticalPodAutoscaler) {
	s.t.Helper()
	eventually(s.t, func() error {
		vpa = vpav1.VerticalPodAutoscaler{}
		return errors.Join(s.get(name, &vpa), expect(slices.ContainsFunc(vpa.Status.Conditions, func(c vpav1.VerticalPodAutoscalerCondition) bool {
			return string(c.Type) == conditionType && c.Status == status && strings.Contains(c.Reason+c.Message, text)
		}), "%s lacks %s=%s with %q: %+v", name, conditionType, status, text, vpa.Status.Conditions))
	})
	return vpa
}

func targetOf(vpa vpav1.VerticalPodAutoscaler) compute.Amounts {
	return compute.AmountsOf(vpa.Status.Recommendation.ContainerRecommendations[0].Target)
}

// awaitVPAs maps each VPA's name to its target and mode.
func (s *space) awaitVPAs(want map[string]string) {
	s.t.Helper()
	eventually(s.t, func() error {
		var list vpav1.VerticalPodAutoscalerList
		must(s.t, s.Client.List(s.t.Context(), &list, client.InNamespace(s.name)))
		got := map[string]string{}
		for _, vpa := range list.Items {
			got[vpa.Name] = fmt.Sprintf("%s/%s %s", vpa.Spec.TargetRef.Kind, vpa.Spec.TargetRef.Name, *vpa.Spec.UpdatePolicy.UpdateMode)
		}
		return expect(maps.Equal(want, got), "%s", cmp.Diff(want, got))
	})
}

func (s *space) labelNamespace(labels string) {
	s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}", s.name, labels)
}

// vpaMode checks a mode by whether running pods are replaced, resized or left, and new ones sized.
func vpaMode(mode string, changesRunning, evicts, sizesNew bool) func(*space) {
	return func(s *space) {
		if changesRunning && !evicts {
			s.needs(s.t, 33)
		}
		s.load("web", 1000, 1000)
		s.deployment("web", 2, app(oversized+", limits: {cpu: 1600m}"))
		s.awaitPods("web", 2, isReady)
		before := s.uids()
		s.vpa("web", "updatePolicy: {updateMode: "+mode+"}")
		must(s.t, suits(targetOf(s.awaitVPA("web", "RecommendationProvided", corev1.ConditionTrue, "")), 1000, 1000))
		sized := []podCheck{isReady, sizedFor(1000, 1000), func(pod *corev1.Pod) error {
			size := sizeOf(pod, "app")
			return expect(size.Limit[compute.CPU] == 2*size.Request[compute.CPU], "the limit lost its ratio: %v", size)
		}}
		if changesRunning {
			s.awaitReplaced(2, sized...)
		} else {
			s.podsStay("web", 2, asTemplate)
		}
		if left := s.survivors(before); (left == 0) != evicts {
			s.t.Errorf("%d of the pods are left", left)
		}
		s.deletePods()
		if !sizesNew {
			sized = []podCheck{isReady, asTemplate}
		}
		s.awaitPods("web", 2, sized...)
	}
}

func TestStandingInForVPAAndGoldilocks(t *testing.T) {
	w := newWorld(t)
	w.runWithWebhook("--ignore-controller-kind=DaemonSet")
	w.scenarios(map[string]func(*space){
		"mode-off":             vpaMode(`"Off"`, false, false, false),
		"initial":              vpaMode("Initial", false, false, true),
		"recreate":             vpaMode("Recreate", true, true, true),
		"auto":                 vpaMode("Auto", true, true, true),
		"in-place":             vpaMode("InPlace", true, false, true),
		"in-place-or-recreate": vpaMode("InPlaceOrRecreate", true, false, true),
		"conditions":           vpaConditions,
		"goldilocks":           goldilocksLabels,
	})
}

func vpaConditions(s *space) {
	s.web(2)
	s.vpa("lost", "")
	s.awaitVPA("lost", "ConfigUnsupported", corev1.ConditionTrue, "found no Deployment.apps named lost")
	s.awaitVPA("lost", "RecommendationProvided", corev1.ConditionFalse, "NoPodsMatched")

	s.vpa("web", `resourcePolicy: {containerPolicies: [{containerName: app, minAllowed: {cpu: 2}, maxAllowed: {cpu: 1}}]}`)
	s.awaitVPA("web", "ConfigUnsupported", corev1.ConditionTrue, "minAllowed cpu is above maxAllowed")
	s.podsStay("web", 2, asTemplate)

	s.vpa("web", `updatePolicy: {updateMode: "Off"}, resourcePolicy: {containerPolicies: [{containerName: app, maxAllowed: {cpu: 100m}, controlledResources: [cpu], memoryAggregationIntervalCount: 3}]}`)
	got := s.awaitVPA("web", "FieldsUnused", corev1.ConditionTrue, "memoryAggregationIntervalCount").Status.Recommendation.ContainerRecommendations[0]
	if compute.AmountsOf(got.Target) != (compute.Amounts{100, 0}) || got.UncappedTarget.Cpu().MilliValue() < 200 || got.UpperBound.Cpu().MilliValue() != 100 {
		s.t.Errorf("the recommendation is %+v", got)
	}
}

func goldilocksLabels(s *space) {
	for _, name := range []string{"web", "own", "opted-out", "eager"} {
		s.deployment(name, 0, app(oversized))
	}
	s.vpa("own", `updatePolicy: {updateMode: Initial}`)
	s.apply("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {%s}}}}", app(""))
	for name, label := range map[string]string{"opted-out": `"goldilocks.fairwinds.com/enabled":"false"`, "eager": `"goldilocks.fairwinds.com/enabled":"True","goldilocks.fairwinds.com/vpa-update-mode":"initial"`} {
		patch := client.RawPatch("application/merge-patch+json", []byte(`{"metadata":{"labels":{`+label+`}}}`))
		must(s.t, s.Client.Patch(s.t.Context(), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: name}}, patch))
	}
	disabled := map[string]string{"own": "Deployment/own Initial", "goldilocks-eager": "Deployment/eager Initial"}
	s.awaitVPAs(disabled)

	s.labelNamespace(`goldilocks.fairwinds.com/enabled: "true"`)
	enabled := maps.Clone(disabled)
	enabled["goldilocks-web"] = "Deployment/web Off"
	s.awaitVPAs(enabled)
	s.cronJob("web", 1)
	enabled[workload.Ref{Group: "batch", Kind: "CronJob", Namespace: s.name, Name: "web"}.UniqueName("goldilocks-web", 253)] = "CronJob/web Off"
	s.awaitVPAs(enabled)

	s.labelNamespace("")
	s.awaitVPAs(disabled)
}

// goldilocksMade leaves what Goldilocks and upstream would after a week at 200m and 200Mi: buckets 14 end at 216m and 206Mi.
func (s *space) goldilocksMade(target string) {
	parts := strings.Fields(target)
	s.apply(`
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: goldilocks-%[3]s, labels: {creator: Fairwinds, source: goldilocks}}
spec: {targetRef: {apiVersion: %[1]s, kind: %[2]s, name: %[3]s}, updatePolicy: {updateMode: InPlaceOrRecreate}}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscalerCheckpoint
metadata: {name: goldilocks-%[3]s-app}
spec: {vpaObjectName: goldilocks-%[3]s, containerName: app}
status:
  version: v3
  firstSampleStart: %[4]q
  lastSampleStart: %[5]q
  totalSamplesCount: 10080
  cpuHistogram: {totalWeight: 1e30, bucketWeights: {"13": 4000, "14": 10000}}
  memoryHistogram: {totalWeight: 7, bucketWeights: {"14": 10000}}`,
		parts[0], parts[1], parts[2], time.Now().Add(-7*24*time.Hour).Format(time.RFC3339), time.Now().Format(time.RFC3339))
}

func TestMigrationFromGoldilocksAndVPA(t *testing.T) {
	w := newWorld(t)
	w.needs(t, 33)
	must(t, w.Apply(t.Context(), "", standInCRD("autoscaling.k8s.io/v1", "VerticalPodAutoscalerCheckpoint", anySchema)+prometheusAgentCRD()))
	s := w.space(t, "shop")
	s.labelNamespace(`goldilocks.fairwinds.com/enabled: "true", goldilocks.fairwinds.com/vpa-update-mode: inplaceorrecreate`)
	s.web(1)
	s.shardedAgent()
	s.cronJob("report", 600)
	s.load("report", 900, 900)
	s.trigger("report")
	for _, target := range []string{"apps/v1 Deployment web", "batch/v1 CronJob report", "monitoring.coreos.com/v1alpha1 PrometheusAgent agent"} {
		s.goldilocksMade(target)
	}
	var vpa vpav1.VerticalPodAutoscaler
	must(t, s.get("goldilocks-web", &vpa))
	upstream := compute.Amounts{248, 237 * mi}
	vpa.Status.Recommendation = &vpav1.RecommendedPodResources{ContainerRecommendations: []vpav1.RecommendedContainerResources{{ContainerName: "app", Target: upstream.List()}}}
	must(t, s.Client.Status().Update(t.Context(), &vpa))

	peers := w.space(t, "peers")
	peers.grant("", "default", "{apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers, verticalpodautoscalers/status], verbs: [create, patch]}")
	peers.deployment("recommender", 1, "containers: [{name: app, image: example.com/autoscaling/vpa-recommender:1.5.0}]")
	peers.deployment("goldilocks", 1, "containers: [{name: app, image: example.com/goldilocks:v4, command: [/goldilocks, controller]}]")
	peers.awaitPods("recommender", 1)
	peers.awaitPods("goldilocks", 1)

	t.Log("the dry run")
	w.run("--min-history=24h", "--dry-run", "--webhook-address="+loopback.Reserve(t))
	eventually(t, func() error { return checkTrialScan(w.snug(t, "scan", "--source=stored", "-n", s.name, "-o", "json")) })
	w.stop(syscall.SIGTERM)
	for _, write := range w.writes(t) {
		// A review is only a question.
		if write.ObjectRef.Namespace != sandbox.StateNamespace && write.ObjectRef.Resource != "subjectaccessreviews" {
			t.Errorf("the dry run wrote %+v", write)
		}
	}

	t.Log("beside the peers")
	w.runWithWebhook("--min-history=24h")
	held := s.awaitVPA("goldilocks-web", "Applied", corev1.ConditionFalse, "pod peers/recommender")
	s.awaitEvent("GoldilocksRunning", "pod peers/goldilocks")
	s.podsStay("web", 1, asTemplate)
	if targetOf(held) != upstream {
		t.Errorf("upstream's recommendation became %v", targetOf(held))
	}

	t.Log("the cutover")
	peers.deployment("recommender", 0, app(""))
	peers.deployment("goldilocks", 0, app(""))
	s.awaitVPAs(map[string]string{
		"goldilocks-web": "Deployment/web InPlaceOrRecreate", "goldilocks-report": "CronJob/report InPlaceOrRecreate",
		"goldilocks-agent": "StatefulSet/large InPlaceOrRecreate", "goldilocks-small": "StatefulSet/small InPlaceOrRecreate",
	})
	// Without the checkpoint, a shrink would be a day away.
	s.awaitPods("web", 1, sizedFor(200, 200), neverRestarted)
	if adopted := s.awaitVPA("goldilocks-web", "Applied", corev1.ConditionTrue, ""); adopted.UID != vpa.UID {
		t.Error("the VPA was made again")
	}
}

func checkTrialScan(output string) error {
	var scan report.Scan
	err := json.Unmarshal([]byte(output), &scan)
	got := map[string]string{}
	for _, c := range scan.Containers {
		if c.VPA != nil && c.CPU.RequestCores > 0 && (c.Workload == "web" || c.Workload == "report") {
			got[c.Workload] = fmt.Sprint(c.Confidence, " ", c.CPU.CurrentRequestCores, " ", c.VPA.TargetCores, " ", c.VPA.UpstreamIgnores)
		}
	}
	want := map[string]string{"web": "high 0.8 0.248 it has fewer replicas than minReplicas", "report": "low 0.8 0 the CronJob's pod template has no labels"}
	return errors.Join(err, expect(maps.Equal(want, got), "%s", cmp.Diff(want, got)))
}

func TestUnderAnotherNameSnugOnlyRecommends(t *testing.T) {
	w := newWorld(t)
	s := w.space(t, "shop")
	s.web(2)
	s.deployment("other", 1, app(oversized))
	s.vpa("web", "recommenders: [{name: snug}]")
	s.vpa("other", "")
	w.runWithWebhook("--recommender-name=snug")
	eventually(t, func() error {
		return suits(targetOf(s.awaitVPA("web", "RecommendationProvided", corev1.ConditionTrue, "")), 200, 200)
	})
	s.podsStay("web", 2, asTemplate)
	var other vpav1.VerticalPodAutoscaler
	must(t, s.get("other", &other))
	if len(other.Status.Conditions) > 0 {
		t.Errorf("snug wrote to another recommender's VPA: %+v", other.Status)
	}

	// A control plane's own VPA has no pod to be seen, but renews a Lease.
	w.stop(syscall.SIGTERM)
	must(t, s.Client.Create(t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "vpa-admission-controller"},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(time.Now().Add(time.Minute)))},
	}))
	w.run()
	s.awaitVPA("other", "Applied", corev1.ConditionFalse, "Lease kube-system/vpa-admission-controller")
}
