# A chain of three: gallery needs resizer, which needs blob-store, which someone has scaled to 0.
apiVersion: apps/v1
kind: Deployment
metadata: {name: gallery, namespace: media}
behaviour:
  app:
    start: 2
    paths: [/livez, /readyz]
    outage: {path: /readyz, during: {start: 0, end: 1000000000}}
    log:
    - level=info msg="listening on :8080"
    - 'level=error msg="readiness check failed" err="dial tcp resizer:8080: connect: connection refused"'
    - 'level=error msg="readiness check failed" err="dial tcp resizer:8080: connect: connection refused"'
spec:
  replicas: 2
  template:
    metadata: {labels: {app: gallery}}
    spec:
      containers:
      - name: app
        image: shop.example/gallery:1.2.0
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /livez, port: http}, timeoutSeconds: 3, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 2}
        lifecycle:
          preStop: {sleep: {seconds: 5}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: resizer, namespace: media}
behaviour:
  app:
    start: 30
    crashAfter: 3
    log:
    - INFO  Starting resizer 0.8.3
    - "FATAL cannot open the bucket: connect to blob-store.media.svc:9000 failed: Connection refused"
    - INFO  Closing the metrics exporter
spec:
  replicas: 1
  template:
    metadata: {labels: {app: resizer}}
    spec:
      containers:
      - name: app
        image: shop.example/resizer:0.8.3
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /readyz, port: http}, initialDelaySeconds: 10, timeoutSeconds: 2}
        lifecycle:
          preStop: {sleep: {seconds: 5}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: blob-store, namespace: media}
spec:
  replicas: 0
  template:
    metadata: {labels: {app: blob-store}}
    spec:
      containers:
      - name: store
        image: shop.example/blob-store:5.0.1
        ports: [{name: api, containerPort: 9000}]
        readinessProbe: {tcpSocket: {port: api}, timeoutSeconds: 2}
        lifecycle:
          preStop: {sleep: {seconds: 5}}
---
# Its pods are ready, and its Service sends traffic to a port name that they do not have.
apiVersion: apps/v1
kind: Deployment
metadata: {name: captions, namespace: media}
behaviour:
  app: {start: 2, stop: 1, paths: [/livez, /readyz], log: ["Listening on :8080"]}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: captions}}
    spec:
      containers:
      - name: app
        image: shop.example/captions:2.1.0
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /livez, port: http}, timeoutSeconds: 3, failureThreshold: 6}
        readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 2}
        lifecycle:
          preStop: {sleep: {seconds: 5}}
