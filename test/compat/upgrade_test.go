package compat

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/snug-k8s/snug/test/loopback"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/test/sandbox"
)

const (
	frozenNames  = "testdata/cluster.txt"
	frozenRecord = "testdata/mid-shrink.yaml"
	install      = "install --image example.com/snug:v1"
)

// stage is a sandbox. Each of its namespaces has the three pods of web.yaml, which request 800m and 800Mi and use a quarter of that.
type stage struct {
	*sandbox.Cluster
	t *testing.T
}

// testUpgrade takes over two shrinks: in shop the one that the release has just begun, and in thawed a frozen one.
func testUpgrade(t *testing.T, release string) {
	cluster, err := sandbox.Start(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	server, err := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config).ServerVersion()
	must(t, err)
	if version.MustParseGeneric(server.GitVersion).Minor() < 33 {
		t.Skip("needs Kubernetes 1.33")
	}
	s, upgraded := stage{cluster, t}, newUser(t, current, cluster.Kubeconfig)

	if release != "" {
		s.beginShrink(newUser(t, release, cluster.Kubeconfig))
	}
	upgraded.run(install)
	if release == "" {
		s.thaw("shop", 0)
	}
	s.thaw("thawed", 2*time.Hour)
	before := s.record("shop").Plan.Step

	// One step has settled and goes to the other pods. The other has not, and waits.
	stop := s.operate(upgraded, "--settle=1h")
	s.awaitRequests("thawed", 400, 400, 400)
	s.awaitCycles(5)
	upgraded.probeCluster().keeps(frozenNames)
	stop()
	must(t, errors.Join(s.checkRequests("thawed", 400, 400, 400), s.checkRequests("shop", 400, 800, 800)))
	if after := s.record("shop").Plan.Step; after == nil || !after.Started.Equal(before.Started) || !after.Tried.Equal(before.Tried) {
		t.Errorf("the step was %+v, and is %+v", before, after)
	}

	upgraded.start(s.operator("--settle=1s"))
	if release != "" {
		// Only the release's history, of two days, gives the confidence for another step.
		eventually(t, func() error {
			if requests := s.requests("shop"); slices.Min(requests) < 200 || slices.Max(requests) > 260 {
				return fmt.Errorf("the shrink stands at %v", requests)
			}
			return nil
		})
	}
	upgraded.run("revert --all")
	s.awaitRequests("shop", 800, 800, 800)
	s.awaitRequests("thawed", 800, 800, 800)
}

// beginShrink has the release install itself, and stops its operator when one pod has taken the first step.
func (s stage) beginShrink(release *user) {
	release.run(install)
	s.deploy("shop")
	stop := s.operate(release, "--settle=1h --usage=usage.csv")
	s.awaitRequests("shop", 400, 800, 800)
	eventually(s.t, func() error {
		if step := s.record("shop").Plan.Step; step == nil || step.Tried.IsZero() {
			return fmt.Errorf("no pod has tried the step %+v", step)
		}
		return nil
	})
	release.probeCluster().matches(frozenNames)
	stop()
	if updating() {
		stored := s.stored("shop")
		stored.ObjectMeta = metav1.ObjectMeta{}
		text, err := yaml.Marshal(stored)
		must(s.t, errors.Join(err, os.WriteFile(frozenRecord, text, 0o600)))
	}
}

