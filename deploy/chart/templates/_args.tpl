{{- define "probescope.args" -}}
{{- $auth := .Values.auth }}
{{- $editing := .Values.editing }}
{{- $basePath := include "probescope.basePath" . }}
{{- $context := include "probescope.ownContext" . }}
{{- $prometheus := .Values.prometheusUrl }}
{{- if and $prometheus $context }}{{ $prometheus = print $context "=" $prometheus }}{{ end }}
{{- $service := include "probescope.name" . }}
{{- $inNamespace := printf "%s.%s" $service .Release.Namespace }}
{{- $hosts := list (include "probescope.host" .) $service $inNamespace (print $inNamespace ".svc") (print $inNamespace ".svc.cluster.local") -}}
- --auth={{ $auth.mode }}
- --ops-listen=0.0.0.0:9090
- --log-format={{ .Values.logFormat }}
- --probe-metrics={{ .Values.counters.source }}
{{- if eq $auth.mode "proxy" }}
{{- /* On the pod's own address, any pod could name any user. */}}
- --listen=127.0.0.1:8081
- --trusted-proxy=127.0.0.1/32
- --sign-out-url={{ $basePath }}/oauth2/sign_out?rd={{ $basePath }}/auth/signed-out
{{- else if and (eq $auth.mode "none") (not $auth.allowAnonymous) }}
{{- /* On the pod's own address, any pod could read every workload. A port-forward reaches loopback. */}}
- --listen=127.0.0.1:8080
{{- else }}
- --listen=0.0.0.0:8080
{{- end }}
{{- if not $editing.enabled }}
- --read-only
{{- else if and $editing.users (not $editing.groups) }}
{{- /* No signed-in user has this group, so none of theirs is impersonated. */}}
- --impersonate-group=system:authenticated
{{- end }}
{{- if $editing.allowExec }}
- --allow-exec
{{- end }}
{{- if .Values.metrics.workloads }}
- --workload-metrics
{{- end }}
{{- if .Values.counters.kubeletInsecureTls }}
- --kubelet-insecure-tls
{{- end }}
{{- include "probescope.flags" (dict
  "allow-host" (concat $hosts .Values.allowHosts)
  "base-path" (list $basePath)
  "context" (prepend .Values.otherClusters.contexts $context)
  "impersonate-group" $editing.groups
  "namespace" .Values.namespaces
  "prometheus-url" (list $prometheus)
  "read-only-group" $editing.readOnlyGroups) }}
{{- if ne $auth.mode "none" }}
{{- include "probescope.flags" (dict "user-prefix" (list $auth.userPrefix) "group-prefix" (list $auth.groupPrefix)) }}
{{- end }}
{{- if $auth.useIdToken }}
- --oidc-use-id-token
{{- end }}
{{- if eq $auth.mode "oidc" }}
- {{ print "--oidc-groups-claim=" $auth.groupsClaim | quote }}
{{- include "probescope.flags" (dict
  "oidc-ca-file" (list (and $auth.caConfigMap "/etc/probescope/issuer/ca.crt"))
  "oidc-client-id" (list $auth.clientId)
  "oidc-issuer" (list $auth.issuer)
  "oidc-redirect-url" (list (include "probescope.redirectUrl" .))
  "oidc-scope" $auth.scopes
  "oidc-user-claim" (list $auth.userClaim)
  "session-lifetime" (list $auth.sessionLifetime)) }}
{{- end }}
{{- range .Values.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* Takes a list of values for each flag, and gives the flag once for each that is not empty. */}}
{{- define "probescope.flags" -}}
{{- range $flag, $values := . }}
{{- range compact $values }}
- {{ printf "--%s=%s" $flag . | quote }}
{{- end }}
{{- end }}
{{- end }}
