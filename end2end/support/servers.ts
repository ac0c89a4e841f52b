// Real servers, run in the busybox image from a folder of the node.
import { existsSync } from "node:fs";
import type { Json } from "./kubectl";
import { serversFolder } from "./settings";
import { deployment, type Shape } from "./workloads";

const FOLDERS = [serversFolder, "/lib", "/lib64", "/usr/lib"].filter((path) => existsSync(path));

export function server(name: string, script: string, container: Json = {}, shape: Shape = {}): Json {
  const env = [{ name: "PATH", value: `/bin:${serversFolder}/bin:${serversFolder}/sbin` }];
  const volumeMounts = FOLDERS.map((mountPath, index) => ({ name: `host-${index}`, mountPath, readOnly: true }));
  const volumes = FOLDERS.map((path, index) => ({ name: `host-${index}`, hostPath: { path } }));
  const command = ["sh", "-c", `cd /tmp; echo root:x:0:0::/: >/etc/passwd; echo root:x:0: >/etc/group\n${script}`];
  return deployment(name, {
    replicas: 1,
    ...shape,
    container: { command, env, volumeMounts, ...container },
    pod: { volumes, ...shape.pod },
  });
}

export const nginx = (servers: string): string => `cat >nginx.conf <<'END'
user root; daemon off; pid /tmp/nginx.pid; events {}
http {
  access_log off;
  ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path /tmp/${kind};`).join(" ")}
  ${servers}
}
END
exec nginx -e stderr -c /tmp/nginx.conf`;

/** It serves `path`, and answers 400 unless the Python `condition` holds. */
export const gunicorn = (bind: string, condition = "True", path = "/readyz"): string => `cat >site_app.py <<'END'
import os
def app(environ, start):
    status = "400 Bad Request" if not (${condition}) else "200 OK" if environ["PATH_INFO"] == "${path}" else "404 Not Found"
    start(status, [])
    return [status.encode()]
END
exec gunicorn --bind ${bind} site_app:app`;
