// The editor and the review, in the browser.
import {
  applyButton,
  applyChange,
  card,
  container,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  live,
  openForm,
  openTab,
  openWorkload,
  podSpec,
  review,
  test,
  workload,
  type Json,
} from "../../support";

const app = (object: Json): Json => podSpec(object).containers[0];

test("an untouched form changes nothing, and a touched one only what was touched", async ({
  page,
  dashboard,
  apply,
  get,
}) => {
  const httpHeaders = [
    { name: "Host", value: " shop.example " },
    { name: "Accept", value: "" },
    { name: "Accept", value: "a\nb" },
  ];
  const readinessProbe = {
    httpGet: { path: "ready?a=1&b=2 ", port: "http", host: "10.0.0.1", scheme: "HTTPS", httpHeaders },
  };
  const command = ["sh", "-c", "\nfirst\r\nsecond\r", "", "  spaced  ", 'it\'s "quoted" \\ $(X) é\u007f', ""];
  const ref = await apply(
    deployment("odd", { container: { readinessProbe, lifecycle: { preStop: { exec: { command } } } } }),
  );
  const before = app(await get("deployment", "odd"));

  for (const action of ["Edit the readiness probe of app", "Edit the preStop hook of app", "Edit the grace period"]) {
    await openWorkload(page, dashboard, ref, "/settings");
    await openForm(page, action);
    await review(page);
    await expect(page.locator("main")).toContainText("Nothing would change");
    await expect(applyButton(page)).toHaveCount(0);
  }

  await openWorkload(page, dashboard, ref);
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Timeout").fill("4s");
  await review(page);
  await applyChange(page);
  await openTab(page, "Settings");
  await openForm(page, "Edit the preStop hook of app");
  await page.getByLabel("Program", { exact: true }).fill("ash");
  await review(page);
  await applyChange(page);
  before.readinessProbe.timeoutSeconds = 4;
  before.lifecycle.preStop.exec.command[0] = "ash";
  expect(app(await get("deployment", "odd"))).toEqual(before);
});

test("the API's rules, the findings and the timing follow each keystroke", async ({ page, dashboard, apply }) => {
  const livenessProbe = { httpGet: { path: "/healthz", port: "http" } };
  await openWorkload(page, dashboard, await apply(deployment("typed", { container: { livenessProbe } })));
  await openForm(page, "Edit the liveness probe of app");
  const [port, message, preview] = [
    page.getByLabel("Port", { exact: true }),
    page.locator("#port-message"),
    page.getByLabel("Preview"),
  ];
  await expect(message).toHaveText("http is port 8080.");
  await port.fill("70000");
  await expect(message).toHaveText("Must be between 1 and 65535.");
  await expect(port).toHaveAttribute("aria-invalid", "true");
  await expectAccessible(page);
  await port.fill("web");
  await expect(message).toContainText("no port named web");
  await expect(preview.getByRole("listitem").filter({ hasText: "unknown-port-name" })).toContainText("new");
  await page.getByLabel("gRPC").check();
  await expect(message).toHaveText("A gRPC port must be a number.");
  await page.getByLabel("HTTP", { exact: true }).check();
  await port.fill("8080");

  await page.getByRole("button", { name: "Add header" }).click();
  await expect(page.getByLabel("Header 1 name")).toBeFocused();
  await page.getByLabel("Header 1 name").fill("X Y");
  await expect(page.locator("#header-0-message")).toContainText("letters, digits and hyphens");
  await page.getByRole("button", { name: "Remove header 1" }).click();

  await page.getByLabel("Failure threshold").fill("12");
  await expect(preview).toContainText("Now: A hang is noticed in 20–31 s");
  await expect(preview).toContainText("After: A hang is noticed in 110–121 s");
  await expect(preview).toContainText("After: If it takes 90 s to start, it counts as ready");
  await page.getByLabel(/What if it takes/).fill("200");
  await expect(preview).toContainText("After: If it takes 200 s to start, the liveness probe kills it after 110–120 s");
  await expectAccessible(page);
});

