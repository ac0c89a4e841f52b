# Faults whose answer depends on the pod's past, on several pods, or on a stop. answers.tsv says what must be answered.
---
# Truth: It crashed twice, which is over. Now its readiness path is gone.
apiVersion: apps/v1
kind: Deployment
metadata: {name: crashed-before}
spec:
  selector:
    matchLabels: {app: crashed-before}
  template:
    metadata:
      labels: {app: crashed-before}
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
          echo x >>/state/starts; life=$(wc -l </state/starts)
          echo ok >/tmp/readyz; httpd -p 8080 -h /tmp
          case $life in 1) sleep 10; exit 3 ;; 2) sleep 100; exit 3 ;; esac
          sleep 12 & wait $!; rm /tmp/readyz; sleep 9999 & wait
        ports: [{name: http, containerPort: 8080}]
        volumeMounts:
        - {name: state, mountPath: /state}
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          periodSeconds: 3
          timeoutSeconds: 2
---
# Truth: Liveness killed it twice, which is over. Now its readiness path is gone.
apiVersion: apps/v1
kind: Deployment
metadata: {name: killed-before}
spec:
  selector:
    matchLabels: {app: killed-before}
  template:
    metadata:
      labels: {app: killed-before}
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
          echo x >>/state/starts; life=$(wc -l </state/starts)
          echo ok >/tmp/readyz; echo ok >/tmp/healthz; httpd -p 8080 -h /tmp
          case $life in 1) sleep 10; killall httpd; sleep 9999 & wait ;; 2) sleep 90; killall httpd; sleep 9999 & wait ;; esac
          sleep 12 & wait $!; rm /tmp/readyz; sleep 9999 & wait
        ports: [{name: http, containerPort: 8080}]
        volumeMounts:
        - {name: state, mountPath: /state}
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          periodSeconds: 3
          timeoutSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 3
          timeoutSeconds: 2
---
# Truth: It ran out of memory twice, which is over. Now its readiness path is gone.
apiVersion: apps/v1
kind: Deployment
metadata: {name: oom-before}
spec:
  selector:
    matchLabels: {app: oom-before}
  template:
    metadata:
      labels: {app: oom-before}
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
          echo x >>/state/starts; life=$(wc -l </state/starts)
          echo ok >/tmp/readyz; httpd -p 8080 -h /tmp
          case $life in 1) sleep 10; exec tail /dev/zero ;; 2) sleep 100; exec tail /dev/zero ;; esac
          sleep 12 & wait $!; rm /tmp/readyz; sleep 9999 & wait
        ports: [{name: http, containerPort: 8080}]
        volumeMounts:
        - {name: state, mountPath: /state}
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          periodSeconds: 3
          timeoutSeconds: 2
        resources:
          limits: {memory: 24Mi}
---
# Truth: The admin port answers at once, and the probe's declared port after 40 s. It is a slow start, and the port is
# right.
apiVersion: apps/v1
kind: Deployment
metadata: {name: admin-opens-first}
spec:
  selector:
    matchLabels: {app: admin-opens-first}
  template:
    metadata:
      labels: {app: admin-opens-first}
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
          echo ok >/tmp/healthz; httpd -p 9100 -h /tmp
          sleep 40 & wait $!
          httpd -f -p 8080 -h /tmp & wait
        ports: [{name: http, containerPort: 8080}, {name: admin, containerPort: 9100}]
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 5
---
# Truth: Liveness killed the first life in the middle of a migration, which left its lock behind. Each later life
# exits with 1 on that lock.
apiVersion: apps/v1
kind: Deployment
metadata: {name: killed-then-exits}
spec:
  selector:
    matchLabels: {app: killed-then-exits}
  template:
    metadata:
      labels: {app: killed-then-exits}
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
          trap 'exit 143' TERM
          if [ -f /state/lock ]; then sleep 9 & wait $!; echo the migration lock is held; exit 1; fi
          touch /state/lock; sleep 100 & wait $!; rm /state/lock
          httpd -f -p 8080 -h /tmp & wait
        ports: [{name: http, containerPort: 8080}]
        volumeMounts:
        - {name: state, mountPath: /state}
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          initialDelaySeconds: 20
        readinessProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 3
          timeoutSeconds: 2
          initialDelaySeconds: 10
