package workload

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/snug-k8s/snug/internal/compute"
)

// AdmittedAnnotation is on the pods that the webhook changed. It holds an Admission per container, as JSON.
const AdmittedAnnotation = "snug.dev/admitted"

// upstreamAnnotation is on the pods that the Vertical Pod Autoscaler's webhook changed.
const upstreamAnnotation = "vpaUpdates"

// Admission is what the webhook did to a container.
type Admission struct {
	Template compute.Size  `json:"template"`
	Sized    compute.Size  `json:"sized"`
	Boosted  *compute.Size `json:"boosted,omitempty"`
}

// Start is the size that the container starts with.
func (a Admission) Start() compute.Size {
	if a.Boosted != nil {
		return *a.Boosted
	}
	return a.Sized
}

func (p *Pod) readOriginals(pod *corev1.Pod) {
	var admitted map[string]Admission
	if text, ok := pod.Annotations[AdmittedAnnotation]; !ok || json.Unmarshal([]byte(text), &admitted) != nil {
		_, sizedByUpstream := pod.Annotations[upstreamAnnotation]
		p.OriginalKnown = pod.Generation <= 1 && !sizedByUpstream
		return
	}
	p.OriginalKnown = true
	for i := range p.Containers {
		c := &p.Containers[i]
		admission, ok := admitted[c.Name]
		// Before the pod exists, the entry is from an earlier call of the webhook only if it fits.
		if !ok || p.Created.IsZero() && c.Spec != admission.Start() {
			continue
		}
		c.Original = admission.Template
		if admission.Boosted == nil {
			continue
		}
		if c.BoostedCPU = admission.Boosted.Request[compute.CPU]; c.Spec.Request[compute.CPU] == c.BoostedCPU {
			c.AfterBoost = &admission.Sized
		}
	}
}
