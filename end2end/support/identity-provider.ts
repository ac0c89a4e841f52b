// A real OpenID Connect provider on loopback, whose login page asks only for a name.
import type { Page } from "@playwright/test";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import Provider, { type JWK } from "oidc-provider";
import type { Json } from "./kubectl";
import { Loopback } from "./loopback";

export const CLIENT = { id: "probescope", secret: "a-secret-of-the-test-client" };

const LOGIN_PAGE = `<!DOCTYPE html><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>Login <input name="login"></label><button>Log in</button></form>`;

export interface ProviderOptions {
  redirectUris: string[];
  /** Claims by login. Each is laid over `sub: "id-LOGIN"` and a verified `LOGIN@example.test`. */
  users?: Record<string, Json>;
  /** Leaves all claims but `sub` out of the ID token. */
  userinfoOnly?: boolean;
  /** In its issuer, in place of 127.0.0.1. */
  host?: string;
  tls?: { key: string; cert: string };
}

export class IdentityProvider {
  /** While true, every request gets a 503. */
  down = false;
  /** While true, a request for a token on a used connection is lost, as if that connection's idle time had just ended. */
  dropsUsedConnections = false;
  private readonly usedConnections = new WeakSet<object>();
  readonly loopback: Loopback;
  private provider!: Provider;
  private serve!: RequestListener;

  private constructor(private readonly options: ProviderOptions) {
    const listener: RequestListener = (request, response) => this.handle(request, response);
    this.loopback = new Loopback(options.tls ? createTlsServer(options.tls, listener) : createServer(listener));
  }

  /** End it with `loopback.close()`. */
  static async start(options: ProviderOptions): Promise<IdentityProvider> {
    const provider = new IdentityProvider(options);
    await provider.loopback.listen();
    provider.rotateKey();
    return provider;
  }

  get issuer(): string {
    const { tls, host = "127.0.0.1" } = this.options;
    return `${tls ? "https" : "http"}://${this.loopback.address.replace("127.0.0.1", host)}`;
  }

  /** From now on it signs with a new key, and publishes no other. */
  rotateKey(): void {
    const { redirectUris, users = {}, userinfoOnly = false } = this.options;
    const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" }) as JWK;
    this.provider = new Provider(this.issuer, {
      clients: [{ client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: redirectUris }],
      jwks: { keys: [{ ...key, kid: randomUUID() }] },
      cookies: { keys: ["the provider's cookie key"] },
      pkce: { required: () => true },
      claims: { email: ["email", "email_verified"], profile: ["preferred_username", "groups", "roles"] },
      conformIdTokenClaims: userinfoOnly,
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      // Its own pages load fonts from the internet.
      features: { devInteractions: { enabled: false }, rpInitiatedLogout: { enabled: false } },
      renderError: (context, error) => void (context.body = error),
      findAccount: (_, sub) => {
        const login = sub.replace(/^id-/, "");
        const usual = { sub, email: `${login}@example.test`, email_verified: true, preferred_username: login };
        return { accountId: sub, claims: () => ({ ...usual, ...users[login] }) };
      },
    });
    this.serve = this.provider.callback();
  }

  private handle(request: IncomingMessage, response: ServerResponse): void {
    const isLost = this.dropsUsedConnections && request.url === "/token" && this.usedConnections.has(request.socket);
    this.usedConnections.add(request.socket);
    if (isLost) request.socket.destroy();
    else if (this.down) response.writeHead(503).end();
    else if (!request.url?.startsWith("/interaction/")) this.serve(request, response);
    else if (request.method === "GET") response.writeHead(200, { "content-type": "text/html" }).end(LOGIN_PAGE);
    else this.accept(request, response).catch((error) => response.writeHead(500).end(String(error)));
  }

  /** An empty login is a user who declines. */
  private async accept(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const login = new URLSearchParams(await text(request)).get("login");
    if (!login) return this.provider.interactionFinished(request, response, { error: "access_denied" });
    const { params } = await this.provider.interactionDetails(request, response);
    const accountId = `id-${login}`;
    const grant = new this.provider.Grant({ accountId, clientId: CLIENT.id });
    grant.addOIDCScope(String(params.scope));
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    await this.provider.interactionFinished(request, response, result);
  }
}

/** On the provider's login page. */
export async function logIn(page: Page, login: string): Promise<void> {
  await page.getByLabel("Login").fill(login);
  await page.getByRole("button", { name: "Log in" }).click();
}
