# These three lose their database for a while, which Activity shows as one incident.
# `deploys` gives the writes that a deployer makes while the demo runs (see controller.rs).
apiVersion: apps/v1
kind: Deployment
metadata: {name: billing, namespace: backoffice}
behaviour:
  app: {start: 2, stop: 1, paths: [/livez, /readyz], outage: {path: /readyz, during: {start: 130, end: 170}}}
deploys:
- at: 205
  manager: helm
  patch:
  - {op: add, path: /spec/template/spec/containers/0/livenessProbe/timeoutSeconds, value: 5}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: billing}}
    spec:
      containers:
      - name: app
        image: shop.example/billing:1.4.0
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /livez, port: http}, timeoutSeconds: 3, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 3, timeoutSeconds: 2}
        lifecycle:
          preStop: {sleep: {seconds: 5}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shipping, namespace: backoffice}
behaviour:
  app: {start: 2, stop: 1, paths: [/livez, /readyz], outage: {path: /readyz, during: {start: 130, end: 170}}}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: shipping}}
    spec:
      containers:
      - name: app
        image: shop.example/shipping:2.0.1
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /livez, port: http}, timeoutSeconds: 3, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 2}
        lifecycle:
          preStop: {sleep: {seconds: 5}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: loyalty, namespace: backoffice}
behaviour:
  app: {start: 2, stop: 1, paths: [/livez, /readyz], outage: {path: /readyz, during: {start: 130, end: 170}}}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: loyalty}}
    spec:
      containers:
      - name: app
        image: shop.example/loyalty:0.9.2
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /livez, port: http}, timeoutSeconds: 3, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 4, timeoutSeconds: 2}
        lifecycle:
          preStop: {sleep: {seconds: 5}}
---
# It needs longer to stop than it is given, which its rollouts show.
apiVersion: apps/v1
kind: Deployment
metadata: {name: mailer, namespace: backoffice}
behaviour:
  app: {start: 2, stop: 45, paths: [/livez, /readyz]}
deploys:
- at: 10
  manager: argocd-controller
  patch:
  - {op: add, path: /spec/template/spec/containers/0/image, value: "shop.example/mailer:3.2.0"}
- at: 70
  manager: kubectl-rollout
  patch:
  - {op: add, path: /spec/template/metadata/annotations, value: {kubectl.kubernetes.io/restartedAt: earlier}}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: mailer}}
    spec:
      containers:
      - name: app
        image: shop.example/mailer:3.1.0
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /livez, port: http}, timeoutSeconds: 3, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 3, timeoutSeconds: 2}
        lifecycle:
          preStop: {sleep: {seconds: 5}}
---
# A new service with no settings yet. A recommendation finds its paths.
apiVersion: apps/v1
kind: Deployment
metadata: {name: gift-cards, namespace: backoffice}
behaviour:
  app: {start: 3, paths: [/livez, /readyz]}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: gift-cards}}
    spec:
      containers:
      - name: app
        image: shop.example/gift-cards:0.1.0
        ports: [{name: http, containerPort: 8080}]
