package manifest

import (
	"cmp"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func drawResources(t *rapid.T) string {
	list := func() string {
		cpu := rapid.SampledFrom([]string{"", `"0"`, "0", "0.0", "null", "100u", "0.5", "1500m", "2", "010", "0x2", "1e3", `"1e-3"`, "1e30"}).Draw(t, "cpu")
		memory := rapid.SampledFrom([]string{"", `"0"`, "0", "512m", "1e9", "1.1Gi", "1.5Gi", "256Mi", "1_000_000_000", "1181116006400m", "100E"}).Draw(t, "memory")
		entry := func(key, value string) string {
			if value == "" {
				return ""
			}
			return key + ": " + value + ", "
		}
		return "{" + entry("cpu", cpu) + entry("memory", memory) + "}"
	}
	return fmt.Sprintf("{requests: %s, limits: %s}", list(), list())
}

// accepted reads a pod as kubectl does, and judges it by the API server's rules.
func accepted(t *rapid.T, text string) bool {
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict([]byte(text), &pod); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	above := func(q resource.Quantity, bounds corev1.ResourceList, name corev1.ResourceName) bool {
		bound, set := bounds[name]
		q.RoundUp(resource.Milli)
		bound.RoundUp(resource.Milli)
		return set && q.Cmp(bound) > 0
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		var sum resource.Quantity
		for _, c := range pod.Spec.Containers {
			request, set := c.Resources.Requests[name]
			if !set {
				request = c.Resources.Limits[name]
			}
			request.RoundUp(resource.Milli)
			sum.Add(request)
			if above(request, c.Resources.Limits, name) || above(c.Resources.Limits[name], pod.Spec.Resources.Limits, name) {
				return false
			}
		}
		if above(sum, pod.Spec.Resources.Limits, name) {
			return false
		}
	}
	return true
}

func TestAValidPodStaysValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		podLevel := rapid.SampledFrom([]string{"", "", "cpu: 2", "memory: 2Gi", `cpu: "0"`}).Draw(t, "pod-level")
		pod := func(first, second string) string {
			return fmt.Sprintf("%s  - {name: app, resources: %s}\n  - {name: other, resources: %s}\n  resources: {limits: {%s}}\n", podHead, first, second, podLevel)
		}
		var both [2]string
		var changes []Change
		amount := rapid.SampledFrom([]int64{0, 0, 1, 685, 1127, 3000, 9000})
		for i, name := range []string{"app", "other"} {
			// Most random pairs are invalid from the start.
			for range 10 {
				both[i] = drawResources(t)
				if accepted(t, pod(both[0], cmp.Or(both[1], "{}"))) {
					break
				}
				both[i] = "{}"
			}
			asked := size(amount.Draw(t, "cpu"), amount.Draw(t, "memory"), amount.Draw(t, "cpu limit"), amount.Draw(t, "memory limit"))
			changes = append(changes, Change{Target: target("Pod", "web", name), Size: asked})
		}
		text := pod(both[0], both[1])
		if edited, notes := editText(t, text, changes...); !accepted(t, edited) {
			t.Fatalf("made\n%s\nof\n%s\nwith the notes %q", edited, text, notes)
		}
	})
}
