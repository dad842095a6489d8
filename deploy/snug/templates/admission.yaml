{{- if include "snug.webhook" . }}
# The operator fills this in. So applying it again can't blank the caBundle, and an uninstall still removes it.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: snug
  labels: { {{- include "snug.label" . -}} }
{{- end }}
