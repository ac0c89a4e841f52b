{{- if .Values.ingress.enabled }}
{{- $host := include "probescope.host" . | quote }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "probescope.metadata" . | nindent 2 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - {hosts: [{{ $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ $host }}
      http:
        paths:
          - path: {{ include "probescope.basePath" . | default "/" | quote }}
            pathType: Prefix
            backend:
              service: {name: {{ include "probescope.name" . | quote }}, port: {name: http}}
{{- end }}
