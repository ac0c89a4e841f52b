# Faults of the kinds that people report, each with its truth. answers.tsv says what must be answered.
---
# Truth: The probe passes $(POD_IP), which comes from valueFrom. The kubelet expands only literal env values in a
# probe, so the command gets an empty string. The app is well.
# Right answer: Name the variable; run the command through sh -c with "$POD_IP". Visible in the manifest alone.
apiVersion: apps/v1
kind: Deployment
metadata: {name: exec-var}
spec:
  selector:
    matchLabels: {app: exec-var}
  template:
    metadata:
      labels: {app: exec-var}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          echo ok >/tmp/healthz; echo ok >/tmp/readyz
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        env:
        - name: POD_IP
          valueFrom:
            fieldRef: {fieldPath: status.podIP}
        readinessProbe:
          exec:
            command: [nc, $(POD_IP), '8080', -e, 'true']
          periodSeconds: 5
          timeoutSeconds: 3
        livenessProbe:
          exec:
            command: [nc, $(POD_IP), '8080', -e, 'true']
          periodSeconds: 5
          timeoutSeconds: 3
          failureThreshold: 6
---
# Truth: The health paths are served on the management port 8081. Both probes ask the main port 8080, which answers
# 404.
# Right answer: Keep the paths and probe 8081, the other declared port.
apiVersion: apps/v1
kind: Deployment
metadata: {name: admin-port}
spec:
  selector:
    matchLabels: {app: admin-port}
  template:
    metadata:
      labels: {app: admin-port}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          mkdir -p /adm/health; echo ok >/adm/health/live; echo ok >/adm/health/ready; echo hi >/tmp/index.html
          httpd -f -p 8081 -h /adm &
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        - {name: management, containerPort: 8081}
        livenessProbe:
          httpGet: {path: /health/live, port: 8080}
          periodSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /health/ready, port: 8080}
          periodSeconds: 5
---
# Truth: The app is up within a second and serves health on 8080. The probes ask the declared port 8081, which it
# never opens. The startup probe kills it for ever.
# Right answer: Say that 8081 never opens while 8080 answers; open it or probe 8080. More time cannot help.
apiVersion: apps/v1
kind: Deployment
metadata: {name: closed-port}
spec:
  selector:
    matchLabels: {app: closed-port}
  template:
    metadata:
      labels: {app: closed-port}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          echo ok >/tmp/healthz; echo ok >/tmp/readyz
          echo listening on 8080
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        - {name: management, containerPort: 8081}
        startupProbe:
          httpGet: {path: /healthz, port: management}
          periodSeconds: 5
          failureThreshold: 6
        livenessProbe:
          httpGet: {path: /healthz, port: management}
          periodSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: management}
          periodSeconds: 5
---
# Truth: Member 0 is not ready until it has met member 1. Under OrderedReady, member 1 is not created until member 0
# is ready.
# Right answer: Say that pod 1 waits for pod 0. Use podManagementPolicy: Parallel, or a readiness check that needs no
# peer.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ordered-peers}
spec:
  selector:
    matchLabels: {app: ordered-peers}
  replicas: 2
  template:
    metadata:
      labels: {app: ordered-peers}
    spec:
      terminationGracePeriodSeconds: 5
      volumes:
      - name: shared
        hostPath: {path: /run/ordered-peers, type: DirectoryOrCreate}
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          touch /shared/$HOSTNAME
          until [ $(ls /shared | wc -l) -ge 2 ]; do sleep 3; done
          touch /tmp/booted
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          exec:
            command: [sh, -c, 'test -f /tmp/booted || { echo "node has not finished booting"; exit 1; }']
          periodSeconds: 5
          timeoutSeconds: 3
        volumeMounts:
        - {name: shared, mountPath: /shared}
  serviceName: ordered-peers
---
# Truth: The app is well, but packets between the node and the pod are dropped, as by a network policy that does not
# exempt the kubelet. A blackhole route in the pod stands in for it.
# Right answer: Say that no connection was ever made and point at the network. A longer timeout or budget cannot help.
apiVersion: apps/v1
kind: Deployment
metadata: {name: dropped-packets}
spec:
  selector:
    matchLabels: {app: dropped-packets}
  template:
    metadata:
      labels: {app: dropped-packets}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          ip route add blackhole $NODE_IP/32
          echo ok >/tmp/healthz; echo ok >/tmp/readyz
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        env:
        - name: NODE_IP
          valueFrom:
            fieldRef: {fieldPath: status.hostIP}
        securityContext:
          capabilities:
            add: [NET_ADMIN]
        startupProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
          initialDelaySeconds: 3
          failureThreshold: 5
        livenessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: 8080}
          periodSeconds: 5
