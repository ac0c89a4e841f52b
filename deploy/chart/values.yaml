# Build it from deploy/Dockerfile, and push it where the cluster can pull it.
image:
  repository: probescope
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Each replica watches the whole cluster. More than one brings a PodDisruptionBudget.
replicas: 1

# Where users open the dashboard, such as https://ops.example.com/probes. It gives the Ingress its host and path,
# and probescope its base path, an allowed host and the redirect URL.
url: ""
# Host names to answer to, besides that one, the Service's, localhost and IP addresses.
allowHosts: []

# Watch only these, with a Role in each. Default: all namespaces.
namespaces: []

auth:
  # none, oidc, or proxy for oauth2-proxy as a sidecar.
  mode: none
  # With mode none, only `kubectl port-forward` reaches the dashboard. This opens it to the Service and an Ingress.
  # Every pod and every visitor then sees every workload.
  allowAnonymous: false
  issuer: ""
  clientId: probescope
  # Either this, and the chart makes a cookie key and keeps it across upgrades,
  clientSecret: ""
  # or a Secret with client-secret and cookie-key (32 random characters). Use this with `helm template` or Argo CD,
  # which cannot look up the last key.
  existingSecret: ""
  # A ConfigMap with ca.crt, for an issuer under a private authority.
  caConfigMap: ""
  # Besides openid. Dex and Okta also need groups.
  scopes: [email, profile]
  userClaim: email
  groupsClaim: groups
  # Match the API server's, so that RBAC sees the names that it sees from kubectl.
  userPrefix: ""
  groupPrefix: ""
  sessionLifetime: 8h
  # With mode oidc, act with each user's own ID token. The service account then impersonates nobody.
  # The API server must trust the same issuer, and accept clientId as an audience.
  useIdToken: false
  proxy:
    image: quay.io/oauth2-proxy/oauth2-proxy:v7.15.4
    extraArgs: []
    resources:
      requests: {cpu: 10m, memory: 32Mi}
      limits: {memory: 128Mi}

logs:
  # With sign-in, lets the service account get pods/log, so that a diagnosis can quote the line that explains a failure.
  # Only users who may get pods/log themselves see it. Without sign-in, the right is never given.
  enabled: true

# Edits and Try act as the signed-in user. Without auth.useIdToken, this lets the service account impersonate.
editing:
  enabled: false
  # Whom it may impersonate. Name users with auth.userPrefix, and groups with or without auth.groupPrefix.
  users: []
  groups: []
  # In place of a list of users. With no list of groups, it may impersonate any group too.
  # Either way, the service account's token is then worth a cluster admin's.
  impersonateAnyUser: false
  # Their members cannot edit, whatever RBAC allows them. A group may be named with or without auth.groupPrefix.
  readOnlyGroups: []
  # Lets Try run the command of an exec probe, for users who may exec.
  allowExec: false

counters:
  # kubelet, which needs get on nodes/metrics; prometheus; "off"; or auto, which is prometheus if it has a URL.
  source: auto
  # For kubelets with self-signed certificates. The service account's token then goes to whoever answers.
  kubeletInsecureTls: false
# The Prometheus that scrapes this cluster's kubelets, for history and counts.
prometheusUrl: ""

metrics:
  # Names each failing or at-risk workload in the metrics. Port 9090 needs no sign-in, so every pod can read the names.
  workloads: false
  # An alert for each failing workload, with a link to its page. It needs the Prometheus Operator, metrics.workloads
  # and url.
  prometheusRule:
    enabled: false
    # How long a workload must fail before the alert fires.
    for: 5m
    severity: warning
    # The labels that the ruleSelector of your Prometheus needs.
    labels: {}

cluster:
  # Shown on every page, and used as the context in kubectl commands. Default: in-cluster.
  name: ""
  # The API server. Default: the one that Kubernetes tells the pod of.
  server: ""
otherClusters:
  # A Secret with the key kubeconfig. The image holds no credential plugins.
  secret: ""
  contexts: []

# text or json.
logFormat: json
# A first sync takes minutes at 150,000 pods. The pod is restarted if it takes longer than this.
startupSeconds: 1200

# docs/performance.md gives the memory that a replica takes.
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress:
  enabled: false
  className: ""
  annotations: {}
  # Holds the certificate for the host of url.
  tlsSecret: ""

# Where the platform chooses the user, as OpenShift does, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
podAnnotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "9090"
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
hostAliases: []
priorityClassName: ""

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
