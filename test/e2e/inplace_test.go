package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/source/usagefile"
	"github.com/snug-k8s/snug/test/sandbox"
)

func TestAnOversizedDeploymentIsResizedAndThenLeftAlone(t *testing.T) {
	w := newWorld(t)
	s := w.space(t, "shop")
	s.web(4)
	before := s.uids()
	s.sizeWeb("")
	w.run()

	s.awaitCondition("web", "Applied", "RecommendOnly")
	must(t, suits(recommended(s.status("web").Workloads[0]), 200, 200))
	s.podsStay("web", 4, asTemplate)

	s.sizeWeb("mode: InPlace")
	if w.minor < 33 {
		if why := s.awaitCondition("web", "Applied", "ResizeUnsupported"); !strings.Contains(why, "1.33") {
			t.Errorf("the status says %q", why)
		}
		return
	}
	s.awaitPods("web", 4, sizedFor(200, 200), isReady, neverRestarted)
	s.awaitCondition("web", "Applied", "UpToDate")
	s.awaitEvent("Shrinking", "cpu request 800m -> 400m")
	s.awaitEvent("Resized", "memory request 800Mi -> 400Mi")
	var deployment appsv1.Deployment
	must(t, s.get("web", &deployment))
	if s.survivors(before) != 4 || deployment.Generation != 1 {
		t.Error("a pod was replaced, or the Deployment changed")
	}

	// A record's routine save is up to 25 minutes after its last, so none falls in here.
	w.cycles(t, 3)
	settled := len(w.writes(t))
	w.cycles(t, 10)
	if extra := w.writes(t)[settled:]; settled == 0 || len(extra) > 0 {
		t.Errorf("%d writes to settle, then %+v", settled, extra)
	}
}

func TestNothingShrinksWithoutCurrentMetrics(t *testing.T) {
	w := newWorld(t)
	w.needs(t, 33)
	s := w.space(t, "shop")
	s.web(2)
	s.sizeWeb("")
	w.run()
	eventually(t, func() error {
		workloads := s.status("web").Workloads
		return expect(len(workloads) > 0 && workloads[0].Containers[0].Confidence == "High", "no confidence yet")
	})

	for _, fault := range []struct {
		health sandbox.Health
		why    string
	}{{sandbox.Down, "metrics API fails"}, {sandbox.Empty, "no current usage"}, {sandbox.Stale, "no current usage"}} {
		w.Metrics.Set(fault.health)
		w.cycles(t, 1)
		s.sizeWeb("mode: InPlace")
		s.podsStay("web", 2, asTemplate)
		if why := s.awaitCondition("web", "Ready", "MetricsUnavailable"); !strings.Contains(why, fault.why) {
			t.Errorf("the status says %q", why)
		}
		must(t, suits(recommended(s.status("web").Workloads[0]), 200, 200))
	}
	s.awaitEvent("MetricsUnavailable", "nothing shrinks")
	w.Metrics.Set(sandbox.Working)
	s.awaitPods("web", 2, sizedFor(200, 200))
}

// shardedAgent plays prometheus-operator: the StatefulSets small and large belong to the PrometheusAgent agent.
func (s *space) shardedAgent() {
	s.apply("{apiVersion: monitoring.coreos.com/v1alpha1, kind: PrometheusAgent, metadata: {name: agent}, spec: {shards: 2}}")
	agent := &unstructured.Unstructured{}
	agent.SetAPIVersion("monitoring.coreos.com/v1alpha1")
	agent.SetKind("PrometheusAgent")
	must(s.t, s.get("agent", agent))
	s.load("small", 100, 150)
	s.load("large", 300, 400)
	for _, shard := range []string{"small", "large"} {
		s.apply(`
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: %s
  ownerReferences: [{apiVersion: monitoring.coreos.com/v1alpha1, kind: PrometheusAgent, name: agent, uid: %s, controller: true}]
spec:
  replicas: 2
  selector: {matchLabels: {shard: %[1]s}}
  template: {metadata: {labels: {shard: %[1]s}}, spec: {%[3]s}}`, shard, agent.GetUID(), app(oversized))
	}
}

