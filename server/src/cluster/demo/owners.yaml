# Each custom resource is followed by the Deployments that it would make. Their health settings come from it (see owner.rs).
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: thumbnails, namespace: shop}
spec:
  template:
    metadata: {name: thumbnails-v4}
    spec:
      timeoutSeconds: 300
      containers:
      - image: shop.example/thumbnails:4.0.1
        ports: [{containerPort: 8080}]
        livenessProbe: {httpGet: {path: /healthz}, periodSeconds: 5}
        readinessProbe: {httpGet: {path: /readyz}, successThreshold: 1}
  traffic:
  - {latestRevision: true, percent: 90}
  - {revisionName: thumbnails-v4, percent: 10}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: thumbnails-v4-deployment
  namespace: shop
  ownerReferences: [{apiVersion: serving.knative.dev/v1, kind: Revision, name: thumbnails-v4, controller: true}]
behaviour:
  user-container: {start: 1, paths: [/healthz, /readyz], log: [Starting thumbnails 4.0.1]}
spec:
  template:
    metadata:
      labels: {serving.knative.dev/service: thumbnails}
    spec:
      containers:
      - {name: user-container, image: "shop.example/thumbnails:4.0.1", ports: [{name: user-port, containerPort: 8080}]}
---
apiVersion: cloud.redhat.com/v1alpha1
kind: ClowdApp
metadata: {name: invoices, namespace: shop}
spec:
  envName: shop
  deployments:
  - name: api
    webServices: {public: {enabled: true}}
    podSpec:
      image: shop.example/invoices:7.2.0
      terminationGracePeriodSeconds: 60
      lifecycle:
        preStop:
          exec: {command: [/bin/sh, -c, 'echo "$(date -Iseconds) preStop ran" > /proc/1/fd/1']}
  - name: mailer
    podSpec:
      image: shop.example/invoices:7.2.0
      livenessProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 5}
  jobs:
  - name: month-end
    schedule: 0 2 1 * *
    podSpec: {image: "shop.example/invoices:7.2.0"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: invoices-api
  namespace: shop
  ownerReferences: [{apiVersion: cloud.redhat.com/v1alpha1, kind: ClowdApp, name: invoices, controller: true}]
behaviour:
  invoices-api: {start: 3, paths: [/healthz], log: [Starting the invoices API 7.2.0]}
spec:
  template:
    spec:
      containers:
      - {name: invoices-api, image: "shop.example/invoices:7.2.0", ports: [{name: web, containerPort: 8000}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: invoices-mailer
  namespace: shop
  ownerReferences: [{apiVersion: cloud.redhat.com/v1alpha1, kind: ClowdApp, name: invoices, controller: true}]
behaviour:
  invoices-mailer: {start: 25, paths: [/healthz], log: [Starting the invoice mailer 7.2.0, Compiling templates…]}
spec:
  template:
    spec:
      containers:
      - {name: invoices-mailer, image: "shop.example/invoices:7.2.0", ports: [{name: metrics, containerPort: 9000}]}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: queue-operator.v0.9.2, namespace: platform}
spec:
  install:
    strategy: deployment
    spec:
      deployments:
      - name: queue-operator-controller-manager
        spec:
          template:
            metadata:
              labels: {control-plane: controller-manager}
            spec:
              terminationGracePeriodSeconds: 10
              containers:
              - name: manager
                image: shop.example/queue-operator:0.9.2
                args: ["--health-probe-bind-address=:8081", --leader-elect]
                livenessProbe: {httpGet: {path: /healthz, port: 8081}, initialDelaySeconds: 15, periodSeconds: 20}
                readinessProbe: {httpGet: {path: /readyz, port: 8081}, initialDelaySeconds: 5, periodSeconds: 10}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: queue-operator-controller-manager
  namespace: platform
  ownerReferences:
  - {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: queue-operator.v0.9.2, controller: false}
behaviour:
  manager: {start: 4, paths: [/healthz, /readyz], log: [Starting manager, Acquired the leader lease]}
spec:
  template:
    spec:
      containers:
      - {name: manager, image: "shop.example/queue-operator:0.9.2", ports: [{containerPort: 8081}]}
