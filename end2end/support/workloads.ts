// Small busybox workloads. Each container serves /healthz, /readyz and /startz on the port named http, 8080.
import type { Json } from "./kubectl";

const API_VERSIONS = {
  Deployment: "apps/v1",
  StatefulSet: "apps/v1",
  DaemonSet: "apps/v1",
  ReplicaSet: "apps/v1",
  CronJob: "batch/v1",
  Job: "batch/v1",
  ReplicationController: "v1",
  Pod: "v1",
};
const SERVE =
  "trap exit TERM; for f in healthz readyz startz; do echo ok >/tmp/$f; done; httpd -f -p 8080 -h /tmp & wait";

export type Kind = keyof typeof API_VERSIONS;

/** But for `replicas`, each is laid over the defaults of its part of the manifest. */
export interface Shape {
  /** Default 0. For a DaemonSet or a Job, any other number gives one pod. A Pod always runs, and a CronJob never. */
  replicas?: number;
  container?: Json;
  pod?: Json;
  spec?: Json;
  metadata?: Json;
}

export function container(overrides: Json = {}): Json {
  const ports = [{ name: "http", containerPort: 8080 }];
  return { name: "app", image: "busybox:1", command: ["sh", "-c", SERVE], ports, ...overrides };
}

export function httpProbe(path = "/readyz", port: number | string = "http", timings: Json = {}): Json {
  return { httpGet: { path, port }, periodSeconds: 1, timeoutSeconds: 3, ...timings };
}

export function workload(kind: Kind, name: string, shape: Shape = {}): Json {
  const { replicas = 0 } = shape;
  const labels = { app: name };
  const selector = { matchLabels: labels };
  const template = (defaults: Json = {}): Json => ({
    metadata: { labels },
    spec: { terminationGracePeriodSeconds: 5, containers: [container(shape.container)], ...defaults, ...shape.pod },
  });
  const job = { template: template({ restartPolicy: "Never" }) };
  const specs: Record<Kind, Json> = {
    Deployment: { replicas, selector, template: template() },
    StatefulSet: { replicas, selector, serviceName: name, template: template() },
    DaemonSet: { selector, template: template(replicas ? {} : { nodeSelector: { "no-such": "node" } }) },
    ReplicaSet: { replicas, selector, template: template() },
    CronJob: { schedule: "0 0 1 1 *", suspend: true, jobTemplate: { spec: job } },
    Job: { suspend: !replicas, ...job },
    ReplicationController: { replicas, selector: labels, template: template() },
    Pod: template().spec,
  };
  const metadata = { name, ...shape.metadata };
  return { apiVersion: API_VERSIONS[kind], kind, metadata, spec: { ...specs[kind], ...shape.spec } };
}

export function deployment(name: string, shape?: Shape): Json {
  return workload("Deployment", name, shape);
}

/** A Service for the workload of the same name. */
export function service(name: string, spec: Json = {}): Json {
  const ports = [{ port: 80, targetPort: 8080 }];
  return { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { selector: { app: name }, ports, ...spec } };
}

/** The pod spec within an object of any kind. */
export function podSpec(object: Json): Json {
  return (object.spec.jobTemplate?.spec ?? object.spec).template?.spec ?? object.spec;
}
