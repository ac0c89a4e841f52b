// Fixtures for a dashboard that people sign in to, by itself or behind oauth2-proxy.
import { expect, type Page } from "@playwright/test";
import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { Balancer } from "./balancer";
import type { Dashboard } from "./dashboard";
import { test as base } from "./fixtures";
import { CLIENT, IdentityProvider, type ProviderOptions } from "./identity-provider";
import { Loopback } from "./loopback";
import { end2end, oauth2ProxyProgram } from "./settings";

export interface SiteOptions extends Pick<ProviderOptions, "users" | "userinfoOnly" | "host"> {
  args?: string[];
  basePath?: string;
}

export interface Site {
  /** The public one, with the base path. */
  url: string;
  provider: IdentityProvider;
}

export interface OidcSite extends Site {
  /** Starts a replica, and sends all requests to it. */
  startReplica: (env?: Record<string, string>, kubeconfig?: string) => Promise<Dashboard>;
  /** Of the private authority, for `--oidc-ca-file`. Empty without `https`. */
  caFile: string;
}

interface Fixtures {
  /** Starts a provider and a public address. */
  site: (options: SiteOptions, callback: string, tls?: ProviderOptions["tls"]) => Promise<Site & { front: Balancer }>;
  oidcSite: (options?: SiteOptions & { https?: boolean }) => Promise<OidcSite>;
  proxySite: (options: SiteOptions & { proxyArgs: string[] }) => Promise<Site>;
}

export const test = base.extend<Fixtures>({
  site: async ({ browserProblems }, use) => {
    const servers: Loopback[] = [];
    await use(async ({ basePath = "", ...options }, callback, tls) => {
      const front = new Balancer(tls);
      await front.loopback.listen();
      const provider = await IdentityProvider.start({ ...options, tls, redirectUris: [front.url + callback] });
      servers.push(front.loopback, provider.loopback);
      browserProblems.allow(new RegExp(`^other origin: (${front.url}|${provider.issuer})/`));
      return { url: front.url + basePath, provider, front };
    });
    servers.forEach((server) => server.close());
  },

  oidcSite: async ({ site, startDashboard }, use, info) => {
    await use(async ({ https = false, ...options } = {}) => {
      const { basePath = "", args = [] } = options;
      const tls = https ? makeCertificate(info.outputPath()) : undefined;
      const { url, provider, front } = await site(options, `${basePath}/auth/callback`, tls);
      const settings = {
        PROBESCOPE_BASE_PATH: basePath,
        PROBESCOPE_OIDC_ISSUER: provider.issuer,
        PROBESCOPE_OIDC_CLIENT_ID: CLIENT.id,
        PROBESCOPE_OIDC_CLIENT_SECRET: CLIENT.secret,
        PROBESCOPE_OIDC_REDIRECT_URL: `${url}/auth/callback`,
        PROBESCOPE_COOKIE_KEY: randomBytes(32).toString("base64"),
      };
      const startReplica = async (env = {}, kubeconfig?: string): Promise<Dashboard> => {
        const replica = await startDashboard({
          args: ["--auth", "oidc", ...args],
          env: { ...settings, ...env },
          kubeconfig,
        });
        front.sendTo(replica.url);
        return replica;
      };
      return { url, provider, startReplica, caFile: tls?.caFile ?? "" };
    });
  },

  proxySite: async ({ site, startDashboard }, use, info) => {
    const proxies: ChildProcess[] = [];
    let log = "";
    await use(async ({ proxyArgs, args = [], ...options }) => {
      const { url, provider, front } = await site(options, "/oauth2/callback");
      const dashboard = await startDashboard({
        args: ["--auth", "proxy", "--trusted-proxy", "127.0.0.1", "--allow-host", new URL(url).hostname, ...args],
      });
      const address = await freeAddress();
      const proxy = spawn(oauth2ProxyProgram, [
        ...["--provider=oidc", `--oidc-issuer-url=${provider.issuer}`, "--code-challenge-method=S256"],
        ...[`--client-id=${CLIENT.id}`, `--client-secret=${CLIENT.secret}`, "--email-domain=*"],
        ...[`--cookie-secret=${randomBytes(16).toString("hex")}`, "--cookie-secure=false", "--skip-provider-button"],
        ...[`--http-address=${address}`, `--redirect-url=${url}/oauth2/callback`, `--upstream=${dashboard.url}`],
        ...proxyArgs,
      ]);
      proxies.push(proxy.on("error", (error) => (log += error.message)));
      for (const output of [proxy.stdout, proxy.stderr]) output.on("data", (text) => (log += text));
      const ping = async (): Promise<unknown> => (await fetch(`http://${address}/ping`).catch(() => null))?.ok ?? log;
      await expect.poll(ping, "oauth2-proxy starts").toBe(true);
      front.sendTo(`http://${address}`);
      return { url, provider };
    });
    proxies.forEach((proxy) => proxy.kill());
    if (info.status !== info.expectedStatus) await info.attach("oauth2-proxy log", { body: log });
  },
});

/** The flags about routes in the manual's example for oauth2-proxy. */
export function proxyRoutesOfManual(): string[] {
  const manual = readFileSync(join(end2end, "../docs/sign-in.md"), "utf8");
  return [...manual.matchAll(/(--[\w-]+-route)='(.*)'/g)].map(([, flag, pattern]) => `${flag}=${pattern}`);
}

export async function expectSignedIn(page: Page, user: string): Promise<void> {
  await expect(page.getByRole("banner")).toContainText(`Signed in as ${user}`);
}

/** The status that the page's own cookies get for `url`. */
export function statusOf(page: Page, url: string): Promise<number> {
  return page.evaluate(async (url) => (await fetch(url)).status, url);
}

/** Leaves the page first, because a live page rightly gets a 401 once its cookie has gone. */
export async function forgetSignIn(page: Page, only: { domain?: string } = {}): Promise<void> {
  await page.goto("about:blank");
  await page.context().clearCookies(only);
}

/** Follows the offer of a page whose session has ended. `atProvider` is for when that session has ended too. */
export async function signInBeside(page: Page, atProvider?: (tab: Page) => Promise<void>): Promise<void> {
  const opened = page.context().waitForEvent("page");
  await page.getByRole("link", { name: "Sign in in a new tab" }).click();
  const tab = await opened;
  await atProvider?.(tab);
  await expect(tab.getByRole("heading", { name: "You are signed in" })).toBeVisible();
  await tab.close();
}

/** oauth2-proxy does not say which port it got, so it cannot be left to choose. */
async function freeAddress(): Promise<string> {
  const loopback = new Loopback(createServer());
  await loopback.listen();
  const { address } = loopback;
  loopback.close();
  return address;
}

export function makeCertificate(folder: string): { key: string; cert: string; caFile: string } {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1";
  const names = "subjectAltName=IP:127.0.0.1,DNS:id.localhost";
  const leaf = `-addext basicConstraints=CA:FALSE -addext ${names} -CA ca.crt -CAkey ca.key`;
  for (const rest of ["-subj /CN=ca -keyout ca.key -out ca.crt", `-subj /CN=id -keyout key -out cert ${leaf}`]) {
    execFileSync("openssl", `${request} ${rest}`.split(" "), { cwd: folder, stdio: "pipe" });
  }
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(`${folder}/${name}`, "utf8"));
  return { key, cert, caFile: `${folder}/ca.crt` };
}