func TestSizingInPlace(t *testing.T) {
	w := newWorld(t)
	w.needs(t, 34)
	must(t, w.Apply(t.Context(), "", prometheusAgentCRD()))
	w.run()
	w.scenarios(map[string]func(*space){
		"target-the-agent":       targetTheAgent,
		"target-a-shard":         targetAShard,
		"cronjobs":               cronJobsWithoutLabels,
		"guaranteed":             guaranteedWithSidecar,
		"bounds":                 boundsAndLimits,
		"oom":                    oomWithoutSamples,
		"oom-under-a-cap":        oomUnderACap,
		"rising-load":            risingLoadFromAFile,
		"rollback":               shrinkThatHurts,
		"raised-template":        raisedTemplateWins,
		"deferred-or-infeasible": deferredAndInfeasible,
		"kubelet-error":          passingKubeletError,
		"quota":                  quotaBindsARaise,
		"restart-policy":         resizeThatRestarts,
		"two-policies":           twoPolicies,
		"pause":                  pauseResumeRevert,
	})
}

func targetTheAgent(s *space) {
	s.shardedAgent()
	s.autoscaler("agent", "monitoring.coreos.com/v1alpha1 PrometheusAgent agent", "mode: InPlace")
	s.awaitPods("small", 2, sizedFor(100, 150), neverRestarted)
	s.awaitPods("large", 2, sizedFor(300, 400), neverRestarted)
	s.awaitCondition("agent", "Applied", "UpToDate")
	workloads := s.status("agent").Workloads
	// The unknown source shows that the operator has no access to the kind.
	if len(workloads) != 2 || !strings.HasPrefix(workloads[0].Source, "unknown") || workloads[0].ScaleTarget.Kind != "PrometheusAgent" {
		s.t.Errorf("workloads = %+v", workloads)
	}
}

func targetAShard(s *space) {
	s.shardedAgent()
	s.autoscaler("small", "apps/v1 StatefulSet small", "mode: InPlace")
	s.awaitPods("small", 2, sizedFor(100, 150), neverRestarted)
	must(s.t, s.checkPods("large", 2, asTemplate))
	if target := s.status("small").Workloads[0].ScaleTarget; target.Kind != "StatefulSet" {
		s.t.Errorf("the scale target is %+v", target)
	}
}

func cronJobsWithoutLabels(s *space) {
	s.load("report", 100, 150)
	s.load("backup", 400, 500)
	s.load("stranger", 3000, 4000)
	s.apply("{apiVersion: v1, kind: Pod, metadata: {name: stranger-1}, spec: {%s}}", app(oversized))
	for name, seconds := range map[string]int{"report": 5, "backup": 5, "blink": 0} {
		s.cronJob(name, seconds)
		s.autoscaler(name, "batch/v1 CronJob "+name, "")
	}
	confident := func(name string) bool {
		workloads := s.status(name).Workloads
		return len(workloads) > 0 && len(workloads[0].Containers) > 0 && workloads[0].Containers[0].Confidence == "High"
	}
	runs := 0
	for ; runs < 10 && (!confident("report") || !confident("backup")); runs++ {
		for _, job := range []*batchv1.Job{s.trigger("report"), s.trigger("backup"), s.trigger("blink")} {
			s.finish(job)
		}
	}
	must(s.t, errors.Join(
		expect(runs >= 3 && runs < 10, "confident after %d runs", runs),
		suits(recommended(s.status("report").Workloads[0]), 100, 150),
		suits(recommended(s.status("backup").Workloads[0]), 400, 500),
		expect(!confident("blink"), "runs too short to be sampled gave confidence"),
		s.checkPods("stranger", 1, asTemplate)))
}

func guaranteedWithSidecar(s *space) {
	const resources = "requests: {cpu: 800m, memory: 800Mi}, limits: {cpu: 800m, memory: 800Mi}"
	s.load("web", 200, 200)
	s.Nodes.SetLoad(s.name, "web", "proxy", sandbox.Flat(100, 100))
	s.deployment("web", 2, app(resources)+", initContainers: [{name: proxy, image: proxy, restartPolicy: Always, resources: {"+resources+"}}]")
	s.sizeWeb("mode: InPlace")
	s.awaitPods("web", 2, sizedFor(200, 200), neverRestarted, func(pod *corev1.Pod) error {
		app, proxy := sizeOf(pod, "app"), sizeOf(pod, "proxy")
		return errors.Join(suits(proxy.Request, 100, 100), expect(app.Request == app.Limit && proxy.Request == proxy.Limit, "limits %v and %v", app, proxy))
	})
}

