import {
  answered,
  change,
  container,
  deployment,
  expect,
  graceChange,
  httpProbe,
  podSpec,
  runAsAdmin,
  test,
  workload,
} from "../../support";

const ODD_COMMAND = ["sh", "-c", "echo 'it'\"s\" $HOME `id` $(id) \\ ; & | > * ! #\n\tnext\r\n", "", " ", "--é=✓"];
const RICH = {
  env: [{ name: "DATABASE", value: "env-value-7391" }],
  livenessProbe: { exec: { command: ODD_COMMAND } },
  readinessProbe: {
    httpGet: {
      path: "/readyz?deep=1",
      port: "http",
      host: "127.0.0.1",
      httpHeaders: [
        { name: "Authorization", value: "Bearer hunter2-8841" },
        { name: "X-Twice", value: "1" },
        { name: "X-Twice", value: "" },
      ],
    },
  },
};
const SLEEP = { sleep: { seconds: 2 } };
const web = (shape = {}) => deployment("web", { container: RICH, ...shape });
const slower = (detail, periodSeconds = 42) =>
  change(detail, "readinessProbe", { ...detail.containers[0].readinessProbe, periodSeconds });
const READINESS = "/spec/template/spec/containers/0/readinessProbe";
const jsonPatch = (...operations) => ["patch", "deployment/web", "--type=json", "--patch", JSON.stringify(operations)];
const setPeriod = (value) => jsonPatch({ op: "add", path: `${READINESS}/periodSeconds`, value });
const periodOf = (object) => podSpec(object).containers[0].readinessProbe.periodSeconds;

test.describe("only what was changed is changed", () => {
  for (const kind of ["Deployment", "StatefulSet", "DaemonSet", "CronJob", "ReplicaSet", "ReplicationController"]) {
    test(`in a ${kind}, and undo restores the template`, async ({ dashboard, apply, get }) => {
      const ref = await apply(workload(kind, "web", { container: RICH }));
      const { spec } = await get(kind, "web");
      const detail = await dashboard.detail(ref);
      const changes = [
        slower(detail),
        change(detail, "preStop", SLEEP),
        change(detail, "livenessProbe", null),
        graceChange(detail, 9),
      ];
      const reply = await answered(200, dashboard.edit(ref, changes));
      expect(reply.applied).toBe(true);

      const expected = { spec: structuredClone(spec) };
      const [app] = podSpec(expected).containers;
      app.readinessProbe.periodSeconds = 42;
      app.lifecycle = { preStop: SLEEP };
      delete app.livenessProbe;
      podSpec(expected).terminationGracePeriodSeconds = 9;
      expect((await get(kind, "web")).spec).toEqual(expected.spec);

      await answered(200, dashboard.edit(ref, reply.undo.changes));
      expect((await get(kind, "web")).spec).toEqual(spec);
    });
  }

  // The API server compares the strings of a patch's `test` as Go escapes them, not by their value.
  test("a setting with characters that Go's JSON escapes can be edited", async ({ dashboard, apply, get }) => {
    const ref = await apply(web());
    await dashboard.detail(ref);
    let from = null;
    for (const text of ["a&b", "a<b", "a>b", "a\u2028b", "a\u2029b", "last"]) {
      const to = { exec: { command: ["echo", text] } };
      await answered(200, dashboard.edit(ref, [{ container: "app", field: "preStop", from, to }]));
      from = to;
    }
    expect(podSpec(await get("deployment", "web")).containers[0].lifecycle.preStop).toEqual(from);
  });

  test("switching handlers leaves one, and undo starts from the stored defaults", async ({ dashboard, apply, get }) => {
    const ref = await apply(web());
    const tcp = { tcpSocket: { port: "http" } };
    const { undo } = await answered(
      200,
      dashboard.edit(ref, [change(await dashboard.detail(ref), "readinessProbe", tcp)]),
    );
    const stored = { ...tcp, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };
    expect(podSpec(await get("deployment", "web")).containers[0].readinessProbe).toEqual(stored);
    expect(undo.changes[0].from).toEqual(stored);
  });

  test("a native sidecar is edited in its own place", async ({ dashboard, apply, get }) => {
    const initContainers = [
      container({ name: "migrate", ports: [] }),
      container({ name: "proxy", ports: [], restartPolicy: "Always" }),
    ];
    const ref = await apply(web({ pod: { initContainers } }));
    const expected = podSpec(await get("deployment", "web"));
    await answered(200, dashboard.edit(ref, [change(await dashboard.detail(ref), "preStop", SLEEP, "proxy")]));
    expected.initContainers[1].lifecycle = { preStop: SLEEP };
    expect(podSpec(await get("deployment", "web"))).toEqual(expected);
  });

  test("the offered command, run by a shell, does the same", async ({ dashboard, apply, get }) => {
    const [byApi, byShell] = [await apply(web()), await apply(deployment("twin", { container: RICH }))];
    const detail = await dashboard.detail(byApi);
    await dashboard.detail(byShell);
    const hook = change(detail, "postStart", { exec: { command: ODD_COMMAND } });
    const changes = [slower(detail), hook, change(detail, "livenessProbe", null)];
    await answered(200, dashboard.edit(byApi, changes));
    const { command } = await answered(200, dashboard.edit(byShell, changes, { dryRun: true }));
    await runAsAdmin("sh", ["-c", command]);
    const patched = podSpec(await get("deployment", "twin"));
    expect(patched.containers[0].lifecycle.postStart.exec.command).toEqual(ODD_COMMAND);
    expect(patched).toEqual(podSpec(await get("deployment", "web")));
  });
});

