{{- define "probescope.dashboard" -}}
name: probescope
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args: {{- include "probescope.args" . | nindent 2 }}
env:
  {{- if include "probescope.ownContext" . }}
  - name: KUBECONFIG
    value: /etc/probescope/own/kubeconfig{{ if .Values.otherClusters.secret }}:/etc/probescope/others/kubeconfig{{ end }}
  {{- end }}
  {{- if eq .Values.auth.mode "oidc" }}
  {{- include "probescope.secretEnv" (list . "PROBESCOPE_OIDC_CLIENT_SECRET" "PROBESCOPE_COOKIE_KEY") | nindent 2 }}
  {{- end }}
  {{- with .Values.extraEnv }}{{ toYaml . | nindent 2 }}{{ end }}
ports:
  - {name: ops, containerPort: 9090}
  {{- if ne .Values.auth.mode "proxy" }}
  - {name: http, containerPort: 8080}
  {{- end }}
{{ include "probescope.health" (dict "port" "ops" "startup" "/startz" "liveness" "/healthz" "readiness" "/readyz" "seconds" .Values.startupSeconds) }}
{{ include "probescope.restricted" . }}
resources: {{- toYaml .Values.resources | nindent 2 }}
volumeMounts:
  - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  {{- if include "probescope.ownContext" . }}
  - {name: own, mountPath: /etc/probescope/own, readOnly: true}
  {{- end }}
  {{- if .Values.otherClusters.secret }}
  - {name: others, mountPath: /etc/probescope/others, readOnly: true}
  {{- end }}
  {{- if .Values.auth.caConfigMap }}
  - {name: issuer, mountPath: /etc/probescope/issuer, readOnly: true}
  {{- end }}
  {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{- define "probescope.proxy" -}}
{{- $auth := .Values.auth }}
{{- $basePath := include "probescope.basePath" . }}
{{- $under := print "^" (regexQuoteMeta $basePath) -}}
name: oauth2-proxy
image: {{ quote $auth.proxy.image }}
args:
  - --http-address=0.0.0.0:8080
  - --upstream=http://127.0.0.1:8081
  - --proxy-prefix={{ $basePath }}/oauth2
  - --provider=oidc
  - --code-challenge-method=S256
  - --skip-provider-button
  {{- /* RBAC decides who sees what. */}}
  - --email-domain=*
  - --prefer-email-to-user
  - --session-cookie-minimal
  - --cookie-samesite=lax
  - --cookie-secure={{ hasPrefix "https:" .Values.url }}
  - --silence-ping-logging
  {{- /* Streams get a 401. Without a session, a form or a script reaches probescope with no user. It then keeps the draft, or checks the bearer token. */}}
  {{- include "probescope.flags" (dict
    "api-route" (list (print $under "/(live/|auth/session$|workloads/[^/]+/[^/]+/[^/]+/([^/]+/)?live$)"))
    "skip-auth-route" (list (print $under "/(api/|metrics$)") (print "POST=" $under "/workloads/") (print "GET=" $under "/(assets/|auth/signed-out$)"))
    "client-id" (list $auth.clientId)
    "cookie-expire" (list $auth.sessionLifetime)
    "cookie-path" (list $basePath)
    "oidc-email-claim" (list $auth.userClaim)
    "oidc-groups-claim" (list $auth.groupsClaim)
    "oidc-issuer-url" (list $auth.issuer)
    "provider-ca-file" (list (and $auth.caConfigMap "/etc/probescope/issuer/ca.crt"))
    "redirect-url" (list (include "probescope.redirectUrl" .))
    "scope" (list (prepend $auth.scopes "openid" | join " "))) | trim | nindent 2 }}
  {{- with $auth.proxy.extraArgs }}{{ toYaml . | nindent 2 }}{{ end }}
env: {{- include "probescope.secretEnv" (list . "OAUTH2_PROXY_CLIENT_SECRET" "OAUTH2_PROXY_COOKIE_SECRET") | nindent 2 }}
ports:
  - {name: http, containerPort: 8080}
{{ include "probescope.health" (dict "port" "http" "startup" "/ping" "liveness" "/ping" "readiness" "/ready" "seconds" 30) }}
{{ include "probescope.restricted" . }}
resources: {{- toYaml $auth.proxy.resources | nindent 2 }}
{{- if $auth.caConfigMap }}
volumeMounts:
  - {name: issuer, mountPath: /etc/probescope/issuer, readOnly: true}
{{- end }}
{{- end }}

{{/* Takes the root, and the names of the variables for the client secret and the cookie key. */}}
{{- define "probescope.secretEnv" -}}
{{- $secret := include "probescope.secretName" (first .) | quote -}}
- {name: {{ index . 1 }}, valueFrom: {secretKeyRef: {name: {{ $secret }}, key: client-secret}}}
- {name: {{ index . 2 }}, valueFrom: {secretKeyRef: {name: {{ $secret }}, key: cookie-key}}}
{{- end }}

{{- define "probescope.health" -}}
startupProbe:
  httpGet: {path: {{ .startup }}, port: {{ .port }}}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: {{ div .seconds 2 | add1 }}
livenessProbe:
  httpGet: {path: {{ .liveness }}, port: {{ .port }}}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: {{ .readiness }}, port: {{ .port }}}
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 3
lifecycle:
  {{- /* It keeps serving while Services and ingresses learn that it is going. */}}
  preStop:
    sleep: {seconds: 5}
{{- end }}

{{- define "probescope.restricted" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
