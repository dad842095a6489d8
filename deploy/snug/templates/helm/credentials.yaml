{{- $args := concat (default list .Values.args) (default list .Values.dashboard.args) | join "\n" }}
{{- if regexMatch "(?im)(^--prometheus-auth-header[=\n]|authorization:)[^$\n]+$|://[^/@\n]*:[^$/@\n]+@" $args }}
{{- fail "a credential in args would stand in the Deployment for anyone who may view it: write $(NAME) in its place, and have env take NAME from a Secret" }}
{{- end }}
