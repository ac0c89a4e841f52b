import type { FullResult, Reporter, Suite } from "@playwright/test/reporter";

/** Fails a run in which any test was skipped. */
export default class NoSkips implements Reporter {
  private suite?: Suite;

  onBegin(_config: unknown, suite: Suite): void {
    this.suite = suite;
  }

  async onEnd(result: FullResult): Promise<Pick<FullResult, "status">> {
    const skipped = this.suite?.allTests().filter((test) => test.outcome() === "skipped") ?? [];
    if (result.status !== "passed" || skipped.length === 0) return { status: result.status };
    for (const test of skipped) console.error(`CI may skip nothing, but skipped: ${test.title}`);
    return { status: "failed" };
  }
}
