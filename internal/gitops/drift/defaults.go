package drift

import (
	"slices"
	"strings"

	"github.com/snug-k8s/snug/internal/model/untyped"
)

// isDefault reports whether the server would put a value here if there were none. Siblings are the fields beside it.
// It stands in for a dry run where the user may not make one, or the server refuses the change.
func (p place) isDefault(value any, siblings fields) bool {
	if fallback := p.schema.Default; fallback != nil && compact(fallback) == compact(value) {
		return true
	}
	if object, ok := value.(fields); ok && !isMap(p.schema) && (p.builtIn || p.schema.Default != nil) {
		for name, field := range object {
			if !p.field(name).isDefault(field, object) {
				return false
			}
		}
		// Some empty objects, such as emptyDir, mean something.
		return len(object) > 0 || slices.Contains([]string{"metadata", "resources", "securityContext", "status"}, p.step(0))
	}
	return p.builtIn && slices.Contains(strings.Fields(p.builtInDefaults(siblings)), strings.Trim(compact(value), `"`))
}

// builtInDefaults lists, with spaces between, what Kubernetes' own kinds default the field to.
func (p place) builtInDefaults(siblings fields) string {
	name := p.step(0)
	switch {
	case name == "timeoutSeconds" && siblings["clientConfig"] != nil:
		return "10"
	case (name == "maxSurge" || name == "maxUnavailable") && p.step(2) == "strategy":
		return "25%"
	case name == "stabilizationWindowSeconds" && p.step(1) == "scaleUp":
		return "0"
	}
	switch name {
	case "imagePullPolicy":
		image := untyped.Text(siblings, "image")
		if tagged, _, _ := strings.Cut(image, "@"); strings.HasSuffix(tagged, ":latest") || !strings.Contains(image[strings.LastIndex(image, "/")+1:], ":") {
			return "Always"
		}
		return "IfNotPresent"
	case "targetPort":
		return compact(siblings["port"])
	case "serviceAccount":
		return untyped.Text(siblings, "serviceAccountName")
	}
	return map[string]string{
		// Workloads.
		"replicas": "1", "revisionHistoryLimit": "10", "progressDeadlineSeconds": "600", "podManagementPolicy": "OrderedReady",
		"type": "RollingUpdate ClusterIP Opaque", "maxSurge": "0", "maxUnavailable": "1", "partition": "0",
		"whenDeleted": "Retain", "whenScaled": "Retain",
		"backoffLimit": "6", "completions": "1", "parallelism": "1", "completionMode": "NonIndexed", "suspend": "false",
		"manualSelector": "false", "podReplacementPolicy": "TerminatingOrFailed",
		"concurrencyPolicy": "Allow", "successfulJobsHistoryLimit": "3", "failedJobsHistoryLimit": "1",
		// Pods.
		"restartPolicy": "Always", "dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "enableServiceLinks": "true",
		"terminationGracePeriodSeconds": "30", "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
		"timeoutSeconds": "1", "periodSeconds": "10", "successThreshold": "1", "failureThreshold": "3", "scheme": "HTTP", "path": "/",
		"defaultMode": "420", "expirationSeconds": "3600", "divisor": "0", "apiVersion": "v1", "protocol": "TCP",
		// Storage.
		"kind": "PersistentVolumeClaim", "volumeMode": "Filesystem", "phase": "Pending", "reclaimPolicy": "Delete", "volumeBindingMode": "Immediate",
		// Networking.
		"sessionAffinity": "None", "internalTrafficPolicy": "Cluster", "externalTrafficPolicy": "Cluster",
		"allocateLoadBalancerNodePorts": "true", "policyTypes": `["Ingress"] ["Ingress","Egress"]`,
		// The rest.
		"minReplicas": "1", "selectPolicy": "Max", "apiGroup": "rbac.authorization.k8s.io",
		"failurePolicy": "Fail", "matchPolicy": "Equivalent", "reinvocationPolicy": "Never", "scope": "*", "port": "443",
		"preemptionPolicy": "PreemptLowerPriority",
	}[name]
}
