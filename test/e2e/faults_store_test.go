package e2e

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	snugv1 "github.com/snug-k8s/snug/api/v1"
	"github.com/snug-k8s/snug/internal/engine/record"
	"github.com/snug-k8s/snug/test/sandbox"
)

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
	// While the first step settles, there is no other cause for a save.
	s.alone(nil, "--settle=1h", "--min-history=24h", "--usage", s.twoDaysOf("web"))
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
		owner := untypedObject("tekton.dev/v1", "TaskRun")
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
