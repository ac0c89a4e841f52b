// The model against the kubelet. Each container notes what happens to it, by its own clock, in a file on the node.
import { mkdirSync, readFileSync } from "node:fs";
import { container, expect, test, workload } from "../../support";

const TOLERANCE = 2;
const PATIENT = { timeout: 120_000, intervals: [500] };

const say = (word) => `echo "$EPOCHREALTIME ${word}" >>/out/$WHO`;
const SERVE = "echo ok >/tmp/up; httpd -f -p 8080 -h /tmp & server=$!";
const pause = (seconds) => `sleep ${seconds} & wait $!`;
const LIFE = {
  silent: ":",
  serves: SERVE,
  fails: `${SERVE}; ${pause(8)}; rm /tmp/up; ${say("hang")}`,
  freezes: `${SERVE}; ${pause(8)}; kill -STOP $server; ${say("hang")}`,
};
/** The last "alive" is the time of SIGKILL. */
const ON_TERM = {
  exits: "exit",
  lingers: `sleep 3; ${say("exit")}; exit`,
  ignores: `while :; do ${say("alive")}; sleep 0.2; done`,
};

/** After a restart it only serves, so that the notes are of the first run. */
function actor(name, life, onTerm, settings = {}) {
  const rerun = `if [ -e /out/$WHO ]; then ${say("restart")}; trap exit TERM; ${SERVE}; wait; exit; fi`;
  const script = `${rerun}; trap '${say("term")}; ${ON_TERM[onTerm]}' TERM; ${say("start")}; ${LIFE[life]}; ${pause(3600)}`;
  return container({ name, command: ["sh", "-c", script], ports: [], ...settings });
}

const probe = (periodSeconds, failureThreshold, more = {}) => ({
  httpGet: { path: "/up", port: 8080 },
  periodSeconds,
  failureThreshold,
  timeoutSeconds: 2,
  ...more,
});
const preStop = (handler) => ({ lifecycle: { preStop: handler } });
const shell = (script) => preStop({ exec: { command: ["sh", "-c", script] } });
const sidecar = (name, onTerm) => actor(name, "silent", onTerm, { restartPolicy: "Always" });
/** With no hook it is signalled at once, which marks the start of a deletion. */
const WITNESS = actor("witness", "silent", "exits");

/** `check` gets the helpers of `observe`. */
const CASES = {
  "liveness-budget": {
    containers: [actor("app", "silent", "exits", { livenessProbe: probe(3, 3, { initialDelaySeconds: 5 }) })],
    check: async ({ at, within }) => within("start", "condemned", (await at("term")) - (await at("start"))),
  },
  "startup-holds-liveness": {
    containers: [actor("app", "silent", "exits", { startupProbe: probe(2, 7), livenessProbe: probe(1, 1) })],
    check: async ({ at, within }) => within("start", "condemned", (await at("term")) - (await at("start"))),
  },
  "readiness-delay": {
    containers: [actor("app", "serves", "exits", { readinessProbe: probe(3, 3, { initialDelaySeconds: 9 }) })],
    check: async ({ at, within, turned }) => within("start", "ready", (await turned("True")) - (await at("start"))),
  },
  "leaves-service": {
    containers: [actor("app", "fails", "exits", { readinessProbe: probe(2, 5) })],
    check: async ({ at, within, turned }) => {
      const hung = await at("hang");
      within("traffic", "unready", (await turned("False")) - hung);
    },
  },
  "hang-times-out": {
    grace: 6,
    containers: [actor("app", "freezes", "ignores", { livenessProbe: probe(2, 3, { timeoutSeconds: 4 }) })],
    check: ({ hang }) => hang("term", "restart"),
  },
  "probe-grace": {
    grace: 60,
    containers: [
      actor("app", "fails", "ignores", { livenessProbe: probe(3, 4, { terminationGracePeriodSeconds: 4 }) }),
    ],
    check: ({ hang }) => hang("term", "restart"),
  },
  "hang-with-hook": {
    grace: 9,
    containers: [actor("app", "fails", "ignores", { livenessProbe: probe(2, 4), ...shell(`${say("hook")}; sleep 4`) })],
    // The hook does more than sleep, so the kill is a range. With no grace on the probe it is that of a deletion.
    check: ({ hang, predicted }) => hang("hook", "restart", predicted("stop", "kill").least),
  },
  "never-restarted": {
    grace: 10,
    restartPolicy: "Never",
    containers: [
      actor("app", "fails", "ignores", { livenessProbe: probe(2, 4, { terminationGracePeriodSeconds: 3 }) }),
    ],
    check: ({ hang }) => hang("term", "finished"),
  },
  "deleted-with-sleep": {
    grace: 10,
    containers: [
      actor("app", "serves", "ignores", {
        livenessProbe: probe(5, 6, { terminationGracePeriodSeconds: 1 }),
        ...preStop({ sleep: { seconds: 5 } }),
      }),
      WITNESS,
    ],
    check: ({ deletion }) => deletion(),
  },
  "hook-overruns": {
    grace: 6,
    containers: [actor("app", "silent", "ignores", shell("sleep 40")), WITNESS],
    check: ({ deletion }) => deletion(),
  },
  "sidecars-go-last": {
    grace: 16,
    initContainers: [sidecar("first", "ignores"), sidecar("second", "lingers")],
    containers: [actor("app", "silent", "exits", preStop({ sleep: { seconds: 5 } })), WITNESS],
    check: async ({ at, within, remove }) => {
      const began = await remove();
      for (const name of ["app", "second", "first"]) within("stop", "signal", (await at("term", name)) - began, name);
      within("stop", "kill", (await at("alive", "first")) - began, "first");
      expect(await at("term", "second")).toBeGreaterThan(await at("term", "app"));
      expect(await at("term", "first")).toBeGreaterThan(await at("exit", "second"));
    },
  },
};

