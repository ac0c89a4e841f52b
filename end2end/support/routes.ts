// Every route that the server has, found without being told of any.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { end2end } from "./settings";

const SOURCE = join(end2end, "../server/src");

const withoutTests = (text: string): string => text.split("#[cfg(test)]\nmod tests {")[0];

/** Such as `POST /workloads/{namespace}/{kind}/{name}/edit`. Routes of the API are in `paths` of its document. */
export function allRoutes(paths: Record<string, object>): string[] {
  const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".rs"));
  const source = files.map((file) => withoutTests(readFileSync(join(SOURCE, file), "utf8"))).join("\n");
  const declared = source
    .split(/\.route\(\s*/)
    .slice(1)
    .flatMap((rest) => {
      const [, literal, constant, handlers] =
        /^(?:"([^"]+)"|(\w+)),([^;]*?)(?:\n\s*\.(?:\w*layer|merge)|;|\n}|$)/.exec(rest) ?? [];
      const path = literal ?? new RegExp(`const ${constant}: &str = "([^"]+)"`).exec(source)?.[1];
      const methods = [...(handlers ?? "").matchAll(/(?:^\s*|\)\s*\.)(get|post|put|patch|delete|any)\(/g)];
      if (!path || methods.length === 0) throw new Error(`This route cannot be read: ${rest.slice(0, 80)}`);
      return methods.map(([, method]) => `${method.toUpperCase()} ${path}`);
    });
  const documented = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  return [...new Set([...declared, ...documented])].sort();
}
