import { expect, test } from "../../support";
import { Process } from "../../support/process";

const ANA = { "x-forwarded-user": "ana" };
const PROXY = ["--auth", "proxy", "--trusted-proxy"];

test("without a user only the probes and assets answer, and no refusal tells of the cluster", async ({
  startDashboard,
}) => {
  const dashboard = await startDashboard({ args: [...PROXY, "127.0.0.1"] });
  const known = await dashboard.request("/", { headers: ANA });
  expect([known.status, /demo/i.test(known.text)]).toEqual([200, true]);
  const style = /href="([^"]*style\.css)"/.exec(known.text)![1];
  for (const path of ["/startz", "/readyz", "/healthz", style]) {
    expect((await dashboard.request(path)).status, path).toBe(200);
  }
  const refusals = [
    [401, "/"],
    [401, "/no/such/page"],
    [401, "/live/status"],
    [401, "/", { method: "DELETE" }],
    [401, "/", { headers: { "x-forwarded-user": "system:admin" } }],
    [401, "/", { headers: { "x-forwarded-user": ["ana", "bo"] } }],
    [404, "/assets/0/style.css"],
    [405, "/healthz", { method: "POST" }],
    [403, "/workloads/shop/deployment/cart", { method: "POST", headers: { origin: "https://other.test" } }],
  ] as const;
  for (const [status, path, call] of refusals) {
    const reply = await dashboard.request(path, call as never);
    expect([reply.status, reply.headers["content-type"]], path).toEqual([status, "text/html; charset=utf-8"]);
    expect(reply.text, path).not.toMatch(/demo|Cluster/i);
  }
  const api = await dashboard.request("/api/v1/status");
  expect([api.status, api.json.error.message]).toEqual([401, expect.stringContaining("X-Forwarded-User")]);
});

test("headers from a peer that is not the proxy are not believed", async ({ startDashboard }) => {
  const dashboard = await startDashboard({ args: [...PROXY, "127.0.0.2"] });
  const reply = await dashboard.request("/api/v1/status", { headers: { ...ANA, "x-forwarded-for": "127.0.0.2" } });
  expect([reply.status, reply.json.error.message]).toEqual([401, expect.stringContaining("127.0.0.1 is not among")]);
});

test("sign-in flags that do not fit together stop the start, and say why", async () => {
  for (const [args, reason] of [
    [["--auth", "proxy"], /needs --trusted-proxy/],
    [["--trusted-proxy", "127.0.0.1"], /needs --auth proxy/],
    [[...PROXY, "127.0.0.1", "--user-prefix", "system:"], /not system:/],
  ] as const) {
    const run = new Process(["--demo", "--listen", "127.0.0.1:0", ...args]);
    await expect(run.printedUrl().finally(() => run.stop())).rejects.toThrow(reason);
  }
});
