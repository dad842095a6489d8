package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/record"
	"github.com/snug-k8s/snug/test/sandbox"
)

func TestAnErrorIsNoAbsence(t *testing.T) {
	w := newWorld(t)
	must(t, w.Apply(t.Context(), "", collectorCRD()))
	for _, step := range []struct {
		name string
		run  func(*space)
	}{
		{"outage-at-start", waitsOutAnOutage},
		{"discovery-fails", hpaOutlastsAFailure("/apis/opentelemetry.io/", http.StatusServiceUnavailable)},
		{"crd-denied", hpaOutlastsAFailure("/customresourcedefinitions/", http.StatusForbidden)},
		{"workload-remade", hpaOutlastsItsWorkload},
		{"record-deleted", deletedRecordIsWrittenAgain},
		{"record-overtaken", anotherWriterLosesNothing},
		{"short-lived", shortLivedOwnersLeaveNoRecords},
		{"old-vpa-crd", statusWithoutASubresource},
	} {
		t.Run(step.name, func(t *testing.T) { step.run(w.space(t, step.name)) })
	}
}

// alone starts a replica that leads at once, and ends with the scenario.
func (s *space) alone(onCall trap, flags ...string) *replica {
	r := s.startReplica("snug", "", onCall, append(flags, "--leader-elect=false")...)
	s.t.Cleanup(func() { r.signal(syscall.SIGKILL) })
	return r
}

func (s *space) shutDown(r *replica) {
	r.signal(syscall.SIGTERM)
	must(s.t, r.process.Wait())
}

// refusing fails each call whose path has a text in it, and counts them.
func refusing(text string, code int, count *atomic.Int32) trap {
	return func(_ *replica, call apiCall, forward func()) {
		if strings.Contains(call.path, text) {
			count.Add(1)
			call.refuse(code)
		} else {
			forward()
		}
	}
}

func (s *space) awaitLog(text string) {
	s.t.Helper()
	eventually(s.t, func() error {
		log, err := os.ReadFile(s.log)
		return errors.Join(err, expect(strings.Contains(string(log), text), "the log lacks %q", text))
	})
}

func waitsOutAnOutage(s *space) {
	var refused atomic.Int32
	r := s.alone(refusing("/", http.StatusServiceUnavailable, &refused))
	s.awaitLog("can't be read yet")
	must(s.t, errors.Join(r.probe(s.t, "/healthz"), expect(r.probe(s.t, "/readyz") != nil, "it is ready")))
	r.setTrap(nil)
	s.shutDown(r.awaitReady(s.t))

	// A denial by a server that is well wants a person.
	r = s.alone(refusing("/api/v1/pods", http.StatusForbidden, &refused))
	s.awaitLog("snug needs list and watch on pods")
	must(s.t, expect(r.process.Wait() != nil && r.process.ProcessState.ExitCode() == 2, "it ended with %v", r.process.ProcessState))
}

const collectorTarget = "opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, name: otel"

// collector runs an OpenTelemetryCollector, or only its Deployment if that is gone.
func (s *space) collector() {
	s.apply("{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {name: otel}, spec: {replicas: 1}, status: {replicas: 1, selector: app=web}}")
	owner := &unstructured.Unstructured{}
	owner.SetAPIVersion("opentelemetry.io/v1beta1")
	owner.SetKind("OpenTelemetryCollector")
	must(s.t, s.get("otel", owner))
	s.apply(`{apiVersion: apps/v1, kind: Deployment,
		metadata: {name: web, ownerReferences: [{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, name: otel, uid: %s, controller: true}]},
		spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {%s}}}}`, owner.GetUID(), app(oversized))
}

// scaleCollector sets maxReplicas, and waits for it to reach an HPA that is aimed at the collector.
func (s *space) scaleCollector(target string, most int32) (uid types.UID) {
	s.t.Helper()
	s.scale("web", target, "", fmt.Sprint("maxReplicas: ", most))
	eventually(s.t, func() error {
		hpa, err := s.hpa("web")
		uid = hpa.UID
		must(s.t, expect(err != nil || hpa.Spec.ScaleTargetRef.Name == "otel", "the HPA is aimed at %v", hpa.Spec.ScaleTargetRef))
		return errors.Join(err, expect(hpa.Spec.MaxReplicas == most, "maxReplicas is %d, want %d", hpa.Spec.MaxReplicas, most))
	})
	return uid
}

func hpaOutlastsAFailure(path string, code int) func(*space) {
	return func(s *space) {
		s.collector()
		var refused atomic.Int32
		r := s.alone(refusing(path, code, &refused))
		s.scale("web", collectorTarget, "", "maxReplicas: 3")
		s.awaitCondition("web", "Scaling", "Pending")
		s.awaitLog(http.StatusText(code))
		r.setTrap(nil)
		s.scaleCollector(collectorTarget, 3)
		s.shutDown(r)

		s.alone(refusing(path, code, &refused))
		s.scaleCollector(collectorTarget, 4)
	}
}

func hpaOutlastsItsWorkload(s *space) {
	s.collector()
	s.alone(nil)
	remove := func() {
		must(s.t, s.Client.Delete(s.t.Context(), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "web"}}))
		eventually(s.t, func() error { return expect(len(s.status("web").Workloads) == 0, "the workload is still listed") })
	}
	const deployment = "apps/v1, kind: Deployment, name: web"
	first := s.scaleCollector(deployment, 3)
	remove()
	s.collector()
	must(s.t, expect(s.scaleCollector(collectorTarget, 4) == first, "the HPA was made again"))
	remove()
	must(s.t, expect(s.scaleCollector(collectorTarget, 5) == first, "the HPA was made again"))
	s.awaitCondition("web", "Ready", "NoWorkload")
}