func boundsAndLimits(s *space) {
	s.load("web", 100, 600)
	s.deployment("web", 2, app("requests: {cpu: 1, memory: 100Mi}, limits: {cpu: 2, memory: 2Gi}"))
	s.sizeWeb(`mode: InPlace, containers: [{name: "*", cpu: {min: 300m, limit: Proportional}}, {name: app, memory: {max: 500Mi}}]`)
	s.awaitPods("web", 2, requests(300, 500), func(pod *corev1.Pod) error {
		limit := sizeOf(pod, "app").Limit
		return expect(limit == compute.Amounts{600, 2 * compute.GiB}, "the limits are %v", limit)
	})
	if why := s.status("web").Workloads[0].Containers[0].CPU.Reason; !strings.HasSuffix(why, "min is 300m") {
		s.t.Errorf("the reason is %q", why)
	}
}

const tight = "requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 128Mi}"

func oomWithoutSamples(s *space) {
	s.load("web", 100, 300)
	s.deployment("web", 1, app(tight))
	s.sizeWeb("mode: InPlace")
	s.awaitPods("web", 1, isReady)
	s.awaitEvent("Resized", "memory limit 128Mi -> 228Mi")
}

func oomUnderACap(s *space) {
	s.load("web", 100, 900)
	s.deployment("web", 1, app(tight))
	s.sizeWeb("mode: InPlace, containers: [{name: app, memory: {max: 200Mi}}]")
	s.awaitEvent("Resized", "memory limit 128Mi -> 200Mi")
	killedAgain := s.pods("web")[0].Status.ContainerStatuses[0].RestartCount + 3
	s.awaitPods("web", 1, func(pod *corev1.Pod) error {
		return expect(pod.Status.ContainerStatuses[0].RestartCount >= killedAgain, "too few kills")
	})
	s.cycles(s.t, 2)
	s.awaitHold("web", "MemoryCapped")
	if memory := s.status("web").Workloads[0].Containers[0].Memory; !strings.HasPrefix(memory.Reason, "raised after an OOM kill at 200Mi") || memory.Limit.Value() != 200*mi {
		s.t.Errorf("memory = %+v", memory)
	}
}

func risingLoadFromAFile(s *space) {
	series, err := usagefile.Read("rise.csv", strings.NewReader(usagefile.Header+"\n1000,a,web,app,web-0,0.1,104857600\n1300,a,web,app,web-0,0.9,734003200\n"))
	must(s.t, err)
	s.Nodes.SetLoad(s.name, "web", "app", sandbox.Replayed(series[0], "web-0", time.Now(), 30))
	s.deployment("web", 2, app("requests: {cpu: 110m, memory: 115Mi}"))
	s.sizeWeb("mode: InPlace")
	s.awaitPods("web", 2, sizedFor(900, 700), neverRestarted)
}

func shrinkThatHurts(s *space) {
	s.Nodes.SetLoad(s.name, "web", "app", func(time.Time) sandbox.Load {
		return sandbox.Load{Millicores: 200, Bytes: 200 * mi, UnreadyBelow: 500}
	})
	s.deployment("web", 4, app(oversized))
	s.awaitPods("web", 4, isReady)
	s.cycles(s.t, 10) // a pod younger than --settle would get minutes to become ready
	s.sizeWeb("mode: InPlace")
	s.awaitEvent("RolledBack", "lost readiness")
	s.awaitPods("web", 4, asTemplate, isReady)
	if touched := s.resizedPods(); len(touched) != 1 {
		s.t.Errorf("the shrink was tried on %v, want one pod", touched)
	}
}

func raisedTemplateWins(s *space) {
	s.web(2)
	s.sizeWeb("mode: InPlace")
	s.awaitPods("web", 2, sizedFor(200, 200))
	s.deployment("web", 2, app("requests: {cpu: 1500m, memory: 800Mi}"))
	s.awaitEvent("TemplateRaised", "stands until")
	s.awaitPods("web", 2, sizedFor(200, 200))
	s.awaitEvent("Shrinking", "cpu request 1500m -> 750m")
}

