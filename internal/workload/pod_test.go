package workload

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/snug-k8s/snug/internal/compute"
)

func TestRuntimeOf(t *testing.T) {
	const mi = compute.MiB
	env := func(name, value string) corev1.Container {
		return corev1.Container{Env: []corev1.EnvVar{{Name: name, Value: value}}}
	}
	for name, tc := range map[string]struct {
		container corev1.Container
		want      Runtime
	}{
		"nothing":            {corev1.Container{Args: []string{"--serve", "javascript"}}, Runtime{}},
		"a flag":             {corev1.Container{Args: []string{"-Xms256m", "-Xmx2G"}}, Runtime{2560 * mi, true}},
		"in a shell command": {corev1.Container{Command: []string{"sh", "-c", "exec /usr/bin/java -XX:MaxHeapSize=256m -jar a.jar"}}, Runtime{384 * mi, true}},
		"in the environment": {env("KAFKA_HEAP_OPTS", "-Xmx1g -Xms1g"), Runtime{1280 * mi, true}},
		"a share of memory":  {env("JAVA_TOOL_OPTIONS", "-XX:MaxRAMPercentage=75"), Runtime{0, true}},
		"a variable":         {env("JAVA_OPTS", "-Xmx$(HEAP)"), Runtime{0, true}},
		"Go":                 {env("GOMEMLIMIT", "1000MiB"), Runtime{1100 * mi, false}},
		"Go, switched off":   {env("GOMEMLIMIT", "off"), Runtime{}},
		"Go, from its limit": {corev1.Container{Env: []corev1.EnvVar{{Name: "GOMEMLIMIT", ValueFrom: &corev1.EnvVarSource{}}}}, Runtime{0, true}},
	} {
		if got := runtimeOf(&tc.container); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}

func TestAVerdictOnAnEarlierSpecIsIgnored(t *testing.T) {
	for generation, want := range map[int64]ResizeState{2: ResizeInfeasible, 3: ""} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Generation: generation}, Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible, ObservedGeneration: 2},
		}}}
		if got := PodOf(pod).Resize.State; got != want {
			t.Errorf("at generation %d: %q, want %q", generation, got, want)
		}
	}
}

func TestAnAnnotationCopiedIntoATemplateIsNotBelieved(t *testing.T) {
	size := compute.Size{Request: compute.Amounts{500, 0}}
	pod := PodOf(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{AdmittedAnnotation: `{"app":{"template":{"request":[9,9]},"sized":{"request":[1,1]}}}`}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Resources: size.Requirements()}}},
	})
	if got := pod.Containers[0].Original; got != size {
		t.Errorf("the original is %v", got)
	}
}
