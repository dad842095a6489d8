package webhook

import (
	"encoding/json"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"github.com/snug-k8s/snug/internal/model/compute"
	"github.com/snug-k8s/snug/internal/model/workload"
	"github.com/snug-k8s/snug/test/cases"
)

// patched applies a pod's patch with the library that the API server uses.
func patched(t *rapid.T, pod *corev1.Pod, admitted map[string]workload.Admission) *corev1.Pod {
	document, _ := json.Marshal(pod)
	changes, _ := patchOf(pod, workload.PodOf(pod), admitted)
	encoded, _ := json.Marshal(changes)
	operations, err := jsonpatch.DecodePatch(encoded)
	if err == nil {
		document, err = operations.Apply(document)
	}
	var result corev1.Pod
	if err != nil || json.Unmarshal(document, &result) != nil {
		t.Fatalf("%s can't be applied: %v", encoded, err)
	}
	return &result
}

func TestAPatchSetsSizesAndNothingElseAndCanBeTakenBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pod, others := cases.Draw(t).Pod, cases.Containers(cases.Draw(t).Pod)
		const gpu = "example.com/gpu"
		decorated := rapid.Bool().Draw(t, "decorated")
		if decorated {
			pod.Annotations = map[string]string{"team": "payments"}
			pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{gpu: compute.CPU.Quantity(compute.Core)}
		}
		admitted := map[string]workload.Admission{}
		for i, c := range cases.Containers(pod) {
			admitted[c.Name] = workload.Admission{Template: compute.SizeOf(c.Resources), Sized: compute.SizeOf(others[i%len(others)].Resources)}
		}

		sized := patched(t, pod, admitted)
		restored := patched(t, sized, nil)
		for _, c := range workload.PodOf(sized).Containers {
			if want := admitted[c.Name]; c.Spec != want.Sized || c.Original != want.Template || workload.PodOf(restored).Container(c.Name).Spec != want.Template {
				t.Fatalf("%s: want %+v, got %+v and then %+v", c.Name, want, sized, restored)
			}
		}
		if again, _ := patchOf(sized, workload.PodOf(sized), admitted); len(again) > 0 || restored.Annotations[workload.AdmittedAnnotation] != "" {
			t.Fatalf("a second call gives %s, and taking it back leaves %v", again, restored.Annotations)
		}
		if _, kept := restored.Spec.Containers[0].Resources.Limits[gpu]; decorated && (!kept || restored.Annotations["team"] != "payments") {
			t.Fatalf("something else was lost: %+v", restored)
		}
	})
}

func TestAnInvalidResultFallsBackOnTheOriginal(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}}}
	pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1.1Gi")}
	model := workload.PodOf(pod)
	limit := model.Containers[0].Spec.Limit
	for request, patches := range map[int64]bool{limit[compute.Memory] - 1: true, limit[compute.Memory]: false} {
		admitted := map[string]workload.Admission{"app": {Sized: compute.Size{Request: compute.Amounts{0, request}, Limit: limit}}}
		if got := validPatch(pod, model, admitted); len(got) > 0 != patches {
			t.Errorf("a request of %d gives %s", request, got)
		}
	}
}