---
# Truth: Liveness passes for 40 s. Then the database goes away, and each check gets 503. No other probe makes this
# check.
apiVersion: apps/v1
kind: Deployment
metadata: {name: database-gone}
spec:
  selector:
    matchLabels: {app: database-gone}
  template:
    metadata:
      labels: {app: database-gone}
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
          [ -f /state/t0 ] || date +%s >/state/t0
          mkdir -p /tmp/cgi-bin
          cat >/tmp/cgi-bin/health <<'E'
          #!/bin/sh
          [ $(( $(date +%s) - $(cat /state/t0) )) -gt 40 ] && { printf 'HTTP/1.0 503 Service Unavailable\r\n\r\n'; exit; }
          printf 'HTTP/1.0 200 OK\r\n\r\n'
          E
          chmod +x /tmp/cgi-bin/health
          httpd -f -p 8080 -h /tmp & wait
        ports: [{name: http, containerPort: 8080}]
        volumeMounts:
        - {name: state, mountPath: /state}
        livenessProbe:
          httpGet: {path: /cgi-bin/health, port: http}
          periodSeconds: 3
          timeoutSeconds: 2
---
# Truth: Liveness passes for 40 s. Then the database goes away, and the check gets 503. Each later life waits for the
# database before it listens.
apiVersion: apps/v1
kind: Deployment
metadata: {name: database-blocks-start}
spec:
  selector:
    matchLabels: {app: database-blocks-start}
  template:
    metadata:
      labels: {app: database-blocks-start}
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
          [ -f /state/t0 ] || date +%s >/state/t0
          mkdir -p /tmp/cgi-bin
          cat >/tmp/cgi-bin/health <<'E'
          #!/bin/sh
          [ $(( $(date +%s) - $(cat /state/t0) )) -gt 40 ] && { printf 'HTTP/1.0 503 Service Unavailable\r\n\r\n'; exit; }
          printf 'HTTP/1.0 200 OK\r\n\r\n'
          E
          chmod +x /tmp/cgi-bin/health
          [ $(( $(date +%s) - $(cat /state/t0) )) -gt 40 ] && { sleep 9999 & wait; }
          httpd -f -p 8080 -h /tmp & wait
        ports: [{name: http, containerPort: 8080}]
        volumeMounts:
        - {name: state, mountPath: /state}
        livenessProbe:
          httpGet: {path: /cgi-bin/health, port: http}
          periodSeconds: 3
          timeoutSeconds: 2
        readinessProbe:
          httpGet: {path: /cgi-bin/health, port: http}
          periodSeconds: 3
          timeoutSeconds: 2
---
# Truth: One pod answers 404, and the other 503.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: two-statuses}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: two-statuses}
  template:
    metadata:
      labels: {app: two-statuses}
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
          case $(hostname) in *-0) { printf 'HTTP/1.0 404 Not Found\r\n\r\n'; exit; } ;; *) { printf 'HTTP/1.0 503 Service Unavailable\r\n\r\n'; exit; } ;; esac
          printf 'HTTP/1.0 200 OK\r\n\r\n'
          E
          chmod +x /tmp/cgi-bin/health
          httpd -f -p 8080 -h /tmp & wait
        ports: [{name: http, containerPort: 8080}]
        readinessProbe:
          httpGet: {path: /cgi-bin/health, port: http}
          periodSeconds: 3
          timeoutSeconds: 2
---
# Truth: Readiness gets 503 for 15 s, passes for two minutes, and then gets 503 for good. That is no flapping.
apiVersion: apps/v1
kind: Deployment
metadata: {name: down-again}
spec:
  selector:
    matchLabels: {app: down-again}
  template:
    metadata:
      labels: {app: down-again}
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
          [ -f /tmp/down ] && { printf 'HTTP/1.0 503 Service Unavailable\r\n\r\n'; exit; }
          printf 'HTTP/1.0 200 OK\r\n\r\n'
          E
          chmod +x /tmp/cgi-bin/health
          (sleep 25; touch /tmp/down; sleep 15; rm /tmp/down; sleep 120; touch /tmp/down) &
          httpd -f -p 8080 -h /tmp & wait
        ports: [{name: http, containerPort: 8080}]
        readinessProbe:
          httpGet: {path: /cgi-bin/health, port: http}
          periodSeconds: 3
          timeoutSeconds: 2