test("handlers are switched, and probes and hooks are copied and removed", async ({ page, dashboard, apply, get }) => {
  const livenessProbe = httpProbe("/healthz", "http", { terminationGracePeriodSeconds: 3 });
  const pod = { initContainers: [container({ name: "side", restartPolicy: "Always", ports: [] })] };
  await openWorkload(page, dashboard, await apply(deployment("many", { container: { livenessProbe }, pod })));
  const stored = async () => podSpec(await get("deployment", "many"));
  const save = async () => {
    await review(page);
    await applyChange(page);
  };

  await page.getByLabel("Copy the liveness probe of app").click();
  await openForm(page, "To the readiness probe of side");
  await page.getByLabel("TCP").check();
  await page.getByLabel("Port", { exact: true }).fill("9000");
  await save();
  const copy = {
    tcpSocket: { port: 9000 },
    periodSeconds: 1,
    timeoutSeconds: 3,
    failureThreshold: 3,
    successThreshold: 1,
  };
  expect((await stored()).initContainers[0].readinessProbe).toEqual(copy);

  await openForm(page, "Edit the liveness probe of app");
  await page.getByLabel("gRPC").check();
  await page.getByLabel("Port", { exact: true }).fill("8080");
  await page.getByLabel("Grace on failure").fill("9");
  await save();
  const switched = (await stored()).containers[0].livenessProbe;
  expect(switched).toMatchObject({ grpc: { port: 8080 }, terminationGracePeriodSeconds: 9 });
  expect(switched.httpGet).toBeUndefined();

  await openTab(page, "Settings");
  await openForm(page, "Add the preStop hook of app");
  await page.getByLabel("Sleep for").fill("20");
  await expect(page.locator("#seconds-message")).toContainText("grace period of 5 s");
  await page.getByLabel("Pod's grace period").fill("45");
  await review(page);
  await page.getByRole("button", { name: "Edit in the form" }).click();
  await expect(page.getByLabel("Pod's grace period")).toHaveValue("45");
  await save();
  expect(await stored()).toMatchObject({
    terminationGracePeriodSeconds: 45,
    containers: [{ lifecycle: { preStop: { sleep: { seconds: 20 } } } }],
  });

  await openTab(page, "Settings");
  await page.getByRole("button", { name: "Remove the preStop hook of app" }).click();
  await applyChange(page);
  expect((await stored()).containers[0].lifecycle).toBeUndefined();
  await openTab(page, "Settings");
  await expect(card(page, "preStop hook")).toContainText("None");
});

test("someone else's change to the same probe shows both values, and keeps the draft", async ({
  page,
  dashboard,
  apply,
  get,
  kubectl,
  browserProblems,
}) => {
  browserProblems.allowStatus(409);
  await openWorkload(
    page,
    dashboard,
    await apply(deployment("shared", { container: { readinessProbe: httpProbe() } })),
  );
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Path").fill("/mine");
  await review(page);
  const theirs = [{ op: "add", path: "/spec/template/spec/containers/0/readinessProbe/periodSeconds", value: 77 }];
  await kubectl("patch", "deployment", "shared", "--type=json", "--patch", JSON.stringify(theirs));

  await applyButton(page).click();
  await expect(page.locator("section", { hasText: "Stored now" })).toContainText('"periodSeconds": 77');
  await expect(page.locator("section", { hasText: "Yours" })).toContainText("/mine");
  expect(app(await get("deployment", "shared")).readinessProbe.httpGet.path).toBe("/readyz");
  await expectAccessible(page);

  await page.getByRole("button", { name: "Review mine on top of theirs" }).click();
  await applyChange(page);
  expect(app(await get("deployment", "shared")).readinessProbe).toMatchObject({
    httpGet: { path: "/mine" },
    periodSeconds: 77,
  });
});

test("a new image after the review is shown again, scaling is not, and a reload applies nothing twice", async ({
  page,
  dashboard,
  apply,
  get,
  kubectl,
}) => {
  const shape = { container: { readinessProbe: httpProbe() }, spec: { paused: true } };
  await openWorkload(page, dashboard, await apply(deployment("moving", shape)));
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Period").fill("7");
  await review(page);
  await expect(page.locator("main")).toContainText("The rollout is paused");
  await expect(page.locator(".command pre").last()).toContainText("patch deployment moving");
  await expectAccessible(page);

  await kubectl("set", "image", "deployment/moving", "app=localhost/busybox:2");
  await applyButton(page).click();
  await expect(page.getByRole("alert")).toContainText("has changed since your review");
  expect(app(await get("deployment", "moving")).readinessProbe.periodSeconds).toBe(1);

  await kubectl("scale", "deployment/moving", "--replicas=1");
  await applyChange(page);
  const applied = await get("deployment", "moving");
  expect(app(applied)).toMatchObject({ image: "localhost/busybox:2", readinessProbe: { periodSeconds: 7 } });

  await page.reload();
  await expect(page.getByRole("status", { name: "Result" })).toContainText("Applied to");
  await expect(page.getByRole("button", { name: "Undo" })).toBeVisible();
  expect((await get("deployment", "moving")).metadata.generation).toBe(applied.metadata.generation);
});

