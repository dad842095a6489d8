{{/*
snug install renders these templates without Helm, so they keep to .Values, .Release and the functions in
internal/install/chart.go. Only the folder helm is for Helm alone. Names are fixed, since a cluster has one snug.
*/}}

{{- define "snug.label" -}}
app.kubernetes.io/name: snug
{{- end }}

{{- define "snug.operatorLabels" -}}
{app.kubernetes.io/name: snug, app.kubernetes.io/component: operator}
{{- end }}

{{- define "snug.dashboardLabels" -}}
{app.kubernetes.io/name: snug, app.kubernetes.io/component: dashboard}
{{- end }}

{{- define "snug.webhook" -}}
{{ if not (or .Values.recommendOnly (eq (toYaml .Values.webhook) "false")) }}on{{ end }}
{{- end }}

{{/*
Helm, Argo CD and Flux delete all parts at once. A stopping operator needs those with this mark to store its last samples.
*/}}
{{- define "snug.outlastsThePods" -}}
{helm.sh/resource-policy: keep, kustomize.toolkit.fluxcd.io/prune: disabled}
{{- end }}

{{- define "snug.pod" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
enableServiceLinks: false
{{- with .Values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.volumes }}
volumes: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "snug.container" -}}
image: {{ required "there is no public image: push one with make image IMAGE=REF, then set image=REF" .Values.image | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
terminationMessagePolicy: FallbackToLogsOnError
env:
- name: GOMEMLIMIT
  valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: "1"}}
{{- with .Values.env }}
{{- toYaml . | nindent 0 }}
{{- end }}
{{- with .Values.resources }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.volumeMounts }}
volumeMounts: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "snug.operatorAccount" -}}
- {kind: ServiceAccount, name: snug, namespace: {{ quote .Release.Namespace }}}
{{- end }}

{{- define "snug.readers" -}}
{{ include "snug.operatorAccount" . }}
{{- if .Values.dashboard.enabled }}
- {kind: ServiceAccount, name: snug-dashboard, namespace: {{ quote .Release.Namespace }}}
{{- end }}
{{- end }}