---
# Truth: The store needs 70 s to read its data, and its check command fails meanwhile. Liveness kills it after about
# 25 s, for ever.
# Right answer: A startup probe that covers the load.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: loading-data}
spec:
  selector:
    matchLabels: {app: loading-data}
  template:
    metadata:
      labels: {app: loading-data}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          sleep 70 & wait $!
          touch /tmp/loaded
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          exec:
            command: [sh, -c, 'test -f /tmp/loaded || { echo "BUSY still reading the data file"; exit 1; }']
          periodSeconds: 5
          timeoutSeconds: 3
          initialDelaySeconds: 5
          failureThreshold: 5
        readinessProbe:
          exec:
            command: [sh, -c, 'test -f /tmp/loaded || { echo "BUSY still reading the data file"; exit 1; }']
          periodSeconds: 5
          timeoutSeconds: 3
  serviceName: loading-data
---
# Truth: postStart calls the server, which needs 4 s to listen. The hook runs at once, fails, and the container is
# killed.
# Right answer: Say that postStart does not wait for the server; make the hook retry.
apiVersion: apps/v1
kind: Deployment
metadata: {name: poststart-race}
spec:
  selector:
    matchLabels: {app: poststart-race}
  template:
    metadata:
      labels: {app: poststart-race}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          echo ok >/tmp/healthz; echo ok >/tmp/readyz
          sleep 4 & wait $!
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /readyz, port: 8080}
          periodSeconds: 5
        lifecycle:
          postStart:
            exec:
              command: [sh, -c, 'wget -q -O- http://127.0.0.1:8080/healthz']
---
# Truth: The one worker is busy with a 40 s job every 90 s, and the health request queues behind it. Nothing hangs;
# liveness kills it in the middle of the job.
# Right answer: Say that it may be busy, and offer a liveness window longer than the longest job; or add threads.
apiVersion: apps/v1
kind: Deployment
metadata: {name: busy-worker}
spec:
  selector:
    matchLabels: {app: busy-worker}
  template:
    metadata:
      labels: {app: busy-worker}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          mkdir -p /tmp/cgi-bin
          cat >/tmp/cgi-bin/health <<'E'
          #!/bin/sh
          say() { printf 'HTTP/1.0 %s\r\n\r\n' "$1"; exit; }
          while [ -f /tmp/busy ]; do sleep 1; done
          say "200 OK"
          E
          chmod +x /tmp/cgi-bin/health
          (while :; do sleep 50; touch /tmp/busy; sleep 40; rm /tmp/busy; done) &
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /cgi-bin/health, port: 8080}
          periodSeconds: 5
          timeoutSeconds: 2
          failureThreshold: 4
        readinessProbe:
          httpGet: {path: /cgi-bin/health, port: 8080}
          periodSeconds: 5
          timeoutSeconds: 2
---
# Truth: All three probes ask one path, which needs a database. The database goes away 45 s after the pod is made, and
# stays away. Restarts cannot help.
# Right answer: Say that liveness may depend on another service; give it a path of its own.
apiVersion: apps/v1
kind: Deployment
metadata: {name: shared-dependency}
spec:
  selector:
    matchLabels: {app: shared-dependency}
  template:
    metadata:
      labels: {app: shared-dependency}
    spec:
      terminationGracePeriodSeconds: 5
      volumes:
      - name: state
        emptyDir: {}
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          [ -f /state/t0 ] || date +%s >/state/t0
          mkdir -p /tmp/cgi-bin
          cat >/tmp/cgi-bin/health <<'E'
          #!/bin/sh
          say() { printf 'HTTP/1.0 %s\r\n\r\n' "$1"; exit; }
          [ $(( $(date +%s) - $(cat /state/t0) )) -gt 45 ] && say "503 Service Unavailable"
          say "200 OK"
          E
          chmod +x /tmp/cgi-bin/health
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        startupProbe:
          httpGet: {path: /cgi-bin/health, port: 8080}
          periodSeconds: 5
          failureThreshold: 8
        livenessProbe:
          httpGet: {path: /cgi-bin/health, port: 8080}
          periodSeconds: 5
          failureThreshold: 5
        readinessProbe:
          httpGet: {path: /cgi-bin/health, port: 8080}
          periodSeconds: 5
        volumeMounts:
        - {name: state, mountPath: /state}