test.describe("refusals", () => {
  test("what is invalid or would be dropped is a 422 that names the field", async ({ dashboard, apply, get }) => {
    const ref = await apply(web({ pod: { os: { name: "linux" } } }));
    const detail = await dashboard.detail(ref);
    const probe = (extra) => change(detail, "startupProbe", { ...httpProbe(), ...extra });
    const cases = [
      ["stopSignal", change(detail, "stopSignal", "SIGINT")],
      ["fromTheFuture", probe({ fromTheFuture: 1 })],
      ["protocol", probe({ httpGet: { port: 80, protocol: "HTTP2" } })],
      ["port", probe({ httpGet: { port: 70000 } })],
      ["successThreshold", probe({ successThreshold: 2 })],
      ["startupProbe", probe({ tcpSocket: { port: 80 } })],
      ["seconds", change(detail, "preStop", { sleep: { seconds: 6 } })],
      ["container", { ...probe({}), container: "no-such" }],
    ];
    for (const [field, refused] of cases) {
      for (const dryRun of [true, false]) {
        const reply = await dashboard.edit(ref, [slower(detail), refused], { dryRun });
        expect
          .soft(reply, field)
          .toMatchObject({ status: 422, json: { error: { field: expect.stringContaining(field) } } });
        expect(reply.text).not.toContain("env-value-7391");
      }
    }
    expect((await get("deployment", "web")).metadata.generation).toBe(1);
  });

  test("the API server's warnings are passed on", async ({ dashboard, apply, kubectl, namespace }) => {
    const ref = await apply(web());
    await kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted");
    const changes = [slower(await dashboard.detail(ref))];
    const warnings = async () => (await answered(200, dashboard.edit(ref, changes, { dryRun: true }))).warnings;
    await expect.poll(warnings).toEqual([expect.stringMatching(/^would violate PodSecurity "restricted/)]);
  });
});

test.describe("other writers", () => {
  test("a change between the dry run and the write is a conflict, and is kept", async ({
    startDashboard,
    apiFront,
    apply,
    kubectl,
    get,
  }) => {
    const ref = await apply(web());
    const dashboard = await startDashboard({ kubeconfig: apiFront.kubeconfig, args: ["-n", ref.namespace] });
    const changes = [slower(await dashboard.detail(ref))];
    apiFront.beforeWrite = async () => void (await kubectl(...setPeriod(7)));
    await answered(409, dashboard.edit(ref, changes));
    expect(apiFront.patches()).toEqual(["dry run", "write"]);
    expect(periodOf(await get("deployment", "web"))).toBe(7);
  });

  test("of twenty edits at once from the same value, one wins", async ({ dashboard, apply, get }) => {
    const ref = await apply(web());
    const detail = await dashboard.detail(ref);
    const replies = await Promise.all(
      Array.from({ length: 20 }, (_, i) => dashboard.edit(ref, [slower(detail, 100 + i)])),
    );
    const statuses = replies.map((reply) => reply.status);
    expect(statuses.toSorted()).toEqual([200, ...Array(19).fill(409)]);
    expect(periodOf(await get("deployment", "web"))).toBe(100 + statuses.indexOf(200));
  });

  test("twenty edits at once to different settings are all kept", async ({ dashboard, apply, get }) => {
    const containers = Array.from({ length: 20 }, (_, i) => container({ name: `c${i}`, ports: [] }));
    const ref = await apply(web({ pod: { containers } }));
    const detail = await dashboard.detail(ref);
    const probe = (i) => httpProbe("/", 8000 + i);
    const edit = ({ name }, i) => answered(200, dashboard.edit(ref, [change(detail, "livenessProbe", probe(i), name)]));
    await Promise.all(containers.map(edit));
    expect(podSpec(await get("deployment", "web")).containers).toMatchObject(
      containers.map((_, i) => ({ livenessProbe: probe(i) })),
    );
  });
});

test.describe("the effect on pods", () => {
  const partition = { updateStrategy: { rollingUpdate: { partition: 1 } } };
  const onDelete = { updateStrategy: { type: "OnDelete" } };
  const cases = [
    ["a rolling Deployment", "Deployment", 1, {}, { strategy: "rolling", minServing: 1, outage: false }, 1],
    [
      "Recreate",
      "Deployment",
      1,
      { strategy: { type: "Recreate" } },
      { strategy: "recreate", minServing: 0, outage: true },
      1,
    ],
    ["a StatefulSet of one", "StatefulSet", 1, {}, { strategy: "rolling", minServing: 0, outage: true }, 1],
    ["a DaemonSet on one node", "DaemonSet", 1, {}, { strategy: "rolling", minServing: 0, outage: true }, 1],
    ["a partition", "StatefulSet", 2, partition, { strategy: "partition", replaces: ["web-1"], minServing: 1 }, 1],
    ["OnDelete", "StatefulSet", 1, onDelete, { strategy: "on-delete", minServing: 1, outage: false }, 0],
    ["a ReplicaSet", "ReplicaSet", 1, {}, { strategy: "on-delete", outage: false }, 0],
    ["a CronJob", "CronJob", 0, {}, { strategy: "future-jobs", outage: false }, 0],
    ["no replicas", "Deployment", 0, {}, { strategy: "none", outage: false }, 0],
  ];
  for (const [title, kind, replicas, spec, expected, replaced] of cases) {
    test(`of ${title} is what then happens`, async ({ dashboard, apply, get }) => {
      const ref = await apply(workload(kind, "web", { replicas, spec }));
      const detail = await dashboard.detail(ref, { ready: replicas, wanted: replicas });
      const before = (await get("pods")).items.map((pod) => pod.metadata);
      const changes = [graceChange(detail, 4)];
      if (expected.outage) await answered(422, dashboard.edit(ref, changes));
      const acknowledge = expected.outage ? ["outage"] : [];
      const { effect } = await answered(200, dashboard.edit(ref, changes, { acknowledge }));
      expect(effect).toMatchObject({ ...expected, serving: replicas });
      expect(effect.replaces).toHaveLength(replaced);

      const rollout = {
        stage: replaced === replicas ? "complete" : "held",
        updatedReady: replaced,
        outdated: replicas - replaced,
      };
      await dashboard.detail(ref, { terminationGracePeriodSeconds: 4, rollout });
      const kept = (await get("pods")).items
        .filter((pod) => !pod.metadata.deletionTimestamp)
        .map((pod) => pod.metadata.uid);
      expect(before.filter(({ uid }) => !kept.includes(uid)).map(({ name }) => name)).toEqual(effect.replaces);
    });
  }

  test("of a paused Deployment is none until it is resumed", async ({ dashboard, apply, kubectl }) => {
    const ref = await apply(deployment("web", { replicas: 1 }));
    const detail = await dashboard.detail(ref, { ready: 1 });
    await kubectl("rollout", "pause", "deployment/web");
    const { effect } = await answered(200, dashboard.edit(ref, [graceChange(detail, 4)]));
    expect(effect).toMatchObject({ strategy: "paused", replaces: [], outage: false });
    await dashboard.detail(ref, { rollout: { stage: "held" }, pods: [{ name: detail.pods[0].name, outdated: true }] });
    await kubectl("rollout", "resume", "deployment/web");
    await dashboard.detail(ref, { rollout: { stage: "complete" }, pods: [{ outdated: false }] });
  });

  test("of a StatefulSet with a broken pod includes a way out that works", async ({ dashboard, apply }) => {
    const ref = await apply(
      workload("StatefulSet", "db", { replicas: 1, container: { readinessProbe: httpProbe("/missing") } }),
    );
    const detail = await dashboard.detail(ref, {
      pods: [{ containers: [{ probes: { readiness: { state: "failing" } } }] }],
    });
    const { effect } = await answered(200, dashboard.edit(ref, [change(detail, "readinessProbe", httpProbe())]));
    expect(effect.stuck.summary).toContain("db-0");
    await dashboard.detail(ref, { pods: [{ outdated: true }], rollout: { stuck: { command: effect.stuck.command } } });
    await runAsAdmin("sh", ["-c", effect.stuck.command]);
    await dashboard.detail(ref, { health: "healthy", rollout: { stage: "complete", stuck: null } });
  });
});

test.describe("the record of an edit", () => {
  test("is a log line and an Event, with who, what, before and after", async ({ startDashboard, apply, get }) => {
    const ref = await apply(web());
    const dashboard = await startDashboard({ args: ["-n", ref.namespace] });
    const detail = await dashboard.detail(ref);
    await answered(200, dashboard.edit(ref, [slower(detail)], { dryRun: true }));
    await answered(200, dashboard.edit(ref, [slower(detail)]));
    await answered(409, dashboard.edit(ref, [slower(detail)]));

    const events = async () => (await get("events")).items.filter((it) => it.reason === "HealthSettingsEdited");
    const lines = () => dashboard.log.split("\n").filter((line) => line.includes("edit applied"));
    const { uid } = (await get("deployment", "web")).metadata;
    await expect.poll(events).toMatchObject([{ involvedObject: { kind: "Deployment", name: "web", uid } }]);
    await expect.poll(lines).toEqual([expect.stringContaining(ref.namespace)]);
    for (const record of [lines()[0], (await events())[0].message]) {
      expect(record).toContain("admin");
      expect(record).toMatch(/readiness/i);
      expect(record).toMatch(/periodSeconds[^]*\b10\b[^]*\b42\b/);
      expect(record).not.toContain("hunter2");
    }
  });
});
