# Workloads with a known cause, for a real kubelet. The comment above each is the truth; answers.tsv lists it.
apiVersion: v1
kind: Namespace
metadata: {name: more-scenarios}
---
# Only pods with a deadline count against this quota, so it blocks the Job below and nothing else.
apiVersion: v1
kind: ResourceQuota
metadata: {name: no-batch, namespace: more-scenarios}
spec:
  hard: {pods: '0'}
  scopes: [Terminating]
---
# The quota refuses its pod. A Job has no condition for that, only events.
apiVersion: batch/v1
kind: Job
metadata: {name: over-quota, namespace: more-scenarios}
spec:
  template:
    spec:
      activeDeadlineSeconds: 600
      restartPolicy: Never
      containers:
      - name: export
        image: busybox:1
        command: [sleep, '5']
---
# Takes 25 s to listen, well within its startup probe's budget. Any diagnosis here is a false alarm.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: patient-start, namespace: more-scenarios}
spec:
  serviceName: patient-start
  selector:
    matchLabels: {app: patient-start}
  template:
    metadata:
      labels: {app: patient-start}
    spec:
      terminationGracePeriodSeconds: 2
      containers:
      - name: db
        image: busybox:1
        command: [sh, -c, 'trap exit TERM; sleep 25 & wait $!; httpd -f -p 5432 -h /tmp & wait']
        startupProbe:
          tcpSocket: {port: 5432}
          periodSeconds: 3
          failureThreshold: 40
        livenessProbe:
          tcpSocket: {port: 5432}
          periodSeconds: 3
          timeoutSeconds: 3
---
# Takes 15 s to listen, and its startup probe gives up after 6 to 9 s. Cure: a larger budget.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: short-budget, namespace: more-scenarios}
spec:
  selector:
    matchLabels: {app: short-budget}
  template:
    metadata:
      labels: {app: short-budget}
    spec:
      terminationGracePeriodSeconds: 2
      containers:
      - name: collector
        image: busybox:1
        command: [sh, -c, 'trap exit TERM; sleep 15 & wait $!; httpd -f -p 4317 -h /tmp & wait']
        ports:
        - {name: otlp, containerPort: 4317}
        startupProbe:
          tcpSocket: {port: otlp}
          periodSeconds: 3
---
# Liveness asks 9091 while readiness passes on 9090, so this is no slow start. Cure: probe 9090.
apiVersion: apps/v1
kind: Deployment
metadata: {name: liveness-wrong-port, namespace: more-scenarios}
spec:
  selector:
    matchLabels: {app: liveness-wrong-port}
  template:
    metadata:
      labels: {app: liveness-wrong-port}
    spec:
      terminationGracePeriodSeconds: 2
      containers:
      - name: web
        image: busybox:1
        command: [sh, -c, 'trap exit TERM; httpd -f -p 9090 -h /tmp & wait']
        ports:
        - {name: web, containerPort: 9090}
        livenessProbe:
          tcpSocket: {port: 9091}
          periodSeconds: 3
          failureThreshold: 4
        readinessProbe:
          tcpSocket: {port: web}
          periodSeconds: 2
---
# Nothing listens on the port of its gRPC probe.
apiVersion: apps/v1
kind: Deployment
metadata: {name: grpc-silent, namespace: more-scenarios}
spec:
  selector:
    matchLabels: {app: grpc-silent}
  template:
    metadata:
      labels: {app: grpc-silent}
    spec:
      terminationGracePeriodSeconds: 2
      containers:
      - name: rpc
        image: busybox:1
        command: [sh, -c, 'trap exit TERM; sleep 86400 & wait']
        ports:
        - {name: grpc, containerPort: 50051}
        readinessProbe:
          grpc: {port: 50051}
          periodSeconds: 3
---
# The command prints a network error and exits 1. The kubelet itself was refused nothing.
apiVersion: v1
kind: Pod
metadata: {name: says-refused, namespace: more-scenarios}
spec:
  terminationGracePeriodSeconds: 2
  containers:
  - name: worker
    image: busybox:1
    command: [sh, -c, 'trap exit TERM; sleep 86400 & wait']
    readinessProbe:
      exec:
        command: [sh, -c, 'echo "dial tcp 10.0.0.9:5672: connect: connection refused"; exit 1']
      periodSeconds: 3
      timeoutSeconds: 3
---
# The node does not have the image, and may not pull it.
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: no-image, namespace: more-scenarios}
spec:
  selector:
    matchLabels: {app: no-image}
  template:
    metadata:
      labels: {app: no-image}
    spec:
      containers:
      - name: api
        image: localhost/absent:1
        imagePullPolicy: Never
        readinessProbe:
          tcpSocket: {port: 3000}
          periodSeconds: 3
---
# No node has the label that it asks for.
apiVersion: v1
kind: ReplicationController
metadata: {name: no-node, namespace: more-scenarios}
spec:
  selector: {app: no-node}
  template:
    metadata:
      labels: {app: no-node}
    spec:
      nodeSelector: {example.com/pool: absent}
      containers:
      - name: trainer
        image: busybox:1
---
# An init container exits 7, so the container with the probe never starts.
apiVersion: apps/v1
kind: Deployment
metadata: {name: init-crashes, namespace: more-scenarios}
spec:
  selector:
    matchLabels: {app: init-crashes}
  template:
    metadata:
      labels: {app: init-crashes}
    spec:
      initContainers:
      - name: migrate
        image: busybox:1
        command: [sh, -c, exit 7]
      containers:
      - name: site
        image: busybox:1
        readinessProbe:
          tcpSocket: {port: 3000}
          periodSeconds: 3
---
# Liveness gets 404 and kills it; each time, preStop calls a program that the image lacks.
apiVersion: apps/v1
kind: Deployment
metadata: {name: prestop-fails, namespace: more-scenarios}
spec:
  selector:
    matchLabels: {app: prestop-fails}
  template:
    metadata:
      labels: {app: prestop-fails}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: gateway
        image: busybox:1
        command: [sh, -c, 'trap exit TERM; httpd -f -p 8443 -h /tmp & wait']
        livenessProbe:
          httpGet: {path: /alive, port: 8443}
          periodSeconds: 3
        lifecycle:
          preStop:
            exec:
              command: [/opt/absent/sleep, '2']
