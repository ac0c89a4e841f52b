// The Helm chart, rendered or really installed with the binary under test as its image.
import { expect } from "@playwright/test";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { getIn, kubectl, runAsAdmin, type Json } from "./kubectl";
import { runOnNode } from "./on-node";
import { binary, clusterFile, end2end, helmProgram, oauth2ProxyProgram } from "./settings";
import { test as base } from "./sign-in";
import { Tunnels } from "./tunnels";

const CHART = join(end2end, "../deploy/chart");
const NAME = "probescope";

interface Images {
  tag: string;
  proxy: string;
}

export function render(values: Json, namespace = "default"): Promise<string> {
  const args = ["template", NAME, CHART, "--namespace", namespace, "--values", "-"];
  return runAsAdmin(helmProgram, args, JSON.stringify(values));
}

export class Release {
  readonly account: string;

  constructor(
    private readonly namespace: string,
    private readonly images: Images,
  ) {
    this.account = `system:serviceaccount:${namespace}:${NAME}`;
  }

  /** Installs or upgrades it, and gives the notes. */
  apply(values: Json): Promise<string> {
    const { tag, proxy } = this.images;
    const image = `image.repository=localhost/${NAME},image.tag=${tag},auth.proxy.image=${proxy}`;
    return this.helm(["upgrade", "--install", NAME, CHART, "--set-string", image, "--values", "-"], values);
  }

  /** Waits until the Service has this many ready pods. Tests go to them directly, to reach each replica. */
  async endpoints(count: number): Promise<{ pod: string; ip: string; port: number }[]> {
    const read = async (): Promise<Json[]> =>
      (await getIn(this.namespace, "endpointslices")).items.flatMap(({ endpoints, ports }: Json) =>
        (endpoints ?? [])
          .filter((it: Json) => it.conditions.ready)
          .map((it: Json) => ({ pod: it.targetRef.name, ip: it.addresses[0], port: ports[0].port })),
      );
    await expect.poll(read, { timeout: 90_000 }).toHaveLength(count);
    return read();
  }

  /** Those of `questions`, such as `get pods --subresource=log`, to which `kubectl auth can-i` says yes. */
  async allowed(questions: string[]): Promise<string[]> {
    const ask = (question: string): Promise<string[]> =>
      kubectl(["--namespace", this.namespace, "auth", "can-i", "--as", this.account, ...question.split(" ")]).then(
        () => [question],
        // It fails on a no, and on a question that it cannot put.
        (error) => (/error:/i.test(error.message) ? Promise.reject(error) : []),
      );
    return (await Promise.all(questions.map(ask))).flat();
  }

  logs(): Promise<string> {
    const selector = `app.kubernetes.io/name=${NAME}`;
    return kubectl(["--namespace", this.namespace, "logs", "--selector", selector, "--all-containers", "--tail=-1"]);
  }

  helm(args: string[], values: Json = {}): Promise<string> {
    return runAsAdmin(helmProgram, [...args, "--namespace", this.namespace], JSON.stringify(values));
  }
}

export const test = base.extend<{ release: Release; tunnels: Tunnels }, { images: Images }>({
  images: [
    async ({}, use) => {
      const tag = `test-${randomBytes(4).toString("hex")}`;
      const [own, proxy] = [`localhost/${NAME}:${tag}`, `localhost/oauth2-proxy:${tag}`];
      const pack = (...args: string[]): Promise<string> =>
        runAsAdmin(join(end2end, "cluster/image"), [clusterFile("."), ...args]);
      await Promise.all([
        pack(own, binary, "/usr/local/bin/probescope"),
        pack(proxy, oauth2ProxyProgram, "/bin/oauth2-proxy"),
      ]);
      await use({ tag, proxy });
      await runOnNode("ctr", "-n", "k8s.io", "images", "remove", own, proxy);
    },
    { scope: "worker", timeout: 120_000 },
  ],
  release: async ({ namespace, images }, use, info) => {
    await kubectl(["label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted"]);
    const release = new Release(namespace, images);
    await use(release);
    if (info.status !== info.expectedStatus) {
      await info.attach("events", { body: await kubectl(["--namespace", namespace, "events"]) });
      await info.attach("pod logs", { body: await release.logs().catch(String) });
    }
    // Its ClusterRole would outlive the namespace.
    await release.helm(["uninstall", NAME, "--ignore-not-found"]);
  },
  tunnels: async ({}, use) => {
    const tunnels = new Tunnels();
    await use(tunnels);
    await tunnels.close();
  },
});
