apiVersion: v1
kind: ServiceAccount
metadata: {{- include "probescope.metadata" . | nindent 2 }}
automountServiceAccountToken: false
{{- with include "probescope.clusterRules" . | trim }}
{{- include "probescope.grant" (dict "root" $ "kind" "ClusterRole" "namespace" "" "rules" .) }}
{{- end }}
{{- range .Values.namespaces }}
{{- include "probescope.grant" (dict "root" $ "kind" "Role" "namespace" . "rules" (include "probescope.namespaceRules" $)) }}
{{- end }}
