import { test } from "@playwright/test";
import { kubectl } from "./kubectl";
import { FAULTS } from "./scenarios";

test("the scenarios are applied", async () => {
  await kubectl(["apply", "--filename", FAULTS]);
});
