{{- define "probescope.name" -}}
{{- ternary .Release.Name (printf "%s-probescope" .Release.Name) (contains "probescope" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* For what lies outside the release's namespace, where two releases of one name must not meet. */}}
{{- define "probescope.globalName" -}}
{{ include "probescope.name" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "probescope.selector" -}}
app.kubernetes.io/name: probescope
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "probescope.labels" -}}
{{ include "probescope.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "probescope.metadata" -}}
name: {{ include "probescope.name" . | quote }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "probescope.labels" . | nindent 2 }}
{{- end }}

{{- define "probescope.host" -}}
{{ (urlParse .Values.url).hostname }}
{{- end }}

{{- define "probescope.basePath" -}}
{{ (urlParse .Values.url).path | trimSuffix "/" }}
{{- end }}

{{- define "probescope.redirectUrl" -}}
{{ trimSuffix "/" .Values.url }}/{{ eq .Values.auth.mode "proxy" | ternary "oauth2" "auth" }}/callback
{{- end }}

{{- define "probescope.secretName" -}}
{{ .Values.auth.existingSecret | default (include "probescope.name" .) }}
{{- end }}

{{/* Empty where the pod needs no kubeconfig. */}}
{{- define "probescope.ownContext" -}}
{{- if or .Values.cluster.name .Values.cluster.server .Values.otherClusters.secret -}}
{{ .Values.cluster.name | default "in-cluster" }}
{{- end -}}
{{- end }}
