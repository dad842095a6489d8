package e2e

import (
	"fmt"
	"strings"
)

const anySchema = "schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"

// standInCRD is a YAML document that defines another project's kind. It can be appended to any other.
func standInCRD(apiVersion, kind, versionFields string) string {
	group, version, _ := strings.Cut(apiVersion, "/")
	return fmt.Sprintf(`
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s, annotations: {api-approved.kubernetes.io: "unapproved, a stand-in"}}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions: [{name: %[4]s, served: true, storage: true, %[5]s}]`, strings.ToLower(kind)+"s", group, kind, version, versionFields)
}

func collectorCRD() string {
	return standInCRD("opentelemetry.io/v1beta1", "OpenTelemetryCollector",
		anySchema+", subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}}")
}

func prometheusAgentCRD() string {
	return standInCRD("monitoring.coreos.com/v1alpha1", "PrometheusAgent",
		anySchema+", subresources: {scale: {specReplicasPath: .spec.shards, statusReplicasPath: .status.shards}}")
}

func cacheCRD(specProperties string) string {
	return standInCRD("example.com/v1", "Cache", "schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {"+specProperties+"}}}}}")
}