function pod(name, { grace = 5, restartPolicy, containers, initContainers = [] }, folder) {
  const noting = (it) => ({
    ...it,
    env: [{ name: "WHO", value: `${name}.${it.name}` }],
    volumeMounts: [{ name: "out", mountPath: "/out" }],
  });
  const spec = {
    terminationGracePeriodSeconds: grace,
    restartPolicy,
    containers: containers.map(noting),
    initContainers: initContainers.map(noting),
    volumes: [{ name: "out", hostPath: { path: folder } }],
  };
  return workload("Pod", name, { pod: spec });
}

function observe(detail, folder, kubectl, get) {
  const { name } = detail;
  /** When a container last noted `word`. */
  const at = async (word, who = "app") => {
    let line;
    await expect(() => {
      const lines = readFileSync(`${folder}/${name}.${who}`, "utf8").split("\n");
      line = lines.findLast((it) => it.endsWith(` ${word}`));
      expect(line, `${name}: ${who} notes "${word}"`).toBeDefined();
    }).toPass(PATIENT);
    return parseFloat(line);
  };
  const predicted = (scenario, moment, who = "app") => {
    const { timelines } = detail.containers.find((it) => it.name === who);
    return timelines.find((it) => it.scenario === scenario).marks.find((it) => it.moment === moment).at;
  };
  const compare = (what, seconds, { least, most }) => {
    const description = `${name}: ${what} took ${seconds.toFixed(1)} s, predicted ${least}–${most} s`;
    test.info().annotations.push({ type: "observed", description });
    expect.soft(seconds >= least - TOLERANCE && seconds <= most + TOLERANCE, description).toBe(true);
  };
  const within = (scenario, moment, seconds, who = "app") =>
    compare(`${scenario}/${moment} of ${who}`, seconds, predicted(scenario, moment, who));
  /** By the kubelet's stamp, which is cut to a whole second. */
  const turned = async (status) => {
    await kubectl("wait", `--for=condition=Ready=${status}`, `pod/${name}`, "--timeout=120s");
    const ready = (await get("pod", name)).status.conditions.find((it) => it.type === "Ready");
    return Date.parse(ready.lastTransitionTime) / 1000 + 0.5;
  };
  /** The timeline draws the slowest case, so the grace period is counted from the kill's real beginning. */
  const hang = async (firstSign, end, least?: number) => {
    const [hung, condemned] = [await at("hang"), await at(firstSign)];
    within("hang", "condemned", condemned - hung);
    if (end === "restart") await at("restart");
    else await kubectl("wait", "--for=jsonpath={.status.phase}=Failed", `pod/${name}`, "--timeout=120s");
    const grace = predicted("hang", "kill").most - predicted("hang", "condemned").most;
    compare("hang/kill", (await at("alive")) - condemned, { least: least ?? grace, most: grace });
  };
  const remove = async () => {
    await turned("True");
    await Promise.all(detail.containers.map((it) => at("start", it.name)));
    await kubectl("delete", "pod", name);
    return at("term", "witness");
  };
  const deletion = async () => {
    const began = await remove();
    within("stop", "signal", (await at("term")) - began);
    within("stop", "kill", (await at("alive")) - began);
  };
  return { at, predicted, within, turned, hang, remove, deletion };
}

test("the kubelet starts, kills and stops containers when the model says @timed @own-cluster", async ({
  dashboard,
  namespace,
  apply,
  kubectl,
  get,
}, info) => {
  test.setTimeout(360_000);
  const folder = info.outputPath("notes");
  mkdirSync(folder, { recursive: true });
  const checks = [];
  for (const [name, shape] of Object.entries(CASES)) {
    await apply(pod(name, shape, folder));
    const helpers = observe(await dashboard.detail({ namespace, kind: "pod", name }), folder, kubectl, get);
    checks.push(shape.check(helpers).catch((error) => expect.soft(error, name).toBeUndefined()));
    // They run side by side but start in turn, since a burst of new pods makes the kubelet late with every status.
    await helpers.at("start");
  }
  await Promise.all(checks);
});
