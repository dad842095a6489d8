package kube

import (
	"path"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
)

// addon is another program whose work bears on snug's.
type addon uint8

const (
	vpaUpdater addon = iota + 1
	vpaRecommender
	vpaAdmission
	goldilocks
	clusterAutoscaler
)

// upstreamVPA stands for all three of its programs.
const upstreamVPA = vpaUpdater

func (r addon) product() addon {
	if r == vpaRecommender || r == vpaAdmission {
		return upstreamVPA
	}
	return r
}

// rights are those that the program's own roles give it. Whoever has one in a namespace could meddle there anyway.
func (r addon) rights() []authorizationv1.ResourceAttributes {
	const group, vpas = "autoscaling.k8s.io", "verticalpodautoscalers"
	return map[addon][]authorizationv1.ResourceAttributes{
		vpaUpdater: {{Verb: "create", Resource: "pods", Subresource: "eviction"}, {Verb: "patch", Resource: "pods", Subresource: "resize"}},
		// Before 1.0, the status was no subresource.
		vpaRecommender: {{Verb: "patch", Group: group, Resource: vpas, Subresource: "status"}, {Verb: "patch", Group: group, Resource: vpas}},
		vpaAdmission: {
			{Verb: "update", Group: "coordination.k8s.io", Resource: "leases"},
			{Verb: "create", Group: "admissionregistration.k8s.io", Resource: "mutatingwebhookconfigurations"},
		},
		goldilocks:        {{Verb: "create", Group: group, Resource: vpas}},
		clusterAutoscaler: {{Verb: "update", Resource: "nodes"}},
	}[r]
}

// addonIn says what a pod bindings to be. It goes by image name, since a default install of the recommender
// or of Goldilocks holds no Lease.
func addonIn(pod *corev1.Pod) addon {
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		image, _, _ := strings.Cut(path.Base(container.Image), ":")
		image, _, _ = strings.Cut(image, "@")
		switch {
		case image == "vpa-updater":
			return vpaUpdater
		case image == "vpa-admission-controller":
			return vpaAdmission
		case image == "vpa-recommender" && slices.Contains([]string{"", "default"}, flagOf(container, "recommender-name")):
			return vpaRecommender
		case image == "goldilocks" && slices.Contains(slices.Concat(container.Command, container.Args), "controller"):
			return goldilocks
		case image == "cluster-autoscaler", len(container.Command) > 0 && path.Base(container.Command[0]) == "cluster-autoscaler":
			return clusterAutoscaler
		}
	}
	return 0
}

// flagOf returns the value of a flag on a container's command line, or "".
func flagOf(container *corev1.Container, name string) (value string) {
	words := strings.Fields(strings.Join(slices.Concat(container.Command, container.Args), " "))
	for i, word := range words {
		switch flag, given, joined := strings.Cut(word, "="); {
		case flag != "-"+name && flag != "--"+name:
		case joined:
			value = given
		case i+1 < len(words):
			value = words[i+1]
		}
	}
	return value
}