---
# Truth: After 30 s the health path answers 500, with a body that is cut short. The kubelet discards such a result, so
# the pod stays ready and is never restarted.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cut-body}
spec:
  selector:
    matchLabels: {app: cut-body}
  template:
    metadata:
      labels: {app: cut-body}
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
          cat >/tmp/answer <<'E'
          while read -r line && [ ${#line} -gt 1 ]; do :; done
          [ -f /tmp/broken ] && set -- '500 Internal Server Error' 290 || set -- '200 OK' 5
          printf 'HTTP/1.1 %s\r\nContent-Length: %s\r\nConnection: close\r\n\r\nstart' "$1" "$2"
          E
          (sleep 30; touch /tmp/broken) &
          nc -ll -p 8080 -e sh /tmp/answer & wait
        ports: [{name: http, containerPort: 8080}]
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          initialDelaySeconds: 10
        readinessProbe:
          httpGet: {path: /healthz, port: http}
---
# Truth: For 9 s in each 30 s, every answer takes 2 s. Readiness and liveness then time out, on different paths. Both
# need a longer timeout.
apiVersion: apps/v1
kind: Deployment
metadata: {name: both-time-out}
spec:
  selector:
    matchLabels: {app: both-time-out}
  template:
    metadata:
      labels: {app: both-time-out}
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
          [ $(( $(date +%s) % 30 )) -lt 9 ] && sleep 2
          printf 'HTTP/1.0 200 OK\r\n\r\n'
          E
          chmod +x /tmp/cgi-bin/health
          cp /tmp/cgi-bin/health /tmp/cgi-bin/ready
          httpd -f -p 8080 -h /tmp & wait
        ports: [{name: http, containerPort: 8080}]
        livenessProbe:
          httpGet: {path: /cgi-bin/health, port: http}
          periodSeconds: 7
        readinessProbe:
          httpGet: {path: /cgi-bin/ready, port: http}
          periodSeconds: 7
---
# Truth: The program ignores the stop signal, so each deploy kills it. A new image does not mend that.
apiVersion: apps/v1
kind: Deployment
metadata: {name: ignores-signal}
spec:
  selector:
    matchLabels: {app: ignores-signal}
  template:
    metadata:
      labels: {app: ignores-signal}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command: [httpd, -f, -p, '8080']
        ports: [{name: http, containerPort: 8080}]
        readinessProbe:
          tcpSocket: {port: http}
          periodSeconds: 3
---
# Truth: The shell replaces itself with its last command, which ignores the stop signal. The shell is not at fault.
apiVersion: apps/v1
kind: Deployment
metadata: {name: last-command}
spec:
  selector:
    matchLabels: {app: last-command}
  template:
    metadata:
      labels: {app: last-command}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command: [sh, -c, 'touch /tmp/migrated && /bin/httpd -f -p 8080']
        ports: [{name: http, containerPort: 8080}]
        readinessProbe:
          tcpSocket: {port: http}
          periodSeconds: 3
---
# Truth: A shell stays the first process, and never passes the stop signal on.
apiVersion: apps/v1
kind: Deployment
metadata: {name: deaf-shell}
spec:
  selector:
    matchLabels: {app: deaf-shell}
  template:
    metadata:
      labels: {app: deaf-shell}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          httpd -f -p 8080 -h /tmp
          echo done
        ports: [{name: http, containerPort: 8080}]
        readinessProbe:
          tcpSocket: {port: http}
          periodSeconds: 3
---
# Truth: The preStop hook waits for a quorum that never comes, and the grace period is a week.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: prestop-waits}
spec:
  selector:
    matchLabels: {app: prestop-waits}
  template:
    metadata:
      labels: {app: prestop-waits}
    spec:
      terminationGracePeriodSeconds: 604800
      containers:
      - name: app
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          httpd -f -p 8080 -h /tmp & wait
        ports: [{name: http, containerPort: 8080}]
        readinessProbe:
          tcpSocket: {port: http}
          periodSeconds: 3
        lifecycle:
          preStop:
            exec:
              command: [sh, -c, 'until [ -f /tmp/quorum ]; do sleep 5; done']
---
# Truth: The work ends after 3 s, but an ordinary container beside it runs for ever.
apiVersion: batch/v1
kind: Job
metadata: {name: held-job}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 2
      containers:
      - {name: work, image: "busybox:1", command: [sleep, "3"]}
      - {name: proxy, image: "busybox:1", command: [sleep, "9999"]}
