import { answered, apiPath, deployment, expect, graceChange, pagePath, test } from "../../support";
import { Process } from "../../support/process";

const FORM = { "content-type": "application/x-www-form-urlencoded" };
const CHANGES = [graceChange({ terminationGracePeriodSeconds: 5 }, 9)];

/** A request to each route that writes. */
const writes = (dashboard, ref, headers = {}) => {
  const fields = { changes: JSON.stringify(CHANGES), action: "apply", template: "any" };
  const post = (path) => dashboard.submit(path, fields, headers);
  return Promise.all([
    dashboard.edit(ref, CHANGES, { headers, dryRun: true }),
    dashboard.edit(ref, CHANGES, { headers }),
    post(pagePath(ref)),
    post(`${pagePath(ref)}/edit`),
  ]).then((replies) => replies.map((reply) => reply.status));
};

test.describe("read-only", () => {
  for (const [how, launch] of Object.entries({
    flag: { args: ["--read-only"] },
    variable: { env: { PROBESCOPE_READ_ONLY: "true" } },
  })) {
    test(`as a ${how} refuses every write, and sends none`, async ({ startDashboard, apiFront, apply }) => {
      const ref = await apply(deployment("web"));
      const dashboard = await startDashboard({ ...launch, kubeconfig: apiFront.kubeconfig });
      await dashboard.detail(ref, { access: "read-only" });
      expect(await writes(dashboard, ref, { origin: dashboard.url })).toEqual([403, 403, 403, 403]);
      expect((await dashboard.edit(ref, CHANGES)).json.error.message).toContain("read-only");
      expect(apiFront.requests.filter((line) => !/^GET |^POST .*\/selfsubject/.test(line))).toEqual([]);
    });
  }

  test("pages have no edit controls", async ({ dashboard, startDashboard, apply }) => {
    const ref = await apply(deployment("web"));
    const readOnly = await startDashboard({ args: ["--read-only", "-n", ref.namespace] });
    await dashboard.detail(ref);
    const controls = /\/edit\b|method="post"/i;
    expect((await dashboard.request(pagePath(ref))).text).toMatch(controls);
    expect((await readOnly.request(pagePath(ref))).text).not.toMatch(controls);
  });
});

test.describe("requests", () => {
  test("for another Host are refused, unless it is allowed", async ({ dashboard, startDashboard }) => {
    const { port } = new URL(dashboard.url);
    const status = async (server, host, path = "/api/v1/workloads") =>
      (await server.request(path, { headers: { host } })).status;
    for (const host of ["localhost", "127.0.0.1", "[::1]"])
      expect(await status(dashboard, `${host}:${port}`), host).toBe(200);
    for (const host of [
      "probes.test",
      `probes.test:${port}`,
      `localhost.probes.test:${port}`,
      "127.0.0.1.probes.test",
    ]) {
      expect([await status(dashboard, host), await status(dashboard, host, "/")], host).toEqual([403, 403]);
    }
    const allowing = await startDashboard({ args: ["--allow-host", "probes.test", "-n", "default"] });
    expect([await status(allowing, "probes.test"), await status(allowing, "other.test")]).toEqual([200, 403]);
  });

  test("from another site cannot write", async ({ dashboard, apply, get }) => {
    const ref = await apply(deployment("web"));
    await dashboard.detail(ref);
    const foreign = [
      { origin: "https://other.test", "sec-fetch-site": "cross-site" },
      { origin: "http://127.0.0.1:1", "sec-fetch-site": "same-site" },
      { origin: "https://other.test" },
      { origin: "null" },
    ];
    for (const headers of foreign) {
      expect(await writes(dashboard, ref, headers), JSON.stringify(headers)).toEqual([403, 403, 403, 403]);
    }
    expect((await get("deployment", "web")).metadata.generation).toBe(1);
    await answered(
      200,
      dashboard.edit(ref, CHANGES, { headers: { origin: dashboard.url, "sec-fetch-site": "same-origin" } }),
    );
  });

  test("from another site cannot read", async ({ dashboard }) => {
    const reply = await dashboard.request("/api/v1/workloads", { headers: { origin: "https://other.test" } });
    expect(reply.headers).not.toHaveProperty("access-control-allow-origin");
  });

  test("with a body past 4 MiB are refused", async ({ dashboard, apply }) => {
    const ref = await apply(deployment("web"));
    await dashboard.detail(ref);
    const body = " ".repeat(4 * 2 ** 20 + 1);
    const routes = [
      [`${apiPath(ref)}/edits`, { "content-type": "application/json" }],
      [pagePath(ref), FORM],
      [`${pagePath(ref)}/edit`, FORM],
    ];
    for (const [path, headers] of routes) {
      await answered(413, dashboard.request(path, { method: "POST", headers, body }));
      await answered(
        413,
        dashboard.request(path, { method: "POST", headers: { ...headers, "transfer-encoding": "chunked" }, body }),
      );
    }
  });
});

test("every page has a strict CSP, and names no other origin", async ({ dashboard }) => {
  for (const path of ["/", "/workloads/scenarios/deployment/healthy", "/no-such-page"]) {
    const { headers, text } = await dashboard.request(path);
    const policy = headers["content-security-policy"];
    expect(policy, path).toMatch(/default-src '(none|self)'/);
    expect(policy).toMatch(/frame-ancestors 'none'/);
    expect(policy).toMatch(/base-uri '(none|self)'/);
    expect(policy).toMatch(/form-action 'self'/);
    expect(policy).not.toMatch(/'unsafe-|\*|https?:/);
    expect(headers["x-content-type-options"]).toBe("nosniff");
    expect(text).not.toMatch(/<(script|link|img)[^>]+(src|href)="(https?:)?\/\//);
  }
});

test.describe("listening", () => {
  test("is on loopback by default", async () => {
    const help = new Process(["--help"]);
    expect(await help.exited).toBe(0);
    expect(help.stdout).toContain("[default: 127.0.0.1:8080]");
  });

  for (const flags of [[], ["--read-only"], ["--auth", "none"]]) {
    test(`elsewhere is refused with ${flags.join(" ") || "no flag"}`, async () => {
      const run = new Process(["--demo", "--no-browser", "--listen", "0.0.0.0:0", ...flags]);
      try {
        await expect(run.printedUrl()).rejects.toThrow(/--read-only[^]*--auth none|--auth none[^]*--read-only/);
        expect(await run.exited).toBeGreaterThan(0);
      } finally {
        await run.stop();
      }
    });
  }

  test("elsewhere works with --read-only and --auth none", async ({ startDashboard }) => {
    const args = ["--demo", "--listen", "0.0.0.0:0", "--read-only", "--auth", "none"];
    const dashboard = await startDashboard({ kubeconfig: null, args });
    const [first] = (await dashboard.list()).items;
    await answered(403, dashboard.edit(first, CHANGES));
  });
});
