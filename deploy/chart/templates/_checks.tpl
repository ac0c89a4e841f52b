{{/* Refuses values that are unsafe together, or that could not work. */}}
{{- define "probescope.checks" -}}
{{- $auth := .Values.auth -}}
{{- $editing := .Values.editing -}}
{{- if eq $auth.mode "none" -}}
  {{- if $editing.enabled -}}
    {{- fail "editing.enabled needs sign-in: set auth.mode to oidc or proxy." -}}
  {{- end -}}
  {{- if or $auth.issuer $auth.clientSecret $auth.existingSecret $editing.readOnlyGroups -}}
    {{- fail "Values for sign-in are set, but auth.mode is none, so nobody would sign in. Set it to oidc or proxy." -}}
  {{- end -}}
  {{- if and (or .Values.ingress.enabled (ne .Values.service.type "ClusterIP")) (not $auth.allowAnonymous) -}}
    {{- fail "This would show every workload to anyone who reaches it from outside the cluster. Set auth.mode to oidc or proxy, or auth.allowAnonymous to true." -}}
  {{- end -}}
{{- else -}}
  {{- if not (and .Values.url $auth.issuer) -}}
    {{- fail "Sign-in needs url, where users open the dashboard, and auth.issuer." -}}
  {{- end -}}
  {{- if eq (empty $auth.clientSecret) (empty $auth.existingSecret) -}}
    {{- fail "Sign-in needs exactly one of auth.clientSecret and auth.existingSecret." -}}
  {{- end -}}
  {{- if and (hasPrefix "http:" .Values.url) (not (regexMatch "(^|\\.)localhost$|^127\\.0\\.0\\.1$" (include "probescope.host" .))) -}}
    {{- fail "With sign-in, url needs https unless it is on localhost: session cookies would travel in the clear." -}}
  {{- end -}}
{{- end -}}
{{- if $auth.useIdToken -}}
  {{- if ne $auth.mode "oidc" -}}
    {{- fail "auth.useIdToken needs auth.mode oidc." -}}
  {{- end -}}
  {{- if or $editing.users $editing.groups $editing.impersonateAnyUser -}}
    {{- fail "With auth.useIdToken nobody is impersonated, and RBAC alone decides who may edit. Remove editing.users, editing.groups and editing.impersonateAnyUser." -}}
  {{- end -}}
{{- else if and $editing.enabled (not $editing.users) (not $editing.impersonateAnyUser) -}}
  {{- fail "editing.enabled would let the service account impersonate any user, an admin included. Set auth.useIdToken to true, or list editing.users. To accept the risk, set editing.impersonateAnyUser to true." -}}
{{- end -}}
{{- if and $editing.users $editing.impersonateAnyUser -}}
  {{- fail "Set only one of editing.users and editing.impersonateAnyUser." -}}
{{- end -}}
{{- range concat $editing.users $editing.groups -}}
  {{- if hasPrefix "system:" (lower .) -}}
    {{- fail (printf "%s cannot be impersonated: take it out of editing.users and editing.groups." .) -}}
  {{- end -}}
{{- end -}}
{{- if and $editing.allowExec (not $editing.enabled) -}}
  {{- fail "editing.allowExec needs editing.enabled." -}}
{{- end -}}
{{- if and .Values.ingress.enabled (not .Values.url) -}}
  {{- fail "ingress.enabled needs url, such as https://ops.example.com/probes." -}}
{{- end -}}
{{- if ne (empty .Values.otherClusters.secret) (empty .Values.otherClusters.contexts) -}}
  {{- fail "otherClusters needs both secret and contexts." -}}
{{- end -}}
{{- if has (include "probescope.ownContext" .) .Values.otherClusters.contexts -}}
  {{- fail "One of otherClusters.contexts has this cluster's name. Choose another cluster.name." -}}
{{- end -}}
{{- if and (eq .Values.counters.source "kubelet") .Values.otherClusters.secret -}}
  {{- fail "counters.source kubelet would send the other clusters' credentials to addresses in this cluster's network. Use auto." -}}
{{- end -}}
{{- if and (eq .Values.counters.source "prometheus") (not .Values.prometheusUrl) -}}
  {{- fail "counters.source prometheus needs prometheusUrl." -}}
{{- end -}}
{{- end }}
