package sandbox

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/snug-k8s/snug/internal/model/compute"
)

// pick takes the emptiest node that fits.
func pick(pod *corev1.Pod, nodes []node, free map[string]compute.Amounts) (best string) {
	wanted := pod.Spec.NodeSelector[corev1.LabelHostname]
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		// This is how the DaemonSet controller names a node.
		for _, field := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields {
			wanted = field.Values[0]
		}
	}
	for _, node := range nodes {
		eligible := node.name == wanted || wanted == "" && !node.reserved
		if eligible && fits(requested(pod), free[node.name]) && (best == "" || free[node.name][compute.CPU] > free[best][compute.CPU]) {
			best = node.name
		}
	}
	return best
}

// shortage words its verdict as the scheduler does.
func shortage(pod *corev1.Pod, free map[string]compute.Amounts) string {
	verdicts := []string{"No node is available"}
	for _, r := range compute.Resources() {
		if room, pinned := free[pod.Spec.NodeSelector[corev1.LabelHostname]]; pinned && requested(pod)[r] > room[r] {
			verdicts = append(verdicts, "1 Insufficient "+r.String())
		}
	}
	return strings.Join(verdicts, ", ")
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func requested(pod *corev1.Pod) compute.Amounts {
	return compute.AmountsOf(podresource.PodRequests(pod, podresource.PodResourcesOptions{}))
}

// allocated is what a pod holds of its node.
func allocated(pod *corev1.Pod) (total compute.Amounts) {
	if finished(pod) {
		return total
	}
	if pod.Status.Phase == corev1.PodPending {
		return requested(pod)
	}
	for _, c := range containersOf(pod) {
		total = total.Plus(compute.AmountsOf(c.status.AllocatedResources))
	}
	return total
}

func fits(wanted, room compute.Amounts) bool { return wanted.Max(room) == room }

func minus(a, b compute.Amounts) compute.Amounts { return compute.Amounts{a[0] - b[0], a[1] - b[1]} }
