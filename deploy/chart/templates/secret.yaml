{{- if .Values.auth.clientSecret }}
{{- /* A new key would sign everybody out. */}}
{{- $installed := lookup "v1" "Secret" .Release.Namespace (include "probescope.name" .) }}
apiVersion: v1
kind: Secret
metadata: {{- include "probescope.metadata" . | nindent 2 }}
data:
  client-secret: {{ b64enc .Values.auth.clientSecret | quote }}
  cookie-key: {{ dig "data" "cookie-key" (randAlphaNum 32 | b64enc) $installed | quote }}
{{- end }}
