package workload

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Mark is an annotation that forbids an eviction.
type Mark struct {
	Annotation string
	// Until is zero for a mark that doesn't run out.
	Until time.Time
}

// Protects is false for the zero Mark.
func (m Mark) Protects(now time.Time) bool {
	return m.Annotation != "" && (m.Until.IsZero() || now.Before(m.Until))
}

const karpenterMark = "karpenter.sh/do-not-disrupt"

func markOf(pod *corev1.Pod) Mark {
	for _, mark := range [...][2]string{
		{"karpenter.sh/do-not-evict", "true"},
		{"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
	} {
		if pod.Annotations[mark[0]] == mark[1] {
			return Mark{Annotation: mark[0]}
		}
	}
	value, marked := pod.Annotations[karpenterMark]
	if !marked || value == "false" {
		return Mark{}
	}
	// Karpenter counts a duration from the pod's start. Anything else may be a typo, and protects too.
	if lasts, err := time.ParseDuration(value); err == nil && pod.Status.StartTime != nil {
		return Mark{karpenterMark, pod.Status.StartTime.Add(lasts)}
	}
	return Mark{Annotation: karpenterMark}
}
