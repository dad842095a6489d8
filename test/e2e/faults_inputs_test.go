package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/snug-k8s/snug/test/loopback"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/test/sandbox"
)

func TestRecommendingOnlyAndBadInputs(t *testing.T) {
	w := newWorld(t)
	s := w.space(t, "shop")
	s.web(2)
	if !t.Run("recommend only", func(t *testing.T) { s.t = t; recommendsOnly(s) }) {
		return
	}
	w.needs(t, 33)
	s.t = t
	s.sizeWeb("")
	r := w.startReplica(shiftedSnug, "", nil)
	t.Run("absurd metrics", func(t *testing.T) { s.t = t; absurdMetricsAreIgnored(s, r) })
	t.Run("clock jumps", func(t *testing.T) { s.t = t; clockJumpsChangeNothing(s, r) })
}

func recommendsOnly(s *space) {
	s.labelNamespace(`goldilocks.fairwinds.com/enabled: "true"`)
	s.scaleWeb("mode: InPlaceOrRecreate", "maxReplicas: 3")
	s.load("quiet", 100, 100)
	s.deployment("quiet", 1, app(oversized))
	s.autoscaler("quiet", "apps/v1 Deployment quiet", "")

	// While the pods can't be listed, the start takes as long as on a large cluster.
	listed := make(chan struct{})
	r := s.startReplica("snug", "https://"+loopback.Reserve(s.t), func(_ *replica, call apiCall, forward func()) {
		if call.path == "/api/v1/pods" {
			select {
			case <-listed:
			case <-s.t.Context().Done():
			}
		}
		forward()
	}, "--recommend-only", "--log-format=json")
	eventually(s.t, func() error { return r.probe(s.t, "/healthz") })
	must(s.t, expect(r.probe(s.t, "/readyz") != nil, "it is ready before it has read the cluster"))
	r.setTrap(nil)
	close(listed)
	r.awaitReady(s.t)

	eventually(s.t, func() error {
		workloads := s.status("web").Workloads
		return expect(len(workloads) > 0 && workloads[0].Containers[0].Confidence == "High", "no confidence yet")
	})
	must(s.t, suits(recommended(s.status("web").Workloads[0]), 200, 200))
	for _, condition := range []string{"Applied", "Scaling"} {
		why := s.awaitCondition("web", condition, "RecommendOnly")
		must(s.t, expect(strings.Contains(why, "--recommend-only"), "%s says %q", condition, why))
	}
	s.awaitEvent("RecommendOnly", "changes no pod")
	s.podsStay("web", 2, asTemplate)
	for series, want := range map[string]float64{
		"snug_workloads": 2, "snug_metrics_api_up": 1, `snug_holds{reason="RecommendOnly"}`: 1,
		`snug_reserved{resource="memory"}`: 2400 * mi, `snug_used{resource="memory"}`: 500 * mi, `snug_used{resource="cpu"}`: 0.5,
	} {
		r.awaitMetric(s.t, series, want)
	}

	r.signal(syscall.SIGTERM)
	must(s.t, r.process.Wait())
	for _, write := range s.writes(s.t) {
		if ref := write.ObjectRef; ref.Subresource != "status" && !slices.Contains([]string{"workloadrecords", "events", "leases"}, ref.Resource) {
			s.t.Errorf("it wrote %+v", write)
		}
	}
	log, err := os.ReadFile(s.log)
	must(s.t, errors.Join(err, expect(bytes.Contains(log, []byte(`"workload":"Deployment/web"`)), "the hold was not logged")))
	for line := range bytes.Lines(log) {
		must(s.t, expect(json.Valid(line), "this log line is not JSON: %s", line))
	}
}

func absurdMetricsAreIgnored(s *space, r *replica) {
	s.awaitCondition("web", "Ready", "Recommending")
	s.Metrics.Set(sandbox.Absurd)
	s.awaitCondition("web", "Ready", "MetricsUnavailable")
	s.sizeWeb("mode: InPlace")
	s.podsStay("web", 2, asTemplate)
	must(s.t, suits(recommended(s.status("web").Workloads[0]), 200, 200))

	s.Metrics.Set(sandbox.Down)
	r.awaitMetric(s.t, "snug_metrics_api_up", 0)
	_, absent := r.metric(s.t, `snug_used{resource="cpu"}`)
	must(s.t, errors.Join(r.probe(s.t, "/healthz"), expect(absent != nil, "unknown usage is exported")))
	s.Metrics.Set(sandbox.Working)
	s.awaitPods("web", 2, sizedFor(200, 200))
}

func clockJumpsChangeNothing(s *space, r *replica) {
	must(s.t, s.Client.Delete(s.t.Context(), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "quiet"}}))
	s.awaitCondition("quiet", "Ready", "TargetNotFound")

	// Forty days are more than any history or deleted workload is kept for.
	for name, days := range map[string]int{"ahead": 40, "behind": -40} {
		s.load(name, 200, 200)
		s.deployment(name, 2, app(oversized))
		s.autoscaler(name, "apps/v1 Deployment "+name, "")
		s.awaitCondition(name, "Ready", "Recommending")
		s.shiftClock(s.t, days)
		s.autoscaler(name, "apps/v1 Deployment "+name, "mode: InPlace")
		s.awaitCondition(name, "Ready", "ClockSkew")
		s.podsStay(name, 2, asTemplate)
		must(s.t, r.probe(s.t, "/healthz"))
		s.shiftClock(s.t, 0)
		s.awaitPods(name, 2, sizedFor(200, 200))
	}
	stored, err := s.record("quiet")
	must(s.t, err)
	kept, err := record.Decode(stored)
	must(s.t, errors.Join(err, expect(kept.History("app").Covered() > 0, "the deleted workload's history is gone")))
}
