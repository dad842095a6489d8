{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: snug
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
    {{ include "snug.label" . }}
spec:
  selector: {matchLabels: {{ include "snug.operatorLabels" . }}}
  endpoints: [{port: metrics}]
{{- end }}
{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: snug
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- with .Values.alerts.labels }}{{ toYaml . | nindent 4 }}{{ end }}
    {{ include "snug.label" . }}
spec:
  groups:
  - name: snug
    rules:
    - alert: SnugNotRunning
      expr: absent(time() - snug_last_cycle_timestamp_seconds < 600)
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: No replica of snug completes a cycle.
        description: Nothing is learned or resized, and OOM kills go unanswered. See the logs of deployment/snug in {{ .Release.Namespace }}.
    - alert: SnugMetricsAPIDown
      expr: max(snug_metrics_api_up) == 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: snug gets no usage from the metrics API.
        description: Nothing shrinks until it does. Check metrics-server.
    - alert: SnugPolicyNeedsAttention
      expr: max by (state) (snug_policies{state=~"stopped|invalid"}) > 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: {{ quote "{{ $value }} sizing policies are {{ $labels.state }}." }}
        description: They wait for a person. Run kubectl get clustersizingpolicies,sizingpolicies -A, and read the conditions of each that allows no shrinks.
    - alert: SnugWorkloadsStuck
      expr: max by (reason) (snug_holds{reason=~"MemoryCapped|RecordUnusable|WebhookUnavailable|ResizeError|ResizeRefused|ResizeInfeasible|NotReplaced|CameBackUnchanged|InvalidPolicy|PolicyConflict"}) > 0
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: {{ quote "snug holds {{ $value }} workloads for the reason {{ $labels.reason }}." }}
        description: This seldom passes by itself. The status of each Autoscaler or VerticalPodAutoscaler says what to do.
{{- end }}
