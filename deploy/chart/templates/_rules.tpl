{{/* What is read in each watched namespace. Discovery, OpenAPI and reviews of its own rights are open to every account. */}}
{{- define "probescope.readRules" -}}
- apiGroups: [""]
  resources: [events, pods, replicationcontrollers, services]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [get, list, watch]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [get, list, watch]
- {apiGroups: [serving.knative.dev], resources: [services], verbs: [get, list, watch]}
- {apiGroups: [cloud.redhat.com], resources: [clowdapps], verbs: [get, list, watch]}
- {apiGroups: [operators.coreos.com], resources: [clusterserviceversions], verbs: [get, list, watch]}
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, list, watch]}
- {apiGroups: [apps.kruise.io], resources: [clonesets], verbs: [get, list, watch]}
- {apiGroups: [apps.openshift.io], resources: [deploymentconfigs], verbs: [get, list, watch]}
# The revisions of StatefulSets, DaemonSets and CloneSets.
- {apiGroups: [apps], resources: [controllerrevisions], verbs: [list]}
# Whether Argo CD or Flux will revert an edit.
- {apiGroups: [argoproj.io], resources: [applications], verbs: [get, list]}
- {apiGroups: [argoproj.io], resources: [appprojects], verbs: [get]}
- {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [get]}
- {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get]}
{{- end }}

{{- define "probescope.namespaceRules" -}}
{{ include "probescope.readRules" . }}
{{- if and .Values.logs.enabled (ne .Values.auth.mode "none") }}
# The clues of failing workloads. Each viewer's own right is checked.
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
{{- end }}
{{- end }}

{{/* It can be empty. */}}
{{- define "probescope.clusterRules" -}}
{{- $editing := .Values.editing }}
{{- if not .Values.namespaces }}
{{ include "probescope.namespaceRules" . }}
{{- end }}
{{- if or (eq .Values.counters.source "kubelet") (and (eq .Values.counters.source "auto") (not .Values.prometheusUrl)) }}
- {apiGroups: [""], resources: [nodes/metrics], verbs: [get]}
{{- end }}
{{- if ne .Values.auth.mode "none" }}
# Whose bearer token a script has sent.
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
{{- if not .Values.auth.useIdToken }}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
{{- end }}
{{- if not .Values.namespaces }}
# Which namespaces to ask about first, in a large cluster.
- {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [list]}
{{- end }}
{{- end }}
{{- if and $editing.enabled (not .Values.auth.useIdToken) }}
- apiGroups: [""]
  resources: [users]
  verbs: [impersonate]
  {{- with $editing.users }}
  resourceNames: {{ toJson . }}
  {{- end }}
{{- /* Any group would include system:masters, and so undo a list of users. */}}
{{- if or $editing.groups (not $editing.users) }}
- apiGroups: [""]
  resources: [groups]
  verbs: [impersonate]
  {{- with $editing.groups }}
  {{- $names := list }}
  {{- range . }}{{ $names = append $names (print $.Values.auth.groupPrefix (trimPrefix $.Values.auth.groupPrefix .)) }}{{ end }}
  resourceNames: {{ toJson $names }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the root, the kind of role, its namespace and its rules. */}}
{{- define "probescope.grant" -}}
{{- $name := include "probescope.globalName" .root | quote }}
{{- range $kind := list .kind (print .kind "Binding") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "probescope.labels" $.root | nindent 4 }}
{{- if eq $kind $.kind }}
rules: {{- $.rules | nindent 2 }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $.kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "probescope.name" $.root | quote }}, namespace: {{ quote $.root.Release.Namespace }}}
{{- end }}
{{- end }}
{{- end }}
