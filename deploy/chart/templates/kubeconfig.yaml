{{- with include "probescope.ownContext" . }}
{{- $account := "/var/run/secrets/kubernetes.io/serviceaccount" }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "probescope.metadata" $ | nindent 2 }}
data:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    clusters:
      - name: probescope-own
        cluster:
          server: {{ $.Values.cluster.server | default "https://kubernetes.default.svc" | quote }}
          certificate-authority: {{ $account }}/ca.crt
    users:
      - name: probescope-own
        user: {tokenFile: {{ $account }}/token}
    contexts:
      - name: {{ quote . }}
        context: {cluster: probescope-own, user: probescope-own, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
