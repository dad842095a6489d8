{{- with include "snug.unmentionedLimits" . }}
{{- fail (printf "this upgrade could let snug do more than it does, so nothing is changed:%s\n--reset-then-reuse-values keeps the values that the release has." .) }}
{{- end }}
