{{/*
The flags of snug run that can hold it back, each at its default.
*/}}
{{- define "snug.limitingFlags" -}}
--dry-run=false --recommender-name=default --min-history=24h --settle=10m --max-disruptions=5
--webhook-skip-namespaces=kube-system --exclude-namespaces= --ignore-controller-kind=
{{- end }}

{{/*
A line for each limit on the running operator that these values don't mention, and so would lift unasked.
Helm and snug install both refuse such an upgrade. Without a cluster, lookup finds nothing.
*/}}
{{- define "snug.unmentionedLimits" }}
{{- $set := "--" }}
{{- if eq .Release.Service "Helm" }}{{ $set = "--set " }}{{ end }}
{{- with lookup "apps/v1" "Deployment" .Release.Namespace "snug" }}
{{- $operator := dict }}
{{- range .spec.template.spec.containers }}{{ if eq .name "snug" }}{{ $operator = . }}{{ end }}{{ end }}
{{- $running := join "\n" $operator.args }}

{{- if regexMatch "(?m)^--recommend-only(=true)?$" $running }}
{{- if eq (toYaml $.Values.recommendOnly) "null" }}
- It only recommends. Set recommendOnly to true to keep it so, or to false to let it change pods.
{{- end }}
{{- else if and (eq (toYaml $.Values.webhook) "null") (not $.Values.recommendOnly) }}
{{- $deleted := not (lookup "admissionregistration.k8s.io/v1" "MutatingWebhookConfiguration" "" "snug") }}
{{- if or (not (regexMatch "(?m)^--webhook-address=:" $running)) (and $deleted (ne $operator.image $.Values.image)) }}
- Its webhook is off. Add {{ $set }}webhook=false to keep it so, or {{ $set }}webhook=true to let it size new pods.
{{- end }}
{{- end }}

{{- if and (eq (toYaml .spec.replicas) "0") (eq (toYaml $.Values.replicas) "null") }}
- It is scaled to 0. Set replicas to 0 to keep it so, or to 2 to start it.
{{- end }}

{{- if and (eq (toYaml $.Values.policy) "null") (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "clustersizingpolicies.snug.dev") }}
{{- if lookup "snug.dev/v1" "ClusterSizingPolicy" "" "snug-default" }}
- It has the ClusterSizingPolicy snug-default. Give its spec as the value policy to keep it, or set policy to {} to delete it.
{{- end }}
{{- end }}

{{- range $default := regexFindAll "--\\S+" (include "snug.limitingFlags" $) -1 }}
{{- $pattern := printf "(?m)^%s(=.*|\n[^-\n].*)?$" (index (regexFindAll "[^=]+" $default 1) 0) }}
{{- if not (regexMatch $pattern (join "\n" $.Values.args)) }}
{{- range regexFindAll $pattern $running -1 }}
{{- if ne . $default }}
- It runs with {{ join "=" (regexFindAll ".+" . -1) }}. Give that among the operator's flags (args) to keep it, or {{ $default }} to lift it.
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
