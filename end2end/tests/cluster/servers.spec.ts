// Diagnoses and fixes for real servers.
import { answered, expect, httpProbe, test } from "../../support";
import { gunicorn, nginx, server } from "../../support/servers";

const port = (name, containerPort) => ({ name, containerPort });

const GRPC = `cat >serve.py <<'END'
import concurrent.futures, http.server, grpc
server = grpc.server(concurrent.futures.ThreadPoolExecutor(2))
serving = grpc.unary_unary_rpc_method_handler(lambda request, context: bytes([8, 1]))
server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("grpc.health.v1.Health", {"Check": serving})])
server.add_insecure_port("0.0.0.0:50051")
server.start()
http.server.ThreadingHTTPServer(("", 8080), http.server.BaseHTTPRequestHandler).serve_forever()
END
exec python serve.py`;

const readiness = (path, number = 8080) => ({ readinessProbe: httpProbe(path, number, { periodSeconds: 5 }) });
const redisPing = (script) => ({
  readinessProbe: { exec: { command: ["sh", "-c", script] }, periodSeconds: 5, timeoutSeconds: 5 },
});
const REDIS = "exec redis-server --requirepass example --protected-mode no";
const grpcPorts = [port("metrics", 8080), port("api", 50051)];

const CASES = [
  {
    manifest: server(
      "nginx-port",
      nginx(
        `server { listen 8080; return 404; } server { listen 9090; location = /healthz { return 200 ok; } location / { return 404; } }`,
      ),
      {
        ports: [port("http", 8080), port("status", 9090)],
        ...readiness("/healthz"),
      },
    ),
    cause: "bad-status",
    fixed: { httpGet: { port: 9090 } },
  },
  {
    manifest: server(
      "nginx-any-path",
      nginx(`server { listen 8080; location = /gone { return 404; } location / { return 200 welcome; } }`),
      readiness("/gone"),
    ),
    cause: "bad-status",
  },
  { manifest: server("gunicorn-loopback", gunicorn("127.0.0.1:8080"), readiness("/readyz")), cause: "loopback-bind" },
  {
    manifest: server(
      "gunicorn-host",
      gunicorn("0.0.0.0:8080", `environ["HTTP_HOST"].split(":")[0] in ("localhost", "127.0.0.1")`),
      readiness("/readyz"),
    ),
    cause: "bad-status",
    fixed: { httpGet: { httpHeaders: [{ name: "Host", value: "localhost" }] } },
  },
  {
    manifest: server("http-on-grpc", GRPC, { ports: [port("api", 50051)], ...readiness("/healthz", 50051) }),
    before: "wrong-protocol",
    cause: "wrong-protocol",
    fixed: { grpc: { port: 50051 } },
  },
  {
    manifest: server("grpc-wrong-port", GRPC, {
      ports: grpcPorts,
      readinessProbe: { grpc: { port: 8080 }, periodSeconds: 5, timeoutSeconds: 3 },
    }),
    cause: "wrong-protocol",
    fixed: { grpc: { port: 50051 } },
  },
  {
    manifest: server("redis-password", REDIS, redisPing("redis-cli -e ping")),
    cause: "command-failed",
    title: "Readiness probe has no valid password",
  },
];

test("nginx, Redis, gunicorn and gRPC are told apart, and each verified fix works @own-cluster", async ({
  startDashboard,
  namespace,
  apply,
}) => {
  const dashboard = await startDashboard({ args: ["-n", namespace, "--allow-exec"] });
  const unchecked = await apply(
    server("redis-unchecked", REDIS, redisPing("redis-cli ping")),
    ...CASES.map((it) => it.manifest),
  );

  const checks = CASES.map(async ({ manifest, before, cause, fixed, title }) => {
    const ref = { namespace, kind: "deployment", name: manifest.metadata.name };
    await dashboard.detail(ref, { diagnoses: [before ? { cause: before, cure: { verified: false } } : {}] }, 150_000);
    const found = await answered(200, dashboard.investigate(ref));
    const cure = fixed ? { verified: true, changes: [{ to: fixed }] } : null;
    expect(found.diagnoses, JSON.stringify(found, null, 1)).toMatchObject([{ cause, cure, ...(title && { title }) }]);
    if (!fixed) return;
    await answered(200, dashboard.edit(ref, found.diagnoses[0].cure.changes));
    await dashboard.detail(ref, { health: "healthy", pods: [{ ready: true, outdated: false }] });
  });
  await Promise.all(checks);

  await dashboard.detail(unchecked, {
    ready: 1,
    findings: expect.arrayContaining([expect.objectContaining({ rule: "cannot-fail" })]),
  });
  const tried = await dashboard.tryProbe(unchecked);
  expect(tried.json).toMatchObject({
    exitCode: 0,
    body: expect.stringContaining("NOAUTH"),
    summary: expect.stringContaining("printed an error"),
  });
});
