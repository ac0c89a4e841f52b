{{- $rule := .Values.metrics.prometheusRule }}
{{- if $rule.enabled }}
{{- if not .Values.metrics.workloads }}
{{- fail "metrics.prometheusRule.enabled needs metrics.workloads, which names the failing workloads." }}
{{- end }}
{{- if not .Values.url }}
{{- fail "metrics.prometheusRule.enabled needs url, because the alert links to the dashboard." }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "probescope.metadata" . | nindent 2 }}
  {{- with $rule.labels }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  groups:
  - name: probescope
    rules:
    - alert: WorkloadFailing
      {{- /* A crash loop is up between its kills, and its cause can change. Neither may restart the wait. */}}
      expr: max by (cluster, workload_namespace, workload_kind, workload) (max_over_time(probescope_workload_problem{health="failing"}[1m]))
      for: {{ $rule.for | quote }}
      labels:
        severity: {{ $rule.severity | quote }}
      annotations:
        summary: {{ `The {{ $labels.workload_kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} is failing.` | quote }}
        description: {{ `{{ with printf "probescope_workload_problem{cluster=%q,workload_namespace=%q,workload_kind=%q,workload=%q}" $labels.cluster $labels.workload_namespace $labels.workload_kind $labels.workload | query }}Cause: {{ . | first | label "cause" }}.{{ end }}` | quote }}
        dashboard_url: {{ print (trimSuffix "/" .Values.url) `/workloads/{{ $labels.workload_namespace }}/{{ $labels.workload_kind }}/{{ $labels.workload | urlquery }}?cluster={{ $labels.cluster | urlquery }}` | quote }}
{{- end }}