func (s *space) onNodeOf(millicores int64) string {
	must(s.t, s.Nodes.Add(s.t.Context(), s.name, compute.Amounts{millicores, 8 * compute.GiB}))
	return ", nodeSelector: {kubernetes.io/hostname: " + s.name + "}"
}

func deferredAndInfeasible(s *space) {
	pinned := s.onNodeOf(2000)
	s.load("web", 1300, 200)
	s.deployment("neighbour", 1, app(oversized)+pinned)
	s.deployment("web", 1, app(oversized)+pinned)
	s.awaitPods("neighbour", 1, isReady)
	s.sizeWeb("mode: InPlace")
	s.awaitHold("web", "ResizeDeferred")
	s.deployment("neighbour", 0, app(oversized)+pinned)
	s.awaitPods("web", 1, sizedFor(1300, 200))

	s.load("web", 4000, 200)
	s.awaitHold("web", "ResizeInfeasible")
	s.awaitPods("web", 1, neverRestarted, func(pod *corev1.Pod) error {
		return expect(compute.SizeOf(pod.Spec.Containers[0].Resources) == sizeOf(pod, "app"), "the spec still asks for the impossible")
	})
}

func passingKubeletError(s *space) {
	s.Nodes.FailResizes(s.name, true)
	s.web(2)
	s.sizeWeb("mode: InPlace")
	s.awaitHold("web", "ResizeError")
	s.podsStay("web", 2, asTemplate)
	s.Nodes.FailResizes(s.name, false)
	s.awaitPods("web", 2, sizedFor(200, 200))
}

func quotaBindsARaise(s *space) {
	s.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: 3}}}")
	s.load("web", 2000, 200)
	s.deployment("web", 2, app(oversized))
	s.awaitPods("web", 2, isReady)
	s.sizeWeb("mode: InPlace")
	s.awaitHold("web", "ResourceQuota")
	s.awaitPods("web", 2, cpuIs(1000))
}

func resizeThatRestarts(s *space) {
	const restarting = "containers: [{name: app, image: app, resources: {" + oversized + "}, resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]}]"
	for name, replicas := range map[string]int{"web": 2, "lone": 1} {
		s.load(name, 750, 400)
		s.deployment(name, replicas, restarting)
		s.autoscaler(name, "apps/v1 Deployment "+name, "mode: InPlace")
	}
	s.awaitPods("web", 2, isReady)
	eventually(s.t, func() error {
		if !slices.ContainsFunc(s.pods("web"), func(pod corev1.Pod) bool { return isReady(&pod) == nil }) {
			s.t.Fatal("both pods were down at once")
		}
		return s.checkPods("web", 2, sizedFor(750, 400), isReady)
	})
	s.awaitHold("lone", "TooFewReplicas")
	must(s.t, s.checkPods("lone", 1, neverRestarted))
}

func twoPolicies(s *space) {
	s.web(1)
	s.autoscaler("first", "apps/v1 Deployment web", `mode: InPlace, containers: [{name: "*", cpu: {min: 500m}}]`)
	s.autoscaler("second", "apps/v1 Deployment web", "mode: InPlace")
	s.autoscaler("lost", "apps/v1 StatefulSet web", "mode: InPlace")
	if why := s.awaitCondition("second", "Ready", "Superseded"); !strings.Contains(why, "Autoscaler/first") {
		s.t.Errorf("the status says %q", why)
	}
	s.awaitCondition("lost", "Ready", "TargetNotFound")
	s.awaitPods("web", 1, cpuIs(500))
}

func pauseResumeRevert(s *space) {
	s.web(2)
	s.snug(s.t, "pause", "deploy/web", "-n", s.name)
	s.cycles(s.t, 1)
	s.sizeWeb("mode: InPlace")
	s.awaitCondition("web", "Applied", "Paused")
	s.podsStay("web", 2, asTemplate)
	s.snug(s.t, "resume", "Deployment/web", "-n", s.name)
	s.awaitPods("web", 2, sizedFor(200, 200))
	s.snug(s.t, "revert", "deployments.apps/web", "-n", s.name)
	s.awaitPods("web", 2, asTemplate, neverRestarted)
	if output, err := s.try(s.t, "pause", "deploy/typo", "-n", s.name); err == nil || !strings.Contains(output, "there is no Deployment/typo") {
		s.t.Errorf("pausing a typo: %v: %s", err, output)
	}
}
