// An HTTP load balancer that learns of a Service's endpoints late, as a cloud's does. It runs on the node.
// Usage: node late-balancer.js KUBECTL KUBECONFIG NAMESPACE SERVICE DELAY_SECONDS
import { spawn } from "node:child_process";
import { createServer, request } from "node:http";
import { createInterface } from "node:readline";

const [kubectl, kubeconfig, namespace, service, delay] = process.argv.slice(2);
const READY = 'jsonpath={.endpoints[?(@.conditions.ready==true)].addresses[0]}{"\\n"}';
const POD_PORT = 8080;

let addresses = [];
let turn = 0;

const watch = spawn(kubectl, [
  ...["--kubeconfig", kubeconfig, "--namespace", namespace, "get", "endpointslices", "--watch"],
  ...["--selector", `kubernetes.io/service-name=${service}`, "--output", READY],
]);
createInterface(watch.stdout).on("line", (line) => {
  setTimeout(() => {
    addresses = line.split(" ").filter(Boolean);
    console.log(`endpoints: ${addresses.length}`);
  }, delay * 1000);
});
process.on("SIGTERM", () => watch.kill());
watch.on("exit", () => process.exit());

const server = createServer((incoming, answer) => {
  const host = addresses[turn++ % addresses.length];
  if (!host) return answer.writeHead(503).end();
  const headers = { "user-agent": incoming.headers["user-agent"] ?? "" };
  const call = request({ host, port: POD_PORT, path: incoming.url, headers, agent: false }, (reply) => {
    reply.on("error", () => answer.destroy()).pipe(answer.writeHead(reply.statusCode));
  });
  call.on("error", () => answer.headersSent || answer.writeHead(502).end()).end();
});
server.listen(0, "10.77.0.1", () => console.log(`listening at http://10.77.0.1:${server.address().port}`));
