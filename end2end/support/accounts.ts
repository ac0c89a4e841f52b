// Service accounts with chosen RBAC rules.
import { expect } from "@playwright/test";
import { randomBytes } from "node:crypto";
import { applyIn, getIn, kubectl } from "./kubectl";

const RBAC = "rbac.authorization.k8s.io";
const GROUPS: Record<string, string[]> = {
  deployments: ["apps"],
  statefulsets: ["apps"],
  daemonsets: ["apps"],
  replicasets: ["apps"],
  controllerrevisions: ["apps"],
  cronjobs: ["batch"],
  jobs: ["batch"],
  replicationcontrollers: [""],
  pods: [""],
  "pods/log": [""],
  services: ["", "serving.knative.dev"],
  clowdapps: ["cloud.redhat.com"],
  clusterserviceversions: ["operators.coreos.com"],
  rollouts: ["argoproj.io"],
  clonesets: ["apps.kruise.io"],
  deploymentconfigs: ["apps.openshift.io"],
  events: ["", "events.k8s.io"],
};

export interface Rule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

export interface Rights {
  /** In the test's namespace. */
  rules?: Rule[];
  /** In every namespace. */
  clusterRules?: Rule[];
}

export function may(verbs: string[], resource: string, resourceNames?: string[]): Rule {
  return { apiGroups: GROUPS[resource] ?? [""], resources: [resource], verbs, resourceNames };
}

/** Reading all that the dashboard shows, but for the resources named. */
export function readRules(...except: string[]): Rule[] {
  const resources = Object.keys(GROUPS).filter((resource) => !except.includes(resource));
  return resources.map((resource) => may(["get", "list", "watch"], resource));
}

export class ServiceAccount {
  private constructor(
    private readonly namespace: string,
    /** As the API server names it. */
    readonly user: string,
    readonly token: string,
  ) {}

  static async create(namespace: string): Promise<ServiceAccount> {
    const name = `user-${randomBytes(3).toString("hex")}`;
    await kubectl(["--namespace", namespace, "create", "serviceaccount", name]);
    const token = await kubectl(["--namespace", namespace, "create", "token", name]);
    return new ServiceAccount(namespace, `system:serviceaccount:${namespace}:${name}`, token.trim());
  }

  /** Adds rights, and returns once they are in force. */
  async grant({ rules = [], clusterRules = [] }: Rights): Promise<void> {
    await this.bind("Role", rules);
    await this.bind("ClusterRole", clusterRules);
  }

  private async bind(kind: "Role" | "ClusterRole", rules: Rule[]): Promise<void> {
    if (rules.length === 0) return;
    const { namespace, user } = this;
    const name = `${namespace}-${randomBytes(3).toString("hex")}`;
    // Owned by the namespace, so that cluster-wide roles go with it.
    const { uid } = (await getIn(namespace, "namespace", namespace)).metadata;
    const metadata = { name, ownerReferences: [{ apiVersion: "v1", kind: "Namespace", name: namespace, uid }] };
    const binding = { roleRef: { apiGroup: RBAC, kind, name }, subjects: [{ kind: "User", name: user }] };
    await applyIn(namespace, [
      { apiVersion: `${RBAC}/v1`, kind, metadata, rules },
      { apiVersion: `${RBAC}/v1`, kind: `${kind}Binding`, metadata, ...binding },
    ]);
    await expect.poll(() => this.holds(rules[0], kind === "Role" ? namespace : "")).toBe(true);
  }

  private async holds(rule: Rule, namespace: string): Promise<boolean> {
    const [resource, subresource] = rule.resources[0].split("/");
    const [group, verb, name] = [rule.apiGroups[0], rule.verbs[0], rule.resourceNames?.[0]];
    const spec = { user: this.user, resourceAttributes: { namespace, group, resource, subresource, verb, name } };
    const review = JSON.stringify({ apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview", spec });
    const path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    return JSON.parse(await kubectl(["create", "--raw", path, "--filename", "-"], review)).status.allowed;
  }
}
