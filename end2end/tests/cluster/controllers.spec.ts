// Workloads under controllers that do not run here. The tests make the objects that those controllers would make.
import { answered, deployment, expect, graceChange, httpProbe, openWorkload, test, workload } from "../../support";
import { getIn, kubectl } from "../../support/kubectl";
import { controlledBy, crd, createLinked, install, ownerObjects } from "../../support/owners";

/** OpenShift serves this kind from an API server of its own, which prunes nothing in the template. */
const DEPLOYMENT_CONFIGS = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "deploymentconfigs.apps.openshift.io" },
  spec: {
    group: "apps.openshift.io",
    scope: "Namespaced",
    names: { kind: "DeploymentConfig", plural: "deploymentconfigs" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

test("a DeploymentConfig has the pods of its ReplicationController, and is edited", async ({
  dashboard,
  namespace,
}) => {
  await install(kubectl, DEPLOYMENT_CONFIGS);
  const spec = { replicas: 1, template: deployment("web").spec.template };
  const config = { apiVersion: "apps.openshift.io/v1", kind: "DeploymentConfig", metadata: { name: "web" }, spec };
  const metadata = { name: "web-1", ...controlledBy(config) };
  await createLinked(kubectl, namespace, [config, { apiVersion: "v1", kind: "ReplicationController", metadata, spec }]);
  const ref = { namespace, kind: "deploymentconfig", name: "web" };
  const detail = await dashboard.detail(ref, { health: "healthy", ready: 1 });
  expect(await dashboard.names({ namespace })).toEqual(["web"]);
  await answered(200, dashboard.edit(ref, [graceChange(detail, 9)]));
  expect((await getIn(namespace, "deploymentconfig", "web")).spec.template.spec.terminationGracePeriodSeconds).toBe(9);
  await dashboard.detail(ref, { pods: [{ outdated: true }] });
});

test("the pods of an unknown controller are one row, which says where to look", async ({
  dashboard,
  namespace,
  page,
}) => {
  const boss = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "db" } };
  const pods = ["db-1", "db-2"].map((name) => workload("Pod", name, { metadata: controlledBy(boss) }));
  await createLinked(kubectl, namespace, [boss, ...pods]);
  const ref = { namespace, kind: "controller", name: "ConfigMap:db" };
  const detail = await dashboard.detail(ref, { health: "healthy", ready: 2, access: "immutable" });
  expect(await dashboard.names({ namespace })).toEqual([ref.name]);
  await answered(422, dashboard.edit(ref, [graceChange(detail, 9)]));
  await openWorkload(page, dashboard, ref);
  await expect(page.locator("#access")).toContainText("look in the spec");
  await kubectl(["--namespace", namespace, "delete", "pods", "--all"]);
  await expect.poll(() => dashboard.names({ namespace })).toEqual([]);
});

test("a Job that has failed is failing, with the Job's reason", async ({ dashboard, apply }) => {
  const spec = { restartPolicy: "Never", containers: [{ name: "app", image: "busybox:1", command: ["false"] }] };
  const job = { apiVersion: "batch/v1", kind: "Job", metadata: { name: "once" } };
  const ref = await apply({ ...job, spec: { backoffLimit: 0, template: { spec } } });
  const diagnoses = [{ cause: "owner-failed", summary: expect.stringContaining("backoff limit") }];
  await dashboard.detail(ref, { health: "failing", diagnoses });
});

test("behind queue-proxy, an investigation finds which container is not ready", async ({ dashboard, namespace }) => {
  await install(kubectl, ...(["knative", "configuration", "revision"] as const).map(crd));
  const objects = ownerObjects("greeter");
  const probes = [httpProbe("/readyz", 8080), httpProbe("/missing", 6379)];
  objects[0].spec.template.spec.containers.forEach((it, place) => (it.readinessProbe = probes[place]));
  const proxy = objects[3].spec.template.spec.containers[2];
  proxy.env = [{ name: "SERVING_READINESS_PROBE", value: JSON.stringify(probes) }];
  proxy.readinessProbe = httpProbe("/missing", 8012);
  await createLinked(kubectl, namespace, objects);
  const ref = { namespace, kind: "ksvc", name: "greeter" };
  const blamed = async () => (await dashboard.detail(ref)).diagnoses.map((it) => [it.cause, it.container]);
  await expect.poll(blamed, { timeout: 150_000 }).toEqual([["probe-failing", null]]);
  const { diagnoses } = await answered(200, dashboard.investigate(ref));
  expect(diagnoses).toMatchObject([{ cause: "bad-status", container: "cache", cure: { verified: true } }]);
});
