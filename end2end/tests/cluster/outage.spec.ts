import { answered, deployment, expect, graceChange, pagePath, test } from "../../support";

const LOST = { outage: { error: expect.stringMatching(/\w/) } };

for (const failure of ["cut", "stall"]) {
  test(`after a ${failure} the data is kept and dated, then catches up alone`, async ({
    startDashboard,
    apiProxy,
    apply,
    kubectl,
  }) => {
    const kept = await apply(deployment("kept"), deployment("removed"));
    const started = Date.now();
    const dashboard = await startDashboard({ kubeconfig: apiProxy.kubeconfig, args: ["-n", kept.namespace] });
    expect((await dashboard.status()).outage).toBeNull();

    apiProxy[failure]();
    const lost = Date.now();
    await kubectl("delete", "deployment/removed");
    await apply(deployment("added"), deployment("kept", { pod: { terminationGracePeriodSeconds: 8 } }));
    await expect.poll(() => dashboard.status()).toMatchObject(LOST);
    // Times are whole seconds.
    const dataFrom = Date.parse((await dashboard.status()).outage.dataFrom);
    expect(dataFrom).toBeGreaterThanOrEqual(started - 1000);
    expect(dataFrom).toBeLessThanOrEqual(lost + 1000);
    expect(await dashboard.names({})).toEqual(["kept", "removed"]);
    await dashboard.detail(kept, { terminationGracePeriodSeconds: 5 });
    for (const path of ["/", pagePath(kept), "/healthz"]) await answered(200, dashboard.request(path));

    apiProxy.restore();
    await expect.poll(() => dashboard.status(), { timeout: 60_000 }).toMatchObject({ outage: null });
    await expect.poll(() => dashboard.names({})).toEqual(["added", "kept"]);
    await dashboard.detail(kept, { terminationGracePeriodSeconds: 8 });
  });

  test(`an edit during a ${failure} fails, and is not made later`, async ({ startDashboard, apiProxy, apply }) => {
    const ref = await apply(deployment("web"));
    const dashboard = await startDashboard({ kubeconfig: apiProxy.kubeconfig, args: ["-n", ref.namespace] });
    const detail = await dashboard.detail(ref, { access: "edit" });
    apiProxy[failure]();
    const reply = await dashboard.edit(ref, [graceChange(detail, 9)]);
    expect([502, 503, 504]).toContain(reply.status);
    expect(reply.json.error.message).toMatch(/\w/);

    apiProxy.restore();
    await expect.poll(() => dashboard.status(), { timeout: 60_000 }).toMatchObject({ outage: null });
    // It would be a conflict if the first had been made.
    await answered(200, dashboard.edit(ref, [graceChange(detail, 7)]));
  });

  test(`a ${failure} from the start is an error, never the demo`, async ({ startDashboard, apiProxy }) => {
    apiProxy[failure]();
    const dashboard = await startDashboard({ kubeconfig: apiProxy.kubeconfig, synced: false });
    await expect.poll(() => dashboard.status()).toMatchObject({ simulated: false, outage: { dataFrom: null } });
    await answered(503, dashboard.request("/startz"));
    await answered(503, dashboard.request("/readyz"));
    await answered(200, dashboard.request("/healthz"));
    expect((await dashboard.status()).loading).not.toEqual([]);

    apiProxy.restore();
    await dashboard.synced();
    await expect.poll(() => dashboard.status()).toMatchObject({ outage: null, loading: [] });
    expect(await dashboard.names({ namespace: "scenarios" })).toContain("healthy");
  });
}
