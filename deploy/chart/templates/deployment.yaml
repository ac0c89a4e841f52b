{{- include "probescope.checks" . -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "probescope.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds 300 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "probescope.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "probescope.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: probescope
        {{- /* These are read once, at the start. */}}
        checksum/settings: {{ list .Values.auth .Values.cluster | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "probescope.name" . | quote }}
      {{- /* The token is mounted by hand, so that the proxy does not get it. */}}
      automountServiceAccountToken: false
      {{- /* A Service's variables could be taken for PROBESCOPE_* settings. */}}
      enableServiceLinks: false
      {{- /* 5 s of preStop, and at most 21 s to stop. */}}
      terminationGracePeriodSeconds: 30
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field, $value := pick .Values "affinity" "hostAliases" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}{{ dict $field $value | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "probescope.selector" . | nindent 14 }}
      containers:
        - {{ include "probescope.dashboard" . | indent 10 | trim }}
        {{- if eq .Values.auth.mode "proxy" }}
        - {{ include "probescope.proxy" . | indent 10 | trim }}
        {{- end }}
      volumes:
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3600}
              - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
              - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
        {{- if include "probescope.ownContext" . }}
        - {name: own, configMap: {name: {{ include "probescope.name" . | quote }}}}
        {{- end }}
        {{- with .Values.otherClusters.secret }}
        - {name: others, secret: {secretName: {{ quote . }}, items: [{key: kubeconfig, path: kubeconfig}]}}
        {{- end }}
        {{- with .Values.auth.caConfigMap }}
        - {name: issuer, configMap: {name: {{ quote . }}}}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
