{{- with .Values.policy }}
apiVersion: snug.dev/v1
kind: ClusterSizingPolicy
metadata:
  name: snug-default
  labels: { {{- include "snug.label" $ -}} }
spec: {{- toYaml . | nindent 2 }}
{{- end }}
