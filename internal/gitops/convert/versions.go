package convert

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Removal says since when an API version is gone.
type Removal struct {
	// In is a product and its release, such as "Kubernetes 1.25" or "KEDA 2.0".
	In string
	// Use is the apiVersion that replaces it, and empty where none does.
	Use string
}

// RemovalOf reports whether a kind is no longer served in a version.
func RemovalOf(gvk schema.GroupVersionKind) (Removal, bool) {
	old, _ := oldVersionOf(gvk)
	if old.In == "" {
		return Removal{}, false
	}
	return old.Removal, true
}

type oldVersion struct {
	// apiVersions and kinds are lists, separated by spaces.
	apiVersions, kinds string
	Removal
	rewrite rewrite
}

func oldVersionOf(gvk schema.GroupVersionKind) (oldVersion, bool) {
	apiVersion, kind := gvk.ToAPIVersionAndKind()
	for _, old := range oldVersions() {
		if slices.Contains(strings.Fields(old.kinds), kind) && slices.Contains(strings.Fields(old.apiVersions), apiVersion) {
			return old, true
		}
	}
	return oldVersion{}, false
}

// oldVersions is a table because k8s.io/api forgets a version some releases after its removal, the HPA's among them.
func oldVersions() []oldVersion {
	const hpa = "HorizontalPodAutoscaler"
	since := func(release, use string) Removal { return Removal{In: "Kubernetes " + release, Use: use} }
	return []oldVersion{
		{"autoscaling/v1", hpa, Removal{Use: "autoscaling/v2"}, hpaV1},
		{"autoscaling/v2beta1", hpa, since("1.25", "autoscaling/v2"), hpaV2beta1},
		{"autoscaling/v2beta2", hpa, since("1.26", "autoscaling/v2"), hpaV2beta2},
		{"extensions/v1beta1", hpa, since("1.6", "autoscaling/v2"), hpaExtensions},

		{"extensions/v1beta1 apps/v1beta1 apps/v1beta2", "Deployment DaemonSet ReplicaSet StatefulSet", since("1.16", "apps/v1"), workload},
		{"batch/v1beta1", "CronJob", since("1.25", "batch/v1"), unchanged},
		{"batch/v2alpha1", "CronJob", since("1.21", "batch/v1"), unchanged},
		{"policy/v1beta1", "PodDisruptionBudget", since("1.25", "policy/v1"), disruptionBudget},
		{"policy/v1beta1", "PodSecurityPolicy", since("1.25", ""), nil},
		{"extensions/v1beta1", "PodSecurityPolicy", since("1.16", ""), nil},

		{"extensions/v1beta1", "NetworkPolicy", since("1.16", "networking.k8s.io/v1"), unchanged},
		{"extensions/v1beta1 networking.k8s.io/v1beta1", "Ingress", since("1.22", "networking.k8s.io/v1"), ingress},
		{"networking.k8s.io/v1beta1", "IngressClass", since("1.22", "networking.k8s.io/v1"), unchanged},
		{"discovery.k8s.io/v1beta1", "EndpointSlice", since("1.25", "discovery.k8s.io/v1"), nil},

		{"rbac.authorization.k8s.io/v1beta1", "Role RoleBinding ClusterRole ClusterRoleBinding", since("1.22", "rbac.authorization.k8s.io/v1"), unchanged},
		{"admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration", since("1.22", "admissionregistration.k8s.io/v1"), webhooks},
		{"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", since("1.22", "apiextensions.k8s.io/v1"), nil},
		{"apiregistration.k8s.io/v1beta1", "APIService", since("1.22", "apiregistration.k8s.io/v1"), unchanged},
		{"certificates.k8s.io/v1beta1", "CertificateSigningRequest", since("1.22", "certificates.k8s.io/v1"), nil},
		{"coordination.k8s.io/v1beta1", "Lease", since("1.22", "coordination.k8s.io/v1"), unchanged},
		{"scheduling.k8s.io/v1beta1", "PriorityClass", since("1.22", "scheduling.k8s.io/v1"), unchanged},
		{"node.k8s.io/v1beta1", "RuntimeClass", since("1.25", "node.k8s.io/v1"), unchanged},
		{"storage.k8s.io/v1beta1", "StorageClass CSIDriver CSINode VolumeAttachment", since("1.22", "storage.k8s.io/v1"), unchanged},
		{"storage.k8s.io/v1beta1", "CSIStorageCapacity", since("1.27", "storage.k8s.io/v1"), unchanged},
		{"flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema PriorityLevelConfiguration", since("1.26", "flowcontrol.apiserver.k8s.io/v1"), flowControl},
		{"flowcontrol.apiserver.k8s.io/v1beta2", "FlowSchema PriorityLevelConfiguration", since("1.29", "flowcontrol.apiserver.k8s.io/v1"), flowControl},
		{"flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema PriorityLevelConfiguration", since("1.32", "flowcontrol.apiserver.k8s.io/v1"), unchanged},

		{"autoscaling.k8s.io/v1beta2", "VerticalPodAutoscaler", Removal{In: "VPA 1.3", Use: "autoscaling.k8s.io/v1"}, unchanged},
		{"keda.k8s.io/v1alpha1", "ScaledObject", Removal{In: "KEDA 2.0", Use: "keda.sh/v1alpha1"}, scaledObject},
		{"keda.k8s.io/v1alpha1", "TriggerAuthentication", Removal{In: "KEDA 2.0", Use: "keda.sh/v1alpha1"}, unchanged},
	}
}
