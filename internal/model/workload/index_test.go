package workload

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// An owner is spelled "apiVersion Kind name", which is also its UID.
func ownedBy(owner string) *metav1.ObjectMeta {
	object := &metav1.ObjectMeta{Namespace: "shop"}
	if parts := strings.Fields(owner); len(parts) == 3 {
		object.OwnerReferences = []metav1.OwnerReference{{APIVersion: parts[0], Kind: parts[1], Name: parts[2], UID: types.UID(owner), Controller: new(true)}}
	}
	return object
}

// put adds each owner of a chain but the last, which is "" for a top or else can't be read.
func put(index *Index, chain ...string) {
	for i, owner := range chain[:len(chain)-1] {
		parts, object := strings.Fields(owner), ownedBy(chain[i+1])
		object.Name, object.UID = parts[2], types.UID(owner)
		index.Put(schema.FromAPIVersionAndKind(parts[0], parts[1]), object)
	}
}

func TestTheThreeAnswers(t *testing.T) {
	const (
		replicaSet, deployment, statefulSet = "apps/v1 ReplicaSet r", "apps/v1 Deployment d", "apps/v1 StatefulSet s"
		agent, collector                    = "monitoring.coreos.com/v1alpha1 PrometheusAgent a", "opentelemetry.io/v1beta1 OpenTelemetryCollector c"
	)
	for name, tc := range map[string]struct {
		chain []string
		named Ref
		// The workload, the scale target and the source.
		want string
	}{
		"Deployment":             {chain: []string{replicaSet, deployment, ""}, want: "Deployment/d Deployment/d Deployment/d"},
		"bare ReplicaSet":        {chain: []string{replicaSet, ""}, want: "ReplicaSet/r ReplicaSet/r ReplicaSet/r"},
		"CronJob":                {chain: []string{"batch/v1 Job j", "batch/v1 CronJob c", ""}, want: "CronJob/c / CronJob/c"},
		"DaemonSet":              {chain: []string{"apps/v1 DaemonSet d", ""}, want: "DaemonSet/d / DaemonSet/d"},
		"collector":              {chain: []string{replicaSet, deployment, collector, ""}, want: "Deployment/d OpenTelemetryCollector/c OpenTelemetryCollector/c"},
		"shards":                 {chain: []string{statefulSet, agent, ""}, want: "StatefulSet/s StatefulSet/s PrometheusAgent/a"},
		"shards, by name":        {[]string{statefulSet, agent, ""}, Ref{"monitoring.coreos.com", "PrometheusAgent", "shop", "a"}, "StatefulSet/s PrometheusAgent/a PrometheusAgent/a"},
		"an unreadable top":      {chain: []string{statefulSet, agent}, want: "StatefulSet/s StatefulSet/s /"},
		"an unreadable workload": {chain: []string{"v1 ReplicationController r", "apps.openshift.io/v1 DeploymentConfig d"}, want: "DeploymentConfig/d DeploymentConfig/d /"},
		"another's StatefulSet":  {chain: []string{"apps.kruise.io/v1beta1 StatefulSet s"}, want: "StatefulSet/s / /"},
		"another's Job":          {chain: []string{"batch.volcano.sh/v1alpha1 Job j", deployment, ""}, want: "Job/j Deployment/d Deployment/d"},
		"a cycle":                {chain: []string{replicaSet, deployment, replicaSet}, want: "Deployment/d Deployment/d /"},
		"its own owner":          {chain: []string{replicaSet, replicaSet}, want: "ReplicaSet/r ReplicaSet/r /"},
	} {
		index := NewIndex()
		index.SetReplicasPath(schema.GroupKind{Group: "monitoring.coreos.com", Kind: "PrometheusAgent"}, ".spec.shards")
		index.SetReplicasPath(schema.GroupKind{Group: "opentelemetry.io", Kind: "OpenTelemetryCollector"}, ".spec.replicas")
		put(index, tc.chain...)
		chain, err := index.Resolve(ownedBy(tc.chain[0]))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		scaleTarget, _ := chain.ScaleTarget(tc.named)
		source, _ := chain.Source()
		if got := fmt.Sprint(chain.Workload().Ref, scaleTarget.Ref, source.Ref); got != tc.want || chain.Periodic() != (name == "CronJob") {
			t.Errorf("%s: got %q (periodic %t), want %q", name, got, chain.Periodic(), tc.want)
		}
	}
}

func TestSkippedPodsHaveAReason(t *testing.T) {
	for owner, want := range map[string]Skip{"": SkipBare, "v1 Node n": SkipStatic, "batch/v1 Job j": SkipOwnerNotSeen} {
		if _, err := NewIndex().Resolve(ownedBy(owner)); !errors.Is(err, want) {
			t.Errorf("owner %q: got %v, want %v", owner, err, want)
		}
	}
}

func TestAJobResolvesFromWhenItIsSeenUntilItIsForgotten(t *testing.T) {
	const job = "batch/v1 Job j"
	index, deleted := NewIndex(), time.Unix(1000, 0)
	for _, step := range []struct {
		do   func()
		want error
	}{
		{func() {}, SkipOwnerNotSeen},
		{func() { put(index, job, "batch/v1 CronJob c") }, nil},
		{func() { index.Delete(&metav1.ObjectMeta{Namespace: "shop", UID: job}, deleted); index.Forget(deleted) }, nil},
		{func() { index.Forget(deleted.Add(time.Second)) }, SkipOwnerNotSeen},
	} {
		step.do()
		if _, err := index.Resolve(ownedBy(job)); !errors.Is(err, step.want) {
			t.Errorf("got %v, want %v", err, step.want)
		}
	}
}

func TestAnOwnerInAnotherNamespaceIsNoOwner(t *testing.T) {
	index := NewIndex()
	put(index, "apps/v1 ReplicaSet r", "apps/v1 Deployment d")
	pod := ownedBy("apps/v1 ReplicaSet r")
	pod.Namespace = "elsewhere"
	if _, err := index.Resolve(pod); !errors.Is(err, SkipOwnerNotSeen) {
		t.Errorf("got %v", err)
	}
}

func TestSameNamedWorkloadsGetDistinctNames(t *testing.T) {
	long, names := strings.Repeat("a.", 200), map[string]bool{}
	for _, ref := range []Ref{{"apps", "Deployment", "n", long}, {"apps", "StatefulSet", "n", long}, {"apps.kruise.io", "StatefulSet", "n", long}} {
		name := ref.UniqueName(long, 63)
		if names[name] || len(name) > 63 || strings.Contains(name, ".-") {
			t.Errorf("%q is taken or invalid", name)
		}
		names[name] = true
	}
}

func BenchmarkResolve(b *testing.B) {
	for _, workloads := range []int{10, 100_000} {
		index := NewIndex()
		for i := range workloads {
			put(index, fmt.Sprint("apps/v1 ReplicaSet r", i), fmt.Sprint("apps/v1 Deployment d", i), "")
		}
		pod := ownedBy("apps/v1 ReplicaSet r1")
		b.Run(fmt.Sprint(workloads), func(b *testing.B) {
			for b.Loop() {
				_, _ = index.Resolve(pod)
			}
		})
	}
}
