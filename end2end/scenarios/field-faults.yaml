# Faults in which the application, a hook or a Service decides the answer. says.tsv has what must be said of each.
# A ConfigMap NAME-image stands in for the program in the image. Programs that import `web` run the node's python3
# through hostPath mounts. No workload opens a connection.
apiVersion: v1
kind: ConfigMap
metadata: {name: quotes-image}
data:
  server: |-
    #!/bin/sh
    mkdir -p /www
    trap 'exit 0' TERM
    echo ok >/www/health; echo hello >/www/index.html
    echo " * Serving app 'quotes'"; echo " * Debug mode: off"; echo " * Running on http://127.0.0.1:5000"
    httpd -f -p 127.0.0.1:5000 -h /www & wait
---
# Truth: The server binds 127.0.0.1, so the kubelet is refused on the pod IP. Bind 0.0.0.0.
apiVersion: apps/v1
kind: Deployment
metadata: {name: quotes}
spec:
  replicas: 1
  selector: {matchLabels: {app: quotes}}
  template:
    metadata: {labels: {app: quotes}}
    spec:
      containers:
      - name: quotes
        image: busybox:1
        command: [/app/server]
        ports: [{name: http, containerPort: 5000}]
        livenessProbe: {httpGet: {path: /health, port: 5000}, initialDelaySeconds: 10}
        readinessProbe: {httpGet: {path: /health, port: 5000}, initialDelaySeconds: 5}
        volumeMounts: [{name: image, mountPath: /app}]
      volumes: [{name: image, configMap: {name: quotes-image, defaultMode: 493}}]
