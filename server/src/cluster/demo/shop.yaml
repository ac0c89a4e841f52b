# `behaviour` is not Kubernetes: it says how each container's program acts (see program.rs).
# Nor is `earlier`, which gives the revisions before this one (see archive.rs).
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
  annotations: {meta.helm.sh/release-name: shop}
behaviour:
  app: {start: 20, paths: [/healthz, /readyz], log: [Starting cart 2.4.0, Loading the price cache…]}
earlier:
- hoursAgo: 340
  patch:
  - {op: add, path: /spec/template/spec/containers/0/image, value: "shop.example/cart:2.3.0"}
  - {op: add, path: /spec/template/spec/containers/0/livenessProbe/initialDelaySeconds, value: 30}
- hoursAgo: 75
  patch:
  - {op: add, path: /spec/template/spec/containers/0/image, value: "shop.example/cart:2.3.1"}
  - {op: add, path: /spec/template/spec/containers/0/livenessProbe/initialDelaySeconds, value: 30}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: cart}}
    spec:
      containers:
      - name: app
        image: shop.example/cart:2.4.0
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
        readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 3}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
behaviour:
  app: {start: 2, paths: [/healthz, /readyz], log: [Starting checkout 1.9.3, "Listening on :8080"]}
earlier:
- hoursAgo: 26
  patch:
  - {op: add, path: /spec/template/spec/containers/0/readinessProbe/httpGet/port, value: http}
  - {op: remove, path: /spec/template/spec/containers/0/lifecycle}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: checkout}}
    spec:
      containers:
      - name: app
        image: shop.example/checkout:1.9.3
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /healthz, port: http}, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /readyz, port: 8000}, periodSeconds: 2}
        lifecycle:
          preStop: {sleep: {seconds: 5}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recommendations, namespace: shop}
behaviour:
  app: {start: 30, crashAfter: 4, log: [Starting recommendations 0.7.1, "fatal: MODEL_BUCKET is not set"]}
spec:
  replicas: 1
  template:
    metadata: {labels: {app: recommendations}}
    spec:
      containers:
      - name: app
        image: shop.example/recommendations:0.7.1
        ports: [{name: grpc, containerPort: 9000}]
        readinessProbe: {grpc: {port: 9000}, initialDelaySeconds: 10}
---
# Its events show only a 404. An investigation finds the paths.
apiVersion: apps/v1
kind: Deployment
metadata: {name: reviews, namespace: shop}
behaviour:
  app:
    start: 2
    paths: [/actuator/health/liveness, /actuator/health/readiness]
    log: [Starting reviews 4.0.0, "Exposing 1 endpoint beneath base path '/actuator'", Started on port 8080]
spec:
  replicas: 1
  template:
    metadata: {labels: {app: reviews}}
    spec:
      containers:
      - name: app
        image: shop.example/reviews:4.0.0
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /health, port: http}, failureThreshold: 12}
        readinessProbe: {httpGet: {path: /health, port: http}, periodSeconds: 3}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: search, namespace: shop}
behaviour:
  index: {start: 8, hiccupEvery: 4, paths: [/ready, /health], log: [Opening 12 shards, "Listening on :9200"]}
earlier:
- hoursAgo: 120
  patch:
  - {op: add, path: /spec/template/spec/containers/0/livenessProbe/timeoutSeconds, value: 3}
  - {op: add, path: /spec/template/spec/terminationGracePeriodSeconds, value: 60}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: search}}
    spec:
      terminationGracePeriodSeconds: 500
      containers:
      - name: index
        image: shop.example/search:8.2.0
        ports: [{name: http, containerPort: 9200}]
        startupProbe: {tcpSocket: {port: 9200}, periodSeconds: 2, failureThreshold: 60}
        livenessProbe: {httpGet: {path: /health, port: http}, periodSeconds: 5}
        readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 3, timeoutSeconds: 3}
        lifecycle:
          preStop: {exec: {command: [/bin/sh, -c, flush-index --wait]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront, namespace: shop}
behaviour:
  web: {start: 3, paths: [/healthz, /readyz], log: [Starting storefront 5.1.0, "Listening on :3000"]}
  proxy: {start: 1, paths: [/ready], log: [Routes loaded]}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: storefront}}
    spec:
      initContainers:
      - name: proxy
        image: shop.example/proxy:1.31.0
        restartPolicy: Always
        ports: [{name: admin, containerPort: 9901}]
        startupProbe: {httpGet: {path: /ready, port: admin}, periodSeconds: 1, failureThreshold: 30}
      containers:
      - name: web
        image: shop.example/storefront:5.1.0
        ports: [{name: http, containerPort: 3000}]
        startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 30}
        livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 3, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 3, timeoutSeconds: 2}
        lifecycle:
          preStop: {sleep: {seconds: 5}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: payments, namespace: shop}
behaviour:
  app: {start: 4, paths: [/health/live, /health/ready], log: [Starting payments 3.0.2]}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: payments}}
    spec:
      terminationGracePeriodSeconds: 60
      containers:
      - name: app
        image: shop.example/payments:3.0.2
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /health/live, port: http}, timeoutSeconds: 3, failureThreshold: 6}
        readinessProbe:
          httpGet:
            path: /health/ready
            port: http
            httpHeaders: [{name: Authorization, value: Bearer not-a-real-token}]
          periodSeconds: 3
        lifecycle:
          preStop: {sleep: {seconds: 10}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: orders-db, namespace: data}
behaviour:
  postgres: {start: 5, commands: [pg_isready], log: [database system is ready to accept connections]}
spec:
  replicas: 1
  template:
    metadata: {labels: {app: orders-db}}
    spec:
      terminationGracePeriodSeconds: 120
      containers:
      - name: postgres
        image: shop.example/postgres:17.2
        ports: [{name: sql, containerPort: 5432}]
        readinessProbe: {exec: {command: [pg_isready, -U, orders]}, periodSeconds: 3, timeoutSeconds: 3}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: log-shipper, namespace: platform}
behaviour:
  shipper: {start: 1, paths: [/health], log: [Tailing 41 files]}
spec:
  template:
    metadata: {labels: {app: log-shipper}}
    spec:
      containers:
      - name: shipper
        image: shop.example/log-shipper:0.43.0
        ports: [{name: api, containerPort: 8686}]
        livenessProbe: {httpGet: {path: /health, port: api}, timeoutSeconds: 3}
status: {desiredNumberScheduled: 3}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly-report, namespace: data}
spec:
  schedule: 0 3 * * *
  jobTemplate:
    spec:
      template:
        spec:
          containers:
          - {name: report, image: "shop.example/report:1.2.0"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache-operator-controller-manager
  namespace: platform
  annotations:
    argocd.argoproj.io/tracking-id: "platform:apps/Deployment:platform/cache-operator-controller-manager"
behaviour:
  manager: {start: 6, listens: [8081], paths: [/healthz, /readyz], log: [starting manager, successfully acquired lease]}
spec:
  replicas: 1
  template:
    spec:
      terminationGracePeriodSeconds: 10
      containers:
      - name: manager
        image: shop.example/cache-operator:0.4.0
        args: [--leader-elect, "--health-probe-bind-address=:8081"]
        livenessProbe: {httpGet: {path: /healthz, port: 8081}, initialDelaySeconds: 15, periodSeconds: 20}
        readinessProbe: {httpGet: {path: /readyz, port: 8081}, initialDelaySeconds: 5, periodSeconds: 10}