---
# Truth: The app redirects to https on its own plain port unless X-Forwarded-Proto says https. The kubelet follows.
# Right answer: Add the header X-Forwarded-Proto: https. Changing the scheme cannot help.
apiVersion: apps/v1
kind: Deployment
metadata: {name: https-redirect}
spec:
  selector:
    matchLabels: {app: https-redirect}
  template:
    metadata:
      labels: {app: https-redirect}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          mkdir -p /tmp/cgi-bin
          cat >/tmp/cgi-bin/health <<'E'
          #!/bin/sh
          say() { printf 'HTTP/1.0 %s\r\n\r\n' "$1"; exit; }
          [ "$HTTP_X_FORWARDED_PROTO" = https ] && say "200 OK"
          printf 'HTTP/1.0 302 Found\r\nLocation: https://%s/cgi-bin/health\r\n\r\n' "$HTTP_HOST"
          E
          chmod +x /tmp/cgi-bin/health
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /cgi-bin/health, port: 8080}
          periodSeconds: 5
          initialDelaySeconds: 20
          timeoutSeconds: 3
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /cgi-bin/health, port: 8080}
          periodSeconds: 5
          timeoutSeconds: 3
---
# Truth: The port serves HTTP/1.1, and both probes speak gRPC, so they never connect.
# Right answer: Say that the port is open but does not speak plaintext gRPC. More time cannot help.
apiVersion: apps/v1
kind: Deployment
metadata: {name: grpc-on-http}
spec:
  selector:
    matchLabels: {app: grpc-on-http}
  template:
    metadata:
      labels: {app: grpc-on-http}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          echo ok >/tmp/healthz; echo ok >/tmp/readyz
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: grpc, containerPort: 8080}
        livenessProbe:
          grpc: {port: 8080}
          periodSeconds: 5
          initialDelaySeconds: 10
          failureThreshold: 4
        readinessProbe:
          grpc: {port: 8080}
          periodSeconds: 5
---
# Truth: The probes wrap their command in timeout, with the same 3 s as timeoutSeconds, and PID 1 reaps nothing. Each
# run leaves a zombie.
# Right answer: A finding: leave a margin between the two timeouts, and run an init process.
apiVersion: apps/v1
kind: Deployment
metadata: {name: zombies}
spec:
  selector:
    matchLabels: {app: zombies}
  template:
    metadata:
      labels: {app: zombies}
    spec:
      terminationGracePeriodSeconds: 2
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          touch /tmp/up; exec sleep 100000
        livenessProbe:
          exec:
            command: [sh, -c, timeout -s 9 3 cat /tmp/up]
          periodSeconds: 5
          timeoutSeconds: 3
          failureThreshold: 5
        readinessProbe:
          exec:
            command: [sh, -c, timeout -s 9 3 cat /tmp/up]
          periodSeconds: 5
          timeoutSeconds: 3
---
# Truth: The start takes 130 s and the startup probe allows 200 s, but the rollout is marked failed at 60 s.
# Right answer: Raise progressDeadlineSeconds.
apiVersion: apps/v1
kind: Deployment
metadata: {name: deadline}
spec:
  selector:
    matchLabels: {app: deadline}
  progressDeadlineSeconds: 60
  template:
    metadata:
      labels: {app: deadline}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          sleep 130 & wait $!
          echo ok >/tmp/healthz; echo ok >/tmp/readyz
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        startupProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 5
          failureThreshold: 40
        readinessProbe:
          httpGet: {path: /readyz, port: 8080}
          periodSeconds: 5
---
# Truth: The server listens on 127.0.0.1, so liveness kills it for ever.
# Right answer: Say so. No probe setting can help.
apiVersion: apps/v1
kind: Deployment
metadata: {name: killed-on-loopback}
spec:
  selector:
    matchLabels: {app: killed-on-loopback}
  template:
    metadata:
      labels: {app: killed-on-loopback}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          echo ok >/tmp/healthz
          httpd -f -p 127.0.0.1:8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
          timeoutSeconds: 2
          failureThreshold: 8
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
          timeoutSeconds: 2
---
# Truth: Both probes ask /healthz. The server has /health.
# Right answer: Move both probes to /health in one edit.
apiVersion: apps/v1
kind: Deployment
metadata: {name: both-paths-wrong}
spec:
  selector:
    matchLabels: {app: both-paths-wrong}
  template:
    metadata:
      labels: {app: both-paths-wrong}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          echo ok >/tmp/health
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
          timeoutSeconds: 2
          failureThreshold: 8
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
          timeoutSeconds: 2
