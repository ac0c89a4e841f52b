// People who reach a dashboard through a sign-in proxy, and the RBAC that they and the dashboard hold.
import { randomBytes } from "node:crypto";
import { may, readRules, type Rule } from "./accounts";
import type { Call, Dashboard, Reply } from "./dashboard";
import type { Json } from "./kubectl";

const RBAC = "rbac.authorization.k8s.io";

export const BEHIND_PROXY = ["--auth", "proxy", "--trusted-proxy", "127.0.0.1"];
export const MAY_REVIEW: Rule = {
  apiGroups: ["authorization.k8s.io"],
  resources: ["subjectaccessreviews"],
  verbs: ["create"],
};
/** What an installation that may edit holds: no right to patch, read a log or reach a pod. */
export const INSTALLED: Rule[] = [
  ...readRules("pods/log"),
  MAY_REVIEW,
  may(["impersonate"], "users"),
  may(["impersonate"], "groups"),
];

export class Person {
  readonly user: string;
  readonly headers: Record<string, string>;

  constructor(role: string, groups: string[] = []) {
    this.user = `${role}-${randomBytes(3).toString("hex")}@example.com`;
    this.headers = { "x-forwarded-user": this.user, "x-forwarded-groups": groups.join(",") };
  }

  ask(dashboard: Dashboard, path: string, call: Call = {}): Promise<Reply> {
    return dashboard.request(path, { ...call, headers: { ...call.headers, ...this.headers } });
  }

  async read(dashboard: Dashboard, path: string): Promise<Json> {
    return (await this.ask(dashboard, path)).json;
  }

  /** A Role and its binding, both named as the person is. */
  role(rules: Rule[], namespace?: string): Json[] {
    return role({ kind: "User", name: this.user }, rules, namespace);
  }
}

export function role(subject: { kind: string; name: string }, rules: Rule[], namespace?: string): Json[] {
  const metadata = { name: subject.name, namespace };
  const roleRef = { apiGroup: RBAC, kind: "Role", name: subject.name };
  return [
    { apiVersion: `${RBAC}/v1`, kind: "Role", metadata, rules },
    { apiVersion: `${RBAC}/v1`, kind: "RoleBinding", metadata, roleRef, subjects: [subject] },
  ];
}
