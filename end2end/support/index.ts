export { expect } from "@playwright/test";
export { may, readRules } from "./accounts";
export { expectAccessible } from "./browser";
export { answered, change, graceChange } from "./changes";
export { apiPath, pagePath, type Change, type Dashboard, type Ref } from "./dashboard";
export { test } from "./fixtures";
export { runAsAdmin, type Json } from "./kubectl";
export { container, deployment, httpProbe, podSpec, service, workload } from "./workloads";
export { applyButton, applyChange, card, live, openForm, openTab, openWorkload, review, withoutReload } from "./pages";
