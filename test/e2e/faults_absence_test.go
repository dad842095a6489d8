package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAnErrorIsNoAbsence(t *testing.T) {
	w := newWorld(t)
	must(t, w.Apply(t.Context(), "", collectorCRD()))
	for _, step := range []struct {
		name string
		run  func(*space)
	}{
		{"outage-at-start", waitsOutAnOutage},
		{"discovery-fails", hpaOutlastsAFailure("/apis/opentelemetry.io/", http.StatusServiceUnavailable, "listing the kinds of opentelemetry.io")},
		{"crd-denied", hpaOutlastsAFailure("/customresourcedefinitions/", http.StatusForbidden, "reading the CRD opentelemetrycollectors")},
		{"workload-remade", hpaOutlastsItsWorkload},
		{"paused-above", pauseHoldsThroughAnUnreadOwner},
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

// refusing fails each call whose path has a text in it.
func refusing(text string, code int) trap {
	return func(_ *replica, call apiCall, forward func()) {
		if strings.Contains(call.path, text) {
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
	r := s.alone(refusing("/", http.StatusServiceUnavailable))
	s.awaitLog("can't be read yet")
	must(s.t, errors.Join(r.probe(s.t, "/healthz"), expect(r.probe(s.t, "/readyz") != nil, "it is ready")))
	r.setTrap(nil)
	s.shutDown(r.awaitReady(s.t))

	// A denial by a server that is well wants a person.
	r = s.alone(refusing("/api/v1/pods", http.StatusForbidden))
	s.awaitLog("snug needs list and watch on pods")
	must(s.t, expect(r.process.Wait() != nil && r.process.ProcessState.ExitCode() == 2, "it ended with %v", r.process.ProcessState))
}

const collectorTarget = "opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, name: otel"

// collector runs an OpenTelemetryCollector, or only its Deployment if that is gone.
func (s *space) collector() {
	s.apply("{apiVersion: opentelemetry.io/v1beta1, kind: OpenTelemetryCollector, metadata: {name: otel}, spec: {replicas: 1}, status: {replicas: 1, selector: app=web}}")
	owner := untypedObject("opentelemetry.io/v1beta1", "OpenTelemetryCollector")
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

func hpaOutlastsAFailure(path string, code int, logged string) func(*space) {
	return func(s *space) {
		s.collector()
		r := s.alone(refusing(path, code))
		s.scale("web", collectorTarget, "", "maxReplicas: 3")
		s.awaitCondition("web", "Scaling", "Pending")
		hpa, err := s.hpa("web")
		must(s.t, expect(err != nil, "in doubt, an HPA was aimed at %v", hpa.Spec.ScaleTargetRef))
		s.awaitLog(logged)
		r.setTrap(nil)
		s.scaleCollector(collectorTarget, 3)
		s.shutDown(r)

		s.alone(refusing(path, code))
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

func pauseHoldsThroughAnUnreadOwner(s *space) {
	s.collector()
	s.deployment("top", 0, app(""))
	var top appsv1.Deployment
	must(s.t, s.get("top", &top))
	s.patch(untypedObject("opentelemetry.io/v1beta1", "OpenTelemetryCollector"), "otel",
		fmt.Sprintf(`{"metadata": {"ownerReferences": [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "top", "uid": %q, "controller": true}]}}`, top.UID))
	s.snug(s.t, "pause", "deployment/top", "-n", s.name)
	s.sizeWeb("mode: InPlace")
	s.alone(refusing("/opentelemetrycollectors", http.StatusInternalServerError))
	s.awaitHold("web", "Paused")
}

func untypedObject(apiVersion, kind string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
}

func statusWithoutASubresource(s *space) {
	definition := untypedObject("apiextensions.k8s.io/v1", "CustomResourceDefinition")
	definition.SetName("verticalpodautoscalers.autoscaling.k8s.io")
	must(s.t, s.Client.Patch(s.t.Context(), definition, client.RawPatch(types.MergePatchType, []byte(
		`{"spec": {"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`))))
	s.web(1)
	s.vpa("web", `updatePolicy: {updateMode: "Off"}, vendorField: kept`)
	// A recommend-only install may not update a VPA.
	r := s.alone(func(_ *replica, call apiCall, forward func()) {
		if strings.HasSuffix(call.path, "/verticalpodautoscalers/web") {
			call.refuse(http.StatusForbidden)
		} else {
			forward()
		}
	}, "--min-history=24h", "--usage", s.twoDaysOf("web"))
	s.awaitEvent("StatusNotWritten", "upgrade the CRD")
	r.setTrap(nil)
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
	vpa := untypedObject("autoscaling.k8s.io/v1", "VerticalPodAutoscaler")
	must(s.t, s.get("web", vpa))
	must(s.t, errors.Join(
		expect(vpaWrites() == before, "each cycle writes the status again"),
		expect(strings.Contains(fmt.Sprint(vpa.Object["spec"]), "vendorField:kept"), "the spec became %v", vpa.Object["spec"])))
}