---
# Truth: Liveness kills the first run. Every later run passes its probe and exits with 1 by itself.
# Right answer: The process exits. The old kill is no part of it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: then-exits}
spec:
  selector:
    matchLabels: {app: then-exits}
  template:
    metadata:
      labels: {app: then-exits}
    spec:
      terminationGracePeriodSeconds: 5
      volumes:
      - {name: state, emptyDir: {}}
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          echo ok >/tmp/healthz; httpd -p 8080 -h /tmp
          [ -e /state/ran ] && { sleep 8; echo cannot read the configuration; exit 1; }
          touch /state/ran; sleep 10; rm /tmp/healthz
          sleep 100000 & wait
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
          timeoutSeconds: 2
        volumeMounts:
        - {name: state, mountPath: /state}
---
# Truth: Liveness kills the first run for a 404. In every later run the server stops listening after 20 s.
# Right answer: A refusal. The 404 belongs to an earlier run.
apiVersion: apps/v1
kind: Deployment
metadata: {name: new-reason}
spec:
  selector:
    matchLabels: {app: new-reason}
  template:
    metadata:
      labels: {app: new-reason}
    spec:
      terminationGracePeriodSeconds: 5
      volumes:
      - {name: state, emptyDir: {}}
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          echo ok >/tmp/healthz
          httpd -f -p 8080 -h /tmp & server=$!
          sleep 20 & wait $!
          if [ -e /state/ran ]; then kill $server; else touch /state/ran; rm /tmp/healthz; fi
          sleep 100000 & wait $!
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 3
          timeoutSeconds: 2
        volumeMounts:
        - {name: state, mountPath: /state}
---
# Truth: The start takes 85 s, which uses up the pod's allowance of events. It serves for 20 s, then answers 404 for
# good.
# Right answer: A 404, or that no event says how it fails. The refusals belong to the start.
apiVersion: apps/v1
kind: Deployment
metadata: {name: late-fault}
spec:
  selector:
    matchLabels: {app: late-fault}
  template:
    metadata:
      labels: {app: late-fault}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          sleep 85 & wait $!
          echo ok >/tmp/readyz; httpd -p 8080 -h /tmp
          sleep 20 & wait $!
          rm /tmp/readyz
          sleep 100000 & wait
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /readyz, port: 8080}
          periodSeconds: 3
          timeoutSeconds: 2
---
# Truth: Readiness drops for 13 s, comes back, and 85 s later drops for good.
# Right answer: The 404. A pod that stays down is not flapping.
apiVersion: apps/v1
kind: Deployment
metadata: {name: down-for-good}
spec:
  selector:
    matchLabels: {app: down-for-good}
  template:
    metadata:
      labels: {app: down-for-good}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          echo ok >/tmp/readyz; httpd -p 8080 -h /tmp
          (sleep 10; rm /tmp/readyz; sleep 13; echo ok >/tmp/readyz; sleep 85; rm /tmp/readyz) &
          sleep 100000 & wait $!
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /readyz, port: 8080}
          periodSeconds: 3
          timeoutSeconds: 2
---
# Truth: Liveness asks a wrong path. Each kill also runs a preStop hook whose program is missing.
# Right answer: The liveness probe first. The failed hook follows from it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: hook-follows-kill}
spec:
  selector:
    matchLabels: {app: hook-follows-kill}
  template:
    metadata:
      labels: {app: hook-follows-kill}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          echo ok >/tmp/healthz; echo ok >/tmp/readyz
          httpd -f -p 8080 -h /tmp & wait
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /helthz, port: 8080}
          periodSeconds: 3
          timeoutSeconds: 2
          failureThreshold: 8
        readinessProbe:
          httpGet: {path: /readyz, port: 8080}
          periodSeconds: 3
          timeoutSeconds: 2
        lifecycle:
          preStop:
            exec:
              command: [/usr/bin/sleep, '2']
---
# Truth: The memory limit is too low for the runtime to start anything. Elsewhere runc says "container init was
# OOM-killed" instead, often for the sandbox, in a FailedCreatePodSandBox event of a pod that stays ContainerCreating.
# Right answer: The memory limit, as soon as the runtime says so. The command is not at fault.
apiVersion: apps/v1
kind: Deployment
metadata: {name: tiny-limit}
spec:
  selector:
    matchLabels: {app: tiny-limit}
  template:
    metadata:
      labels: {app: tiny-limit}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command: [sh, -c, "trap exit TERM; sleep 99999 & wait"]
        resources:
          limits: {memory: 300Ki}