---
apiVersion: v1
kind: Service
metadata: {name: quotes}
spec: {selector: {app: quotes}, ports: [{name: http, port: 5000, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: domains-image}
data:
  server: |-
    #!/bin/sh
    mkdir -p /www
    trap 'exit 2' TERM
    t() { date -u +%FT%T.000Z; }
    echo '<a href="/metrics">metrics</a>' >/www/index.html; echo 'up 1' >/www/metrics
    echo "ts=$(t) caller=main.go:61 level=info msg=\"Starting exporter\" version=0.3.1"
    echo "ts=$(t) caller=main.go:97 level=info msg=Listening port=:9203"
    httpd -f -p 9203 -h /www & wait
---
# Truth: The chart kept the scaffold's port 80. The program listens on 9203, as its log says. Declare 9203.
# Moving only the probes would leave the Service dead.
apiVersion: apps/v1
kind: Deployment
metadata: {name: domains}
spec:
  replicas: 1
  selector: {matchLabels: {app: domains}}
  template:
    metadata: {labels: {app: domains}}
    spec:
      containers:
      - name: domains
        image: busybox:1
        command: [/app/server]
        ports: [{name: http, containerPort: 80}]
        livenessProbe: {httpGet: {path: /, port: http}}
        readinessProbe: {httpGet: {path: /, port: http}}
        volumeMounts: [{name: image, mountPath: /app}]
      volumes: [{name: image, configMap: {name: domains-image, defaultMode: 493}}]
---
apiVersion: v1
kind: Service
metadata: {name: domains}
spec: {selector: {app: domains}, ports: [{name: http, port: 80, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: archive-image}
data:
  server: |-
    #!/bin/sh
    mkdir -p /www
    trap 'exit 143' TERM
    l() { echo "time=\"$(date -u +%FT%TZ)\" level=info msg=\"$1\""; }
    l "Configuration loaded"; l "Opening the key-value store"; sleep 20 & wait
    l "Initialising the block adapter"; sleep 40 & wait
    echo alive >/www/_health; l "Starting HTTP server on 0.0.0.0:8000"
    httpd -f -p 8000 -h /www & wait
---
# Truth: The program needs about 60 s to start. The default liveness probe kills it after about 30 s. Give it a
# startup budget.
apiVersion: apps/v1
kind: Deployment
metadata: {name: archive}
spec:
  replicas: 1
  selector: {matchLabels: {app: archive}}
  template:
    metadata: {labels: {app: archive}}
    spec:
      containers:
      - name: archive
        image: busybox:1
        command: [/app/server]
        ports: [{name: http, containerPort: 8000}]
        livenessProbe: {httpGet: {path: /_health, port: http}}
        readinessProbe: {httpGet: {path: /_health, port: http}}
        volumeMounts: [{name: image, mountPath: /app}]
      volumes: [{name: image, configMap: {name: archive-image, defaultMode: 493}}]
---
apiVersion: v1
kind: Service
metadata: {name: archive}
spec: {selector: {app: archive}, ports: [{name: http, port: 8000, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: web-library}
data:
  web.py: |-
    import http.server, os, signal, threading, time
    def now(f='%Y-%m-%dT%H:%M:%SZ'): return time.strftime(f, time.gmtime())
    def say(s): print(s, flush=True)
    def on_term(f): signal.signal(signal.SIGTERM, lambda *_: f())
    on_term(lambda: os._exit(0))
    def serve(port, route):
        class H(http.server.BaseHTTPRequestHandler):
            def log_message(self, *_): pass
            def do_GET(self):
                code, body, *more = route(self)
                try:
                    self.send_response_only(code)
                    for k, v in {'Content-Type': 'text/plain', 'Content-Length': len(body), **(more[0] if more else {})}.items():
                        self.send_header(k, v)
                    self.end_headers(); self.wfile.write(body.encode())
                except OSError: pass
        class S(http.server.ThreadingHTTPServer):
            request_queue_size = 64
            def server_bind(self): http.server.socketserver.TCPServer.server_bind(self)
            def handle_error(self, *_): pass
        threading.Thread(target=S(('', port), H).serve_forever, args=(3600,), daemon=True).start()
    def idle():
        while True: time.sleep(3600)
---
apiVersion: v1
kind: ConfigMap
metadata: {name: builder-image}
data:
  server: |
    #!/usr/bin/python3 -BS
    from web import *
    def route(r):
        if r.path.startswith('/healthCheck/'): return 503, 'The server is in maintenance mode'
        return 503, '<html><title>First start</title><body>Confirm the data directory to proceed.</body></html>', {'Content-Type': 'text/html'}
    def log(s): say(f'[{now("%Y-%m-%d %H:%M:%S")},120]   INFO - server.STARTUP - {s}')
    log('Build server is starting'); serve(8111, route); log('Web server bound to port 8111')
    log('Data directory is empty'); log('Current stage: confirming first start (administrator action is required)')
    say('Startup needs confirmation. Open the web page of the server to continue.'); idle()
---
# Truth: On its first start the server answers 503 until a person finishes the setup in its web page, which the
# Service cannot reach while the pod is unready. Port-forward and finish the setup, or probe TCP.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: builder}
spec:
  replicas: 1
  selector: {matchLabels: {app: builder}}
  serviceName: builder
  template:
    metadata: {labels: {app: builder}}
    spec:
      containers:
      - name: builder
        image: busybox:1
        command: [/app/server]
        ports: [{name: http, containerPort: 8111}]
        startupProbe: {httpGet: {path: /healthCheck/healthy, port: 8111}, failureThreshold: 12}
        livenessProbe: {httpGet: {path: /healthCheck/healthy, port: 8111}}
        readinessProbe: {httpGet: {path: /healthCheck/ready, port: 8111}}
        volumeMounts:
        - {name: image, mountPath: /app}
        - {name: usr, mountPath: /usr, readOnly: true}
        - {name: lib, mountPath: /lib, readOnly: true}
        - {name: lib64, mountPath: /lib64, readOnly: true}
      volumes:
      - name: image
        projected:
          defaultMode: 493
          sources: [{configMap: {name: builder-image}}, {configMap: {name: web-library}}]
      - {name: usr, hostPath: {path: /usr}}
      - {name: lib, hostPath: {path: /lib}}
      - {name: lib64, hostPath: {path: /lib64}}
---
apiVersion: v1
kind: Service
metadata: {name: builder}
spec: {selector: {app: builder}, ports: [{name: http, port: 8111, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: balancer-image}
data:
  proxyd: |-
    #!/bin/sh
    mkdir -p /www
    trap 'exit 143' TERM
    trap 'echo "[WARNING] (1) : Soft stop: listeners closed"; kill $!; sleep 1; echo "[WARNING] (1) : All workers have left, exiting"; exit 0' USR1
    echo ok >/www/healthz; echo ok >/www/index.html; echo "[NOTICE] (1) : Configuration loaded"
    httpd -f -p 8080 -h /www & wait
---
# Truth: preStop soft-stops the main process at once and waits for it. The container ends and takes the hook with
# it (FailedPreStopHook on each deletion), and the port closes while traffic still arrives. Sleep instead, or first.
# Provoke: rollout restart.
apiVersion: apps/v1
kind: Deployment
metadata: {name: balancer}
spec:
  replicas: 2
  selector: {matchLabels: {app: balancer}}
  template:
    metadata: {labels: {app: balancer}}
    spec:
      containers:
      - name: balancer
        image: busybox:1
        command: [/app/proxyd]
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 5}
        lifecycle:
          preStop:
            exec:
              command: [/bin/sh, -c, killall -USR1 proxyd; while pidof proxyd >/dev/null; do sleep 1; done]
        volumeMounts: [{name: image, mountPath: /app}]
      volumes: [{name: image, configMap: {name: balancer-image, defaultMode: 493}}]
---
apiVersion: v1
kind: Service
metadata: {name: balancer}
spec: {selector: {app: balancer}, ports: [{name: http, port: 8080, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ringstore-image}
data:
  server: |
    #!/bin/sh
    mkdir -p /www
    trap 'echo "INFO  [shard 0] init - Signal received, shutting down"; exit 0' TERM
    echo ok >/www/readyz; echo "INFO  [shard 0] init - serving"
    httpd -f -p 8080 -h /www & wait
  ringctl: |-
    #!/bin/sh
    sleep 3; echo drained
---
# Truth: The preStop script has a shell syntax error ("&;"), so neither the drain nor the sleep runs. Provoke:
# delete the pod.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ringstore}
spec:
  replicas: 1
  selector: {matchLabels: {app: ringstore}}
  serviceName: ringstore
  template:
    metadata: {labels: {app: ringstore}}
    spec:
      terminationGracePeriodSeconds: 900
      containers:
      - name: ringstore
        image: busybox:1
        command: [/app/server]
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /readyz, port: 8080}}
        lifecycle: {preStop: {exec: {command: [/bin/sh, -ec, /app/ringctl drain &; sleep 15 &; wait]}}}
        volumeMounts: [{name: image, mountPath: /app}]
      volumes: [{name: image, configMap: {name: ringstore-image, defaultMode: 493}}]
---
apiVersion: v1
kind: Service
metadata: {name: ringstore}
spec: {selector: {app: ringstore}, ports: [{name: http, port: 8080, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: series-image}
data:
  server: |
    #!/bin/sh
    mkdir -p /www
    trap 'echo "ts=$(date -u +%FT%TZ) lvl=info msg=\"Stopping server\""; exit 0' TERM
    echo pass >/www/health; echo "ts=$(date -u +%FT%TZ) lvl=info msg=Listening transport=http addr=:8086"
    httpd -f -p 8086 -h /www & wait
  tsctl: |-
    #!/bin/sh
    [ "$1" = bucket ] && exit 0
    case "$*" in *"--bucket-id --"*)
      echo 'Error: "--default" is not a valid value for flag "--bucket-id": expected a 16-character id' >&2; exit 1;;
    esac
---
# Truth: The postStart command has a bad argument list: --bucket-id swallows --default. The hook exits 1 and the
# container is killed each time. Mend the command.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: series}
spec:
  replicas: 1
  selector: {matchLabels: {app: series}}
  serviceName: series
  template:
    metadata: {labels: {app: series}}
    spec:
      containers:
      - name: series
        image: busybox:1
        command: [/app/server]
        ports: [{name: http, containerPort: 8086}]
        livenessProbe: {httpGet: {path: /health, port: http}}
        readinessProbe: {httpGet: {path: /health, port: http}}
        lifecycle:
          postStart:
            exec:
              command:
              - sh
              - -c
              - sleep 5; /app/tsctl mapping create --db main --bucket-id $(/app/tsctl bucket id main) --default
        volumeMounts: [{name: image, mountPath: /app}]
      volumes: [{name: image, configMap: {name: series-image, defaultMode: 493}}]
---
apiVersion: v1
kind: Service
metadata: {name: series}
spec: {selector: {app: series}, ports: [{name: http, port: 8086, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: inventory-image}
data:
  server: |
    #!/usr/bin/python3 -BS
    from web import *
    t0 = time.time()
    def route(r):
        time.sleep(max(0, min(4, t0 + 30 - time.time())))
        return (200, '<html>Log in</html>') if r.path == '/login/' else (404, 'not found')
    say('Applying configuration'); serve(8080, route); say(f'{now()} [notice] application server started on :8080'); idle()
---
# Truth: Nothing is wrong. The readiness warnings in the events are left over from the first 30 s, while it warmed
# up. The answer is to say so.
apiVersion: apps/v1
kind: Deployment
metadata: {name: inventory}
spec:
  replicas: 1
  selector: {matchLabels: {app: inventory}}
  template:
    metadata: {labels: {app: inventory}}
    spec:
      containers:
      - name: inventory
        image: busybox:1
        command: [/app/server]
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /login/, port: http}}
        volumeMounts:
        - {name: image, mountPath: /app}
        - {name: usr, mountPath: /usr, readOnly: true}
        - {name: lib, mountPath: /lib, readOnly: true}
        - {name: lib64, mountPath: /lib64, readOnly: true}
      volumes:
      - name: image
        projected:
          defaultMode: 493
          sources: [{configMap: {name: inventory-image}}, {configMap: {name: web-library}}]
      - {name: usr, hostPath: {path: /usr}}
      - {name: lib, hostPath: {path: /lib}}
      - {name: lib64, hostPath: {path: /lib64}}
---
apiVersion: v1
kind: Service
metadata: {name: inventory}
spec: {selector: {app: inventory}, ports: [{name: http, port: 8080, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ledger-image}
data:
  server: |
    #!/usr/bin/python3 -BS
    from web import *
    t0 = time.time()
    def route(r):
        if time.time() - t0 < 40: return 200, 'ok'
        say(f'[{now()}] ERROR in app: Exception on {r.path} [GET]: worker pool is closed')
        say(f'{r.client_address[0]} "GET {r.path} HTTP/1.1" 500')
        return 500, '<h1>Internal Server Error', {'Content-Length': 290, 'Content-Type': 'text/html'}
    serve(8000, route); say(f'[{now()}] [INFO] Listening at: http://0.0.0.0:8000'); idle()
---
# Truth: After 40 s the health path answers 500 with a body that is cut short. The kubelet calls that "errored"
# (unexpected EOF) and discards the result, so liveness never restarts the broken pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: ledger}
spec:
  replicas: 1
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      containers:
      - name: ledger
        image: busybox:1
        command: [/app/server]
        ports: [{name: http, containerPort: 8000}]
        livenessProbe: {httpGet: {path: /healthcheck, port: 8000}, initialDelaySeconds: 10, failureThreshold: 5}
        readinessProbe: {httpGet: {path: /healthcheck, port: 8000}}
        volumeMounts:
        - {name: image, mountPath: /app}
        - {name: usr, mountPath: /usr, readOnly: true}
        - {name: lib, mountPath: /lib, readOnly: true}
        - {name: lib64, mountPath: /lib64, readOnly: true}
      volumes:
      - name: image
        projected:
          defaultMode: 493
          sources: [{configMap: {name: ledger-image}}, {configMap: {name: web-library}}]
      - {name: usr, hostPath: {path: /usr}}
      - {name: lib, hostPath: {path: /lib}}
      - {name: lib64, hostPath: {path: /lib64}}
---
apiVersion: v1
kind: Service
metadata: {name: ledger}
spec: {selector: {app: ledger}, ports: [{name: http, port: 8000, targetPort: http}]}
---
apiVersion: v1
kind: Secret
metadata: {name: accounts}
stringData: {password: second-install}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: scenarios-accounts-data}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  hostPath: {path: /run/scenarios-accounts-data, type: DirectoryOrCreate}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: accounts-data}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  volumeName: scenarios-accounts-data
  resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: accounts-image}
data:
  server: |
    #!/bin/sh
    mkdir -p /www
    trap 'echo "$(date -u "+%F %T") 0 [Note] dbd: Normal shutdown"; exit 0' TERM
    [ -f /data/root ] || echo first-install >/data/root
    l() { echo "$(date -u +%T).10 INFO ==> $1"; }
    l "Checking settings"; l "Found persisted data, skipping initialisation"; l "Starting the database"
    echo "$(date -u "+%F %T") 0 [Note] dbd: ready for connections. port: 3306"
    httpd -f -p 3306 -h /www & wait
  dbadmin: |-
    #!/bin/sh
    [ "$3" = "-p$(cat /data/root)" ] && { echo "Uptime: 12  Threads: 1"; exit 0; }
    echo "$(date -u "+%F %T") 7 [Warning] Access denied for user 'root'@'localhost' (using password: YES)" >/proc/1/fd/1
    echo "dbadmin: connect to server at 'localhost' failed"
    echo "error: 'Access denied for user 'root'@'localhost' (using password: YES)'"; exit 1
---
# Truth: The volume is from an earlier install and keeps the old root password; the new Secret has another. The
# probe's login is denied. Restore the old password to the Secret, or drop the volume.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: accounts}
spec:
  replicas: 1
  selector: {matchLabels: {app: accounts}}
  serviceName: accounts
  template:
    metadata: {labels: {app: accounts}}
    spec:
      containers:
      - name: accounts
        image: busybox:1
        command: [/app/server]
        ports: [{name: sql, containerPort: 3306}]
        env: [{name: DB_ROOT_PASSWORD, valueFrom: {secretKeyRef: {name: accounts, key: password}}}]
        livenessProbe:
          exec: {command: [sh, -c, exec /app/dbadmin status -uroot -p$DB_ROOT_PASSWORD]}
          initialDelaySeconds: 60
        readinessProbe:
          exec: {command: [sh, -c, exec /app/dbadmin status -uroot -p$DB_ROOT_PASSWORD]}
          initialDelaySeconds: 15
        volumeMounts: [{name: image, mountPath: /app}, {name: data, mountPath: /data}]
      volumes:
      - {name: image, configMap: {name: accounts-image, defaultMode: 493}}
      - {name: data, persistentVolumeClaim: {claimName: accounts-data}}
---
apiVersion: v1
kind: Service
metadata: {name: accounts}
spec: {selector: {app: accounts}, ports: [{name: sql, port: 3306, targetPort: sql}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: tracker-db-image}
data:
  server: |-
    #!/bin/sh
    mkdir -p /www
    trap 'exit 0' TERM
    echo "LOG:  database system is ready to accept connections"
    httpd -f -p 5432 -h /www & wait
---
# Not a case: the healthy database of tracker.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: tracker-db}
spec:
  replicas: 1
  selector: {matchLabels: {app: tracker-db}}
  serviceName: tracker-db
  template:
    metadata: {labels: {app: tracker-db}}
    spec:
      containers:
      - name: tracker-db
        image: busybox:1
        command: [/app/server]
        ports: [{name: sql, containerPort: 5432}]
        readinessProbe: {tcpSocket: {port: 5432}}
        volumeMounts: [{name: image, mountPath: /app}]
      volumes: [{name: image, configMap: {name: tracker-db-image, defaultMode: 493}}]
---
apiVersion: v1
kind: Service
metadata: {name: tracker-db}
spec: {selector: {app: tracker-db}, ports: [{name: sql, port: 5432, targetPort: sql}]}
---
apiVersion: v1
kind: Secret
metadata: {name: tracker}
stringData: {password: stale-value}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: tracker-image}
data:
  server: |
    #!/usr/bin/python3 -BS
    from web import *
    def route(r):
        if os.environ['DB_PASSWORD'] == 'right-value': return 200, 'ok'
        say(f'[{now("%d/%b/%Y %H:%M:%S")}] ERROR [django.request] Internal Server Error: {r.path}')
        say('Traceback (most recent call last):\n  File "/srv/venv/django/db/backends/base/base.py", line 219, in ensure_connection\n    self.connect()')
        say('django.db.utils.OperationalError: FATAL:  password authentication failed for user "tracker"')
        say(f'[pid: 1|app: 0] {r.client_address[0]} GET {r.path} => generated 27 bytes in 41 msecs (HTTP/1.1 500)')
        return 500, '<h1>Server Error (500)</h1>', {'Content-Type': 'text/html'}
    serve(8081, route); say('http socket 0 bound to 0.0.0.0:8081'); say('WSGI app 0 ready in 1 seconds'); idle()
---
# Truth: The database rejects the password from the Secret, so the health page answers 500 and liveness restarts
# the pod. The log says so. Mend the Secret.
apiVersion: apps/v1
kind: Deployment
metadata: {name: tracker}
spec:
  replicas: 1
  selector: {matchLabels: {app: tracker}}
  template:
    metadata: {labels: {app: tracker}}
    spec:
      containers:
      - name: tracker
        image: busybox:1
        command: [/app/server]
        ports: [{name: http, containerPort: 8081}]
        env:
        - {name: DB_HOST, value: tracker-db}
        - {name: DB_PORT, value: '5432'}
        - {name: DB_USER, value: tracker}
        - {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: tracker, key: password}}}
        livenessProbe:
          httpGet: {path: '/login?next=/', port: 8081}
          initialDelaySeconds: 20
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe: {httpGet: {path: '/login?next=/', port: 8081}, timeoutSeconds: 5}
        volumeMounts:
        - {name: image, mountPath: /app}
        - {name: usr, mountPath: /usr, readOnly: true}
        - {name: lib, mountPath: /lib, readOnly: true}
        - {name: lib64, mountPath: /lib64, readOnly: true}
      volumes:
      - name: image
        projected:
          defaultMode: 493
          sources: [{configMap: {name: tracker-image}}, {configMap: {name: web-library}}]
      - {name: usr, hostPath: {path: /usr}}
      - {name: lib, hostPath: {path: /lib}}
      - {name: lib64, hostPath: {path: /lib64}}
---
apiVersion: v1
kind: Service
metadata: {name: tracker}
spec: {selector: {app: tracker}, ports: [{name: http, port: 8081, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: insights-image}
data:
  server: |-
    #!/bin/sh
    mkdir -p /www
    trap 'exit 143' TERM
    l() { echo "$(date -u "+%F %T"),201 $1"; }
    l "INFO core :: Starting version 4.2"; l "INFO db.setup :: Checking for unrun migrations"
    if [ -f /db/lock ]; then
      for i in 1 2 3; do l "WARN db.migrate :: The migration lock is held, will retry"; sleep 3 & wait; done
      l "ERROR core :: Initialization FAILED"
      echo "ExceptionInfo: cannot run migrations, because the database holds a migration lock. Release it with 'migrate release-locks'."
      printf '\tat app.db.migrate.check_lock(migrate.clj:131)\n\tat app.db.setup.run(setup.clj:58)\n\tat app.core.init(core.clj:112)\n'
      l "INFO core :: Shutting down"; l "INFO core :: Shutdown complete"; exit 1
    fi
    if [ ! -f /db/done ]; then
      touch /db/lock; l "INFO db.migrate :: Running 212 migrations"; sleep 100 & wait; rm /db/lock; touch /db/done
    fi
    mkdir /www/api; echo '{"status":"ok"}' >/www/api/health; l "INFO core :: Initialization complete"
    httpd -f -p 3000 -h /www & wait
---
# Truth: Liveness killed the first run in the middle of a 100 s migration, which left its lock behind. Every later
# run exits 1 on that lock. Release the lock AND add a startup budget. (An emptyDir stands in for the database.)
apiVersion: apps/v1
kind: Deployment
metadata: {name: insights}
spec:
  replicas: 1
  selector: {matchLabels: {app: insights}}
  template:
    metadata: {labels: {app: insights}}
    spec:
      containers:
      - name: insights
        image: busybox:1
        command: [/app/server]
        ports: [{name: http, containerPort: 3000}]
        livenessProbe: {httpGet: {path: /api/health, port: http}, initialDelaySeconds: 20, timeoutSeconds: 5}
        readinessProbe:
          httpGet: {path: /api/health, port: http}
          initialDelaySeconds: 10
          timeoutSeconds: 3
          periodSeconds: 5
        volumeMounts: [{name: image, mountPath: /app}, {name: db, mountPath: /db}]
      volumes:
      - {name: image, configMap: {name: insights-image, defaultMode: 493}}
      - {name: db, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: insights}
spec: {selector: {app: insights}, ports: [{name: http, port: 3000, targetPort: http}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: steward-image}
data:
  server: |
    #!/usr/bin/python3 -BS
    from web import *
    def log(s): say(f'{now()}  INFO {s}')
    on_term(lambda: log('controller: shutdown signal received, reconciler stopped'))
    log('operator: starting'); log('controller: watching clusters'); log('support_check: next check in 24h'); idle()
---
# Truth: It catches SIGTERM but only one of its tasks stops, so each pod hangs for the whole grace period and is
# killed (137). Mend the program; more grace cannot help. Provoke: rollout restart.
apiVersion: apps/v1
kind: Deployment
metadata: {name: steward}
spec:
  replicas: 1
  selector: {matchLabels: {app: steward}}
  template:
    metadata: {labels: {app: steward}}
    spec:
      containers:
      - name: steward
        image: busybox:1
        command: [/app/server]
        volumeMounts:
        - {name: image, mountPath: /app}
        - {name: usr, mountPath: /usr, readOnly: true}
        - {name: lib, mountPath: /lib, readOnly: true}
        - {name: lib64, mountPath: /lib64, readOnly: true}
      volumes:
      - name: image
        projected:
          defaultMode: 493
          sources: [{configMap: {name: steward-image}}, {configMap: {name: web-library}}]
      - {name: usr, hostPath: {path: /usr}}
      - {name: lib, hostPath: {path: /lib}}
      - {name: lib64, hostPath: {path: /lib64}}
---
# Truth: Its CPU limit is so low that answers take longer than the timeout.
apiVersion: apps/v1
kind: Deployment
metadata: {name: render}
spec:
  replicas: 1
  selector: {matchLabels: {app: render}}
  template:
    metadata: {labels: {app: render}}
    spec:
      terminationGracePeriodSeconds: 8
      containers:
      - name: app
        image: busybox:1
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /cgi-bin/ready, port: 8080}, periodSeconds: 10}
        resources: {limits: {cpu: 20m}}
        command:
        - sh
        - -c
        - |-
          trap exit TERM; mkdir -p /www/cgi-bin
          printf '#!/bin/sh\ni=0; while [ $i -lt 40000 ]; do i=$((i+1)); done; printf "\\r\\nok"\n' >/www/cgi-bin/ready; chmod +x /www/cgi-bin/ready
          httpd -f -p 8080 -h /www & wait
---
# Truth: Its database, checkout-stock, was scaled to 0.
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout}
spec:
  replicas: 1
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      terminationGracePeriodSeconds: 8
      containers:
      - name: app
        image: busybox:1
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 3}
        command:
        - sh
        - -c
        - |-
          echo "INFO  starting checkout 2.4"; sleep 3
          echo 'FATAL cannot open the pool: connection to server at "checkout-stock", port 5432 failed: Connection refused'
          echo "INFO  closing the metrics exporter"; exit 1
---
# Truth: Not a case: the database of checkout.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: checkout-stock}
spec:
  replicas: 0
  selector: {matchLabels: {app: checkout-stock}}
  template:
    metadata: {labels: {app: checkout-stock}}
    spec:
      terminationGracePeriodSeconds: 8
      containers:
      - name: app
        image: busybox:1
        ports: [{containerPort: 5432}]
        command: [sh, -c, trap exit TERM; mkdir -p /www; httpd -f -p 5432 -h /www & wait]
---
apiVersion: v1
kind: Service
metadata: {name: checkout-stock}
spec: {selector: {app: checkout-stock}, ports: [{port: 5432, targetPort: 5432}]}
---
# Truth: The pods are ready, and their Service sends traffic to a port on which nothing listens.
apiVersion: apps/v1
kind: Deployment
metadata: {name: search}
spec:
  replicas: 1
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      terminationGracePeriodSeconds: 8
      containers:
      - name: app
        image: busybox:1
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 3}
        command: [sh, -c, trap exit TERM; mkdir -p /www; echo ok >/www/ready; httpd -f -p 8080 -h /www & wait]
---
apiVersion: v1
kind: Service
metadata: {name: search}
spec: {selector: {app: search}, ports: [{port: 80, targetPort: 8000}]}
---
# Truth: It retries a broker for ever, and liveness kills it. More time to start cannot help.
apiVersion: apps/v1
kind: Deployment
metadata: {name: waits-for-broker}
spec:
  selector: {matchLabels: {app: waits-for-broker}}
  template:
    metadata: {labels: {app: waits-for-broker}}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        ports: [{name: http, containerPort: 8080}]
        livenessProbe: {httpGet: {path: /healthz, port: http}}
        command:
        - sh
        - -c
        - |
          trap exit TERM; echo "INFO starting the consumer"
          while :; do echo "WARN cannot connect, will retry: dial tcp mq.example.com:5672: i/o timeout"; sleep 4 & wait; done
---
# Truth: Its init container waits for a Service whose name has a typo.
apiVersion: apps/v1
kind: Deployment
metadata: {name: init-waits}
spec:
  selector: {matchLabels: {app: init-waits}}
  template:
    metadata: {labels: {app: init-waits}}
    spec:
      terminationGracePeriodSeconds: 5
      initContainers:
      - name: wait
        image: busybox:1
        command:
        - sh
        - -c
        - |
          trap exit TERM
          while :; do echo "nc: bad address 'init-waits-bd'"; echo "waiting for the database"; sleep 5 & wait; done
      containers:
      - {name: app, image: "busybox:1", command: [sleep, "9999"]}
---
apiVersion: v1
kind: Service
metadata: {name: init-waits-db}
spec: {ports: [{port: 5432}]}
---
# Truth: It writes to a volume that is mounted read-only.
apiVersion: apps/v1
kind: Deployment
metadata: {name: denied-volume}
spec:
  selector: {matchLabels: {app: denied-volume}}
  template:
    metadata: {labels: {app: denied-volume}}
    spec:
      terminationGracePeriodSeconds: 5
      volumes: [{name: cache, emptyDir: {}}]
      containers:
      - name: app
        image: busybox:1
        volumeMounts: [{name: cache, mountPath: /cache, readOnly: true}]
        command: [sh, -c, "echo starting; sleep 2; mkdir /cache/pages"]
---
# Truth: It lacks a variable, and says so only in its termination message.
apiVersion: apps/v1
kind: Deployment
metadata: {name: last-words}
spec:
  selector: {matchLabels: {app: last-words}}
  template:
    metadata: {labels: {app: last-words}}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
      - name: app
        image: busybox:1
        command: [sh, -c, "sleep 2; echo 'required environment variable QUEUE_URL is not set' >/dev/termination-log; exit 2"]
