import { test as base, expect, type TestInfo } from "@playwright/test";
import { ServiceAccount, type Rights } from "./accounts";
import { ApiServer } from "./api-server";
import { BrowserProblems } from "./browser";
import { Dashboard, type Launch, type Ref } from "./dashboard";
import { ExecPlugin } from "./exec-plugin";
import { HttpFront } from "./http-front";
import { writeKubeconfig, type Login } from "./kubeconfig";
import { applyIn, getIn, kubectl, type Json } from "./kubectl";
import { controllersCatchUp, createNamespace, emptyNamespace } from "./namespaces";
import { scenarioManifest } from "./scenarios";
import { clusterFile, OWN_CLUSTER } from "./settings";
import { TcpProxy } from "./tcp-proxy";

export interface Options {
  demo: boolean;
}

interface WorkerFixtures extends Options {
  /** The admin's, or the demo. Tests share it, and `page.goto("/")` opens it. */
  dashboard: Dashboard;
}

interface Fixtures {
  /** Those that this test started. */
  ownDashboards: Dashboard[];
  startDashboard: (launch?: Launch) => Promise<Dashboard>;
  browserProblems: BrowserProblems;
  /** A new one, which `kubectl`, `apply`, `get`, `scenario` and `account` work in. */
  namespace: string;
  kubectl: (...args: string[]) => Promise<string>;
  /** Waits for the controllers of `apps/v1`, and gives the address of the first object. */
  apply: (...objects: Json[]) => Promise<Ref>;
  get: (kind: string, name?: string) => Promise<Json>;
  /** Applies a copy of a workload of scenarios/. */
  scenario: (name: string) => Promise<Ref>;
  /** Writes a kubeconfig, and gives its path. */
  kubeconfig: (login: Login) => string;
  account: (rights: Rights) => Promise<ServiceAccount & { kubeconfig: string }>;
  /** Its kubeconfig is the admin's, by way of the proxy. */
  apiProxy: TcpProxy & { kubeconfig: string };
  apiFront: HttpFront & { kubeconfig: string };
  execPlugin: ExecPlugin;
  /** A second, empty cluster, which ends with the test. */
  spareApi: ApiServer;
}

function launch(demo: boolean, options: Launch): Dashboard {
  if (options.kubeconfig !== undefined) return new Dashboard(options);
  if (demo) return new Dashboard({ ...options, args: ["--demo", ...(options.args ?? [])] });
  return new Dashboard({ ...options, kubeconfig: clusterFile("kubeconfig") });
}

async function checkLog(log: string, info: TestInfo): Promise<void> {
  if (log && info.status !== info.expectedStatus) await info.attach("dashboard log", { body: log });
  expect(log).not.toContain("panicked at");
}

export const test = base.extend<Fixtures, WorkerFixtures>({
  demo: [false, { option: true, scope: "worker" }],
  dashboard: [
    async ({ demo }, use) => {
      const dashboard = launch(demo, {});
      try {
        await dashboard.started();
        await dashboard.synced();
        await use(dashboard);
      } finally {
        await dashboard.stop();
      }
    },
    { scope: "worker" },
  ],
  baseURL: async ({ dashboard }, use, info) => {
    const before = dashboard.log.length;
    await use(dashboard.url);
    await checkLog(dashboard.log.slice(before), info);
  },
  ownDashboards: async ({}, use, info) => {
    const dashboards: Dashboard[] = [];
    await use(dashboards);
    await Promise.all(dashboards.map((dashboard) => dashboard.stop()));
    for (const dashboard of dashboards) await checkLog(dashboard.log, info);
  },
  startDashboard: async ({ demo, ownDashboards }, use) => {
    await use(async (options = {}) => {
      const dashboard = launch(demo, options);
      ownDashboards.push(dashboard);
      await dashboard.started();
      if (options.synced ?? true) await dashboard.synced();
      return dashboard;
    });
  },

  browserProblems: async ({ dashboard, ownDashboards }, use) => {
    await use(
      new BrowserProblems((origin) =>
        [dashboard, ...ownDashboards].some((it) => `${it.url}/`.startsWith(`${origin}/`)),
      ),
    );
  },
  context: async ({ context, browserProblems }, use) => {
    await browserProblems.watch(context);
    await use(context);
    expect(browserProblems.unexpected(), "problems in the browser").toEqual([]);
  },

  namespace: async ({}, use) => {
    const namespace = await createNamespace();
    await use(namespace);
    await emptyNamespace(namespace);
  },
  kubectl: async ({ namespace }, use) => {
    await use((...args) => kubectl(["--namespace", namespace, ...args]));
  },
  apply: async ({ namespace }, use) => {
    await use(async (...objects) => {
      await applyIn(namespace, objects);
      if (objects.some((it) => it.apiVersion === "apps/v1")) await controllersCatchUp(namespace);
      return { namespace, kind: objects[0].kind.toLowerCase(), name: objects[0].metadata.name };
    });
  },
  get: async ({ namespace }, use) => {
    await use((kind, name) => getIn(namespace, kind, name));
  },
  scenario: async ({ apply }, use) => {
    await use((name) => apply(scenarioManifest(name)));
  },

  kubeconfig: async ({}, use, info) => {
    let written = 0;
    await use((login) => writeKubeconfig(info.outputPath(`kubeconfig-${++written}`), login));
  },
  account: async ({ namespace, kubeconfig }, use) => {
    await use(async (rights) => {
      const account = await ServiceAccount.create(namespace);
      await account.grant(rights);
      return Object.assign(account, { kubeconfig: kubeconfig({ user: { token: account.token }, namespace }) });
    });
  },
  apiProxy: async ({ kubeconfig }, use) => {
    const proxy = new TcpProxy();
    await proxy.loopback.listen();
    await use(Object.assign(proxy, { kubeconfig: kubeconfig({ cluster: { server: proxy.server } }) }));
    proxy.loopback.close();
  },
  apiFront: async ({ kubeconfig }, use) => {
    const front = new HttpFront();
    await front.loopback.listen();
    await use(Object.assign(front, { kubeconfig: kubeconfig({ cluster: { server: front.url }, user: {} }) }));
    front.loopback.close();
  },
  spareApi: async ({}, use, info) => {
    expect(info.tags, "a test with a spare API server says so in its title").toContain(OWN_CLUSTER);
    const server = new ApiServer();
    try {
      await server.start();
      await use(server);
    } finally {
      await server.stop();
    }
  },
  execPlugin: async ({}, use, info) => {
    await use(new ExecPlugin(info.outputPath("plugin")));
  },
});
