import { expect } from "@playwright/test";
import type { Change, Reply } from "./dashboard";
import type { Json } from "./kubectl";

/** A change to a setting of a container, from what a workload's detail shows. */
export function change(detail: Json, field: string, to: Json, container = "app"): Change {
  return { container, field, from: detail.containers.find((it: Json) => it.name === container)[field], to };
}

/** A change to `terminationGracePeriodSeconds` of the pod. */
export function graceChange(detail: Json, to: number): Change {
  return { field: "terminationGracePeriodSeconds", from: detail.terminationGracePeriodSeconds, to };
}

/** The JSON of a reply that must have this status. */
export async function answered(status: number, call: Promise<Reply>): Promise<Json> {
  const reply = await call;
  expect(reply.status, `the status of: ${reply.text.slice(0, 400)}`).toBe(status);
  return reply.json;
}
