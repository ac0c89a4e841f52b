import { AxeBuilder } from "@axe-core/playwright";
import { expect, type BrowserContext, type Page } from "@playwright/test";

/** What went wrong in the browser during a test. The test fails on all that it has not allowed. */
export class BrowserProblems {
  private readonly seen: string[] = [];
  private readonly allowed: RegExp[] = [];

  constructor(private readonly isOwnOrigin: (origin: string) => boolean) {}

  allow(message: RegExp): void {
    this.allowed.push(message);
  }

  /** Chromium logs an error for every 4xx or 5xx, a page's own included. */
  allowStatus(...statuses: number[]): void {
    this.allow(new RegExp(`responded with a status of (${statuses.join("|")})`));
  }

  unexpected(): string[] {
    return this.seen.filter((problem) => !this.allowed.some((message) => message.test(problem)));
  }

  async watch(context: BrowserContext): Promise<void> {
    context.on("console", (message) => {
      if (!["error", "warning"].includes(message.type())) return;
      this.seen.push(`console ${message.type()}: ${message.text()} (${message.location().url})`);
    });
    context.on("weberror", (error) => this.seen.push(`page error: ${error.error().stack}`));
    context.on("request", (request) => {
      const { protocol, origin, href } = new URL(request.url());
      if (protocol.startsWith("http") && !this.isOwnOrigin(origin)) this.seen.push(`other origin: ${href}`);
    });
    await context.addInitScript(() => {
      addEventListener("securitypolicyviolation", (event) => {
        console.error(`CSP violation: ${event.violatedDirective} blocked ${event.blockedURI}`);
      });
    });
  }
}

/** No serious or critical finding of axe. It needs JavaScript on. */
export async function expectAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const findings = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
  expect(findings, `axe on ${page.url()}`).toEqual([]);
}
