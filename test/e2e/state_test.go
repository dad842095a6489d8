package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/internal/source/usagefile"
	"github.com/snug-k8s/snug/test/sandbox"
)

// twoDaysOf writes a usage file in which each workload used 200m and 200Mi.
func (s *space) twoDaysOf(workloads ...string) string {
	var text strings.Builder
	fmt.Fprintln(&text, usagefile.Header)
	for _, name := range workloads {
		for ago := time.Minute; ago < 48*time.Hour; ago += 5 * time.Minute {
			fmt.Fprintf(&text, "%d,%s,%s,app,pod,0.2,%d\n", time.Now().Add(-ago).Unix(), s.name, name, 200*mi)
		}
	}
	path := filepath.Join(s.t.TempDir(), "usage.csv")
	must(s.t, os.WriteFile(path, []byte(text.String()), 0o600))
	return path
}

func (s *space) record(deployment string) (stored *snugv1.WorkloadRecord, err error) {
	name := record.Name(workload.Ref{Group: "apps", Kind: "Deployment", Namespace: s.name, Name: deployment}.Whole())
	stored = &snugv1.WorkloadRecord{}
	return stored, s.Client.Get(s.t.Context(), client.ObjectKey{Namespace: sandbox.StateNamespace, Name: name}, stored)
}

func TestStateOutlivesTheOperatorAndTheWorkload(t *testing.T) {
	w := newWorld(t)
	w.needs(t, 34)
	s := w.space(t, "shop")
	s.web(2)
	s.sizeWeb("mode: InPlace")
	s.load("greedy", 100, 200)
	s.deployment("greedy", 1, app(tight))
	w.runWithWebhook("--min-history=24h", "--usage", s.twoDaysOf("web"))
	s.awaitPods("web", 2, sizedFor(200, 200))
	s.awaitCondition("web", "Applied", "UpToDate")
	eventually(t, func() error { _, err := s.record("greedy"); return err })

	w.stop(syscall.SIGKILL)
	// With no trace of the kill left in the cluster, only the record can tell of it.
	s.load("greedy", 100, 50)
	for _, name := range []string{"web", "greedy"} {
		must(t, s.Client.Delete(t.Context(), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: name}}))
		s.awaitPods(name, 0)
	}
	w.runWithWebhook("--min-history=24h")
	s.awaitCondition("web", "Ready", "TargetNotFound")
	s.autoscaler("greedy", "apps/v1 Deployment greedy", "mode: InPlace")
	s.deployment("greedy", 1, app(tight))
	s.awaitPods("greedy", 1, neverRestarted, func(pod *corev1.Pod) error {
		return expect(sizeOf(pod, "app").Limit[compute.Memory] == 228*mi, "the OOM kill was forgotten")
	})
	s.deployment("web", 2, app(oversized))
	s.awaitPods("web", 2, sizedFor(200, 200), func(pod *corev1.Pod) error { return expect(pod.Generation <= 1, "it started large") })

	w.snug(t, "revert", "--all")
	s.awaitPods("web", 2, asTemplate)
	if output, err := w.try(t, "resume", "deploy/web", "-n", s.name); err == nil || !strings.Contains(output, "snug resume --all") {
		t.Errorf("resuming one of all: %v: %s", err, output)
	}
	w.snug(t, "resume", "--all")
	s.awaitPods("web", 2, sizedFor(200, 200))
}

func TestAnUnusableRecordIsReportedAndLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.needs(t, 33)
	s := w.space(t, "shop")
	damage := map[string]func(*snugv1.WorkloadRecord){
		"newer":   func(r *snugv1.WorkloadRecord) { r.Format++ },
		"corrupt": func(r *snugv1.WorkloadRecord) { r.Histories["app"][9] ^= 1 },
	}
	for name := range damage {
		s.load(name, 200, 200)
		s.deployment(name, 1, app(oversized))
		s.autoscaler(name, "apps/v1 Deployment "+name, "")
	}
	w.run()
	for name := range damage {
		s.awaitCondition(name, "Ready", "Recommending")
	}
	w.stop(syscall.SIGTERM)
	damaged := map[string]*snugv1.WorkloadRecord{}
	for name, harm := range damage {
		stored, err := s.record(name)
		must(t, err)
		harm(stored)
		must(t, s.Client.Update(t.Context(), stored))
		damaged[name] = stored
		s.autoscaler(name, "apps/v1 Deployment "+name, "mode: InPlace")
	}

	w.run()
	for name, stored := range damaged {
		why := s.awaitCondition(name, "Ready", "RecordUnusable")
		s.podsStay(name, 1, asTemplate)
		now, err := s.record(name)
		must(t, errors.Join(err,
			expect(now.ResourceVersion == stored.ResourceVersion, "the record was rewritten"),
			expect(strings.Contains(why, "left as it is"), "the status says %q", why)))
		must(t, s.Client.Delete(t.Context(), stored))
		s.awaitPods(name, 1, sizedFor(200, 200))
	}
}