func (s *space) storedWeb() (stored *snugv1.WorkloadRecord, decoded *record.Record) {
	s.t.Helper()
	eventually(s.t, func() (err error) { stored, err = s.record("web"); return err })
	decoded, err := record.Decode(stored)
	must(s.t, err)
	return stored, decoded
}

func deletedRecordIsWrittenAgain(s *space) {
	s.web(1)
	s.sizeWeb("mode: Initial")
	s.alone(nil, "--min-history=24h", "--usage", s.twoDaysOf("web"))
	eventually(s.t, func() error {
		_, decoded := s.storedWeb()
		return expect(decoded.Plan.Applied != nil, "nothing is applied")
	})
	s.cycles(s.t, 2)
	stored, before := s.storedWeb()
	must(s.t, s.Client.Delete(s.t.Context(), stored))
	s.cycles(s.t, 2)
	_, err := s.record("web")
	must(s.t, err)
	_, after := s.storedWeb()
	must(s.t, expect(after.Plan.Applied != nil && after.History("app").Covered() >= before.History("app").Covered(), "it came back as %+v", after))
}

func anotherWriterLosesNothing(s *space) {
	s.web(1)
	r := s.alone(nil, "--usage", s.twoDaysOf("web"))
	stored, _ := s.storedWeb()
	// The peak is in the leader's memory alone when the other writes.
	s.load("web", 200, 700)
	s.cycles(s.t, 2)
	s.load("web", 200, 200)
	s.cycles(s.t, 1)
	stored.Labels = map[string]string{"backed-up": "yes"}
	must(s.t, s.Client.Update(s.t.Context(), stored))
	s.shutDown(r)
	_, decoded := s.storedWeb()
	peak := decoded.History("app").Peaks().MemoryPeak.Bytes()
	must(s.t, expect(peak >= 700*mi, "the stored peak is %dMi", peak/mi))
}

func shortLivedOwnersLeaveNoRecords(s *space) {
	must(s.t, s.Apply(s.t.Context(), "", standInCRD("tekton.dev/v1", "TaskRun", anySchema)))
	const runs = 6
	for i := range runs {
		owner := &unstructured.Unstructured{}
		owner.SetAPIVersion("tekton.dev/v1")
		owner.SetKind("TaskRun")
		owner.SetNamespace(s.name)
		owner.SetName(fmt.Sprint("run", i))
		eventually(s.t, func() error { return s.Client.Create(s.t.Context(), owner) })
		s.load(owner.GetName(), 100, 100)
		s.apply("{apiVersion: v1, kind: Pod, metadata: {name: %s-pod, labels: {ends: %q}, ownerReferences: [{apiVersion: tekton.dev/v1, kind: TaskRun, name: %[1]s, uid: %[3]s, controller: true}]}, spec: {%[4]s}}",
			owner.GetName(), fmt.Sprint(i%2 == 0), owner.GetUID(), app(oversized))
	}
	s.autoscaler("wanted", "tekton.dev/v1 TaskRun run0", "")
	s.awaitPods(fmt.Sprint("run", runs-1), 1, isReady)
	r := s.alone(nil)
	s.awaitCondition("wanted", "Ready", "Recommending")
	must(s.t, s.Client.DeleteAllOf(s.t.Context(), &corev1.Pod{}, client.InNamespace(s.name), client.MatchingLabels{"ends": "true"}))
	s.awaitCondition("wanted", "Ready", "TargetNotFound")
	s.shutDown(r)

	var all snugv1.WorkloadRecordList
	must(s.t, s.Client.List(s.t.Context(), &all, client.InNamespace(sandbox.StateNamespace)))
	var names []string
	for _, stored := range all.Items {
		if stored.Workload.Namespace == s.name {
			names = append(names, stored.Workload.Name)
		}
	}
	must(s.t, expect(fmt.Sprint(names) == "[run0]", "there are records of %v, want only the targeted run0", names))
}

func statusWithoutASubresource(s *space) {
	definition := &unstructured.Unstructured{}
	definition.SetAPIVersion("apiextensions.k8s.io/v1")
	definition.SetKind("CustomResourceDefinition")
	definition.SetName("verticalpodautoscalers.autoscaling.k8s.io")
	must(s.t, s.Client.Patch(s.t.Context(), definition, client.RawPatch(types.MergePatchType, []byte(
		`{"spec": {"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`))))
	s.web(1)
	s.vpa("web", `updatePolicy: {updateMode: "Off"}, vendorField: kept`)
	r := s.alone(nil, "--min-history=24h", "--usage", s.twoDaysOf("web"))
	must(s.t, suits(targetOf(s.awaitVPA("web", "RecommendationProvided", corev1.ConditionTrue, "")), 200, 200))

	vpaWrites := func() (count int) {
		for _, call := range r.writes() {
			if strings.Contains(call.path, "/verticalpodautoscalers/web") {
				count++
			}
		}
		return count
	}
	s.cycles(s.t, 2)
	before := vpaWrites()
	s.cycles(s.t, 3)
	vpa := &unstructured.Unstructured{}
	vpa.SetAPIVersion("autoscaling.k8s.io/v1")
	vpa.SetKind("VerticalPodAutoscaler")
	must(s.t, s.get("web", vpa))
	must(s.t, errors.Join(
		expect(vpaWrites() == before, "each cycle writes the status again"),
		expect(strings.Contains(fmt.Sprint(vpa.Object["spec"]), "vendorField:kept"), "the spec became %v", vpa.Object["spec"])))
}