test("a change that leaves no pod serving must be acknowledged, and the server checks that", async ({
  page,
  dashboard,
  apply,
  get,
}) => {
  const ref = await apply(deployment("single", { replicas: 1, spec: { strategy: { type: "Recreate" } } }));
  await dashboard.detail(ref, { ready: 1 });
  await openWorkload(page, dashboard, ref, "/settings");
  await openForm(page, "Edit the grace period");
  await page.getByLabel("Grace period").fill("6");
  await review(page);
  const acknowledgement = page.getByLabel("I accept");
  await acknowledgement.evaluate((box) => box.removeAttribute("required"));
  await applyButton(page).click();
  await expect(page.getByRole("alert")).toContainText("Nothing was applied");
  expect(podSpec(await get("deployment", "single")).terminationGracePeriodSeconds).toBe(5);
  await acknowledgement.check();
  await applyChange(page);
  expect(podSpec(await get("deployment", "single")).terminationGracePeriodSeconds).toBe(6);
});

test("a StatefulSet stuck on a broken pod is told the way out, which works", async ({
  page,
  dashboard,
  apply,
  kubectl,
  namespace,
}) => {
  const ref = await apply(
    workload("StatefulSet", "db", { replicas: 1, container: { readinessProbe: httpProbe("/nowhere") } }),
  );
  await openWorkload(page, dashboard, ref);
  await expect(card(page, "Readiness probe")).toContainText("failing");
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Path").fill("/readyz");
  await review(page);
  const wayOut = `--namespace ${namespace} delete pod db-0`;
  await expect(page.locator("main")).toContainText(wayOut);
  await applyChange(page);
  await expect(page.locator("#pods")).toContainText("older template");
  await expect(page.getByRole("status", { name: "Result" })).toContainText(wayOut);
  await kubectl("delete", "pod", "db-0");
  await expect(page.getByRole("status", { name: "Result" })).toContainText("Rolled out");
});

test("a field that the cluster would drop is refused beside its input", async ({
  page,
  dashboard,
  apply,
  browserProblems,
}) => {
  browserProblems.allowStatus(422);
  await openWorkload(page, dashboard, await apply(deployment("signalled")), "/settings");
  await openForm(page, "Add the stop signal of app");
  await page.getByLabel("Stop signal").fill("quit");
  await page.getByRole("button", { name: "Review change" }).click();
  await live(page);
  await expect(page.locator("#value-message")).toContainText("would drop stopSignal");
  await expect(page.getByLabel("Stop signal")).toHaveValue("quit");
});

test("credentials are hidden until revealed, and survive an edit", async ({ page, dashboard, apply, get }) => {
  const readinessProbe = httpProbe();
  readinessProbe.httpGet.httpHeaders = [{ name: "Authorization", value: "Bearer opensesame" }];
  await openWorkload(page, dashboard, await apply(deployment("guarded", { container: { readinessProbe } })));
  const expectHiddenUntilRevealed = async () => {
    await expect(page.locator("main")).not.toContainText("opensesame", { useInnerText: true });
    await page.getByLabel("Reveal credentials").check();
    await expect(page.locator("main")).toContainText("opensesame", { useInnerText: true });
  };
  await expectHiddenUntilRevealed();
  await openForm(page, "Edit the readiness probe of app");
  await expect(page.getByLabel("Header 1 value")).toHaveCSS("-webkit-text-security", "disc");
  await page.getByLabel("Reveal credentials").check();
  await expect(page.getByLabel("Header 1 value")).toHaveCSS("-webkit-text-security", "none");
  await page.getByLabel("Period").fill("5");
  await review(page);
  await expectHiddenUntilRevealed();
  await applyChange(page);
  expect(app(await get("deployment", "guarded")).readinessProbe.httpGet.httpHeaders).toEqual(
    readinessProbe.httpGet.httpHeaders,
  );
});