// thaw sets a namespace up as the release left shop, some time ago.
func (s stage) thaw(namespace string, ago time.Duration) {
	s.deploy(namespace)
	first := s.pods(namespace)[0]
	const resize = `{"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "400m", "memory": "400Mi"}}}]}}`
	must(s.t, s.Client.SubResource("resize").Patch(s.t.Context(), &first, client.RawPatch(types.StrategicMergePatchType, []byte(resize))))
	s.awaitRequests(namespace, 400, 800, 800)

	text, err := os.ReadFile(frozenRecord)
	must(s.t, err)
	text = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+][\d:]+)`).ReplaceAll(text, []byte(time.Now().Add(-ago).Format(time.RFC3339)))
	// A revision is its ReplicaSet's UID.
	text = regexp.MustCompile(`(originals:\s+)\S+:`).ReplaceAll(text, fmt.Appendf(nil, "${1}%q:", metav1.GetControllerOf(&first).UID))
	stored := &snugv1.WorkloadRecord{}
	must(s.t, yaml.UnmarshalStrict(text, stored))
	stored.Workload.Namespace = namespace
	stored.Namespace, stored.Name = sandbox.StateNamespace, record.Name(workload.Ref(stored.Workload).Whole())
	must(s.t, s.Client.Create(s.t.Context(), stored))
}

func (s stage) deploy(namespace string) {
	web, err := os.ReadFile("testdata/files/web.yaml")
	must(s.t, err)
	s.Nodes.SetLoad(namespace, "web", "app", sandbox.Flat(200, 200))
	must(s.t, s.Apply(s.t.Context(), namespace, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n---\n%s", namespace, web)))
	s.awaitRequests(namespace, 800, 800, 800)
}

// operator is the command line of an operator that has only the roles of its own install.
func (s stage) operator(flags string) string {
	account, err := s.AccountKubeconfig(s.t.Context(), "snug")
	must(s.t, err)
	return fmt.Sprintf("run --kubeconfig=%s --interval=300ms --leader-elect --health-address=0 --metrics-address=0 %s", account, flags)
}

func (s stage) operate(u *user, flags string) (stop func()) {
	health, metrics, webhook := loopback.Reserve(u.t), loopback.Reserve(u.t), loopback.Reserve(u.t)
	stop = u.start(s.operator(fmt.Sprintf("%s --health-address=%s --metrics-address=%s --webhook-address=%s --webhook-url=https://%[4]s", flags, health, metrics, webhook)))
	u.probeOperator(health, metrics)
	return stop
}

func (u *user) probeCluster() *user {
	u.probeCommands(`
		scan -n shop --source stored -o json
		explain deployment/web -n shop
		check -n shop
		diff -n shop -f web.yaml
		diff -n shop -f edited.yaml -o json
		diff -n shop -f missing.yaml
		crd apply -f old-crd.yaml --dry-run
		uninstall --dry-run
		pause deployment/snug -n snug-system
		resume deployment/snug -n snug-system
		pause deployment/missing -n shop`)
	return u
}

func (s stage) awaitCycles(count int64) {
	end := s.Metrics.Readings() + count
	must(s.t, sandbox.Await(s.t.Context(), func() (bool, error) { return s.Metrics.Readings() > end, nil }))
}

func (s stage) stored(namespace string) *snugv1.WorkloadRecord {
	stored, name := &snugv1.WorkloadRecord{}, record.Name(workload.Ref{Group: "apps", Kind: "Deployment", Namespace: namespace, Name: "web"}.Whole())
	must(s.t, s.Client.Get(s.t.Context(), client.ObjectKey{Namespace: sandbox.StateNamespace, Name: name}, stored))
	return stored
}

func (s stage) record(namespace string) *record.Record {
	r, err := record.Decode(s.stored(namespace))
	must(s.t, err)
	return r
}

func (s stage) pods(namespace string) []corev1.Pod {
	var pods corev1.PodList
	must(s.t, s.Client.List(s.t.Context(), &pods, client.InNamespace(namespace)))
	return pods.Items
}

// requests are the millicores in force, lowest first.
func (s stage) requests(namespace string) (millicores []int64) {
	for _, pod := range s.pods(namespace) {
		if running := pod.Status.ContainerStatuses; len(running) > 0 && running[0].Resources != nil {
			millicores = append(millicores, compute.SizeOf(*running[0].Resources).Request[compute.CPU])
		}
	}
	slices.Sort(millicores)
	return millicores
}

func (s stage) checkRequests(namespace string, want ...int64) error {
	if got := s.requests(namespace); !slices.Equal(got, want) {
		return fmt.Errorf("the pods in %s request %v millicores, want %v", namespace, got, want)
	}
	return nil
}

func (s stage) awaitRequests(namespace string, want ...int64) {
	s.t.Helper()
	eventually(s.t, func() error { return s.checkRequests(namespace, want...) })
}
