"""Plays the kubelet of each of the fleet's nodes, on its loopback address, for every pod's counters and logs.

It is a process of its own, so that it does not hold up the clients that are being timed.
"""

import asyncio
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path

from .cluster import Cluster
from .process import Process

PORT = 10250
BOUNDS = ["0.005", "0.01", "0.025", "0.05", "0.1", "0.25", "0.5", "1", "2.5", "5", "10", "+Inf"]
PERIOD = 10
COUNTER_FLAGS = ["--probe-metrics=kubelet", "--kubelet-insecure-tls"]


def series(passed: int) -> str:
    """The lines of one pod. Its readiness probes failed twice while it started, as most do."""
    lines = []
    for container in ("app", "proxy"):
        for probe in ("Liveness", "Readiness"):
            labels = f'container="{container}",WHICH_POD,probe_type="{probe}"'
            lines += [f'duration_seconds_bucket{{{labels},le="{bound}"}} {passed}' for bound in BOUNDS]
            lines += [
                f"duration_seconds_sum{{{labels}}} {passed / 1000}",
                f"duration_seconds_count{{{labels}}} {passed}",
            ]
            lines += [f'total{{{labels},result="successful"}} {passed}']
            lines += [f'total{{{labels},result="failed"}} 2'] * (probe == "Readiness")
    return "".join(f"prober_probe_{line}\n" for line in lines)


class Kubelets(Process):
    def __init__(self, cluster: Cluster) -> None:
        self.sign = cluster.folder / "kubelets"
        self.sign.write_text("starting")
        super().__init__([sys.executable, "-m", __name__, cluster.folder], cwd=Path(__file__).parent.parent)
        self.seconds_until(lambda: self.sign.read_text() == "listening", "the kubelets to listen")

    def wait_until_read(self) -> None:
        self.seconds_until(lambda: self.sign.read_text() == "read", "every kubelet to be read")


async def play(cluster: Cluster) -> None:
    unread, began, sign = set(cluster.pods_by_address), time.monotonic(), cluster.folder / "kubelets"
    failing = {f"/containerLogs/{pod.workload.namespace}/{pod.name}/app": pod for pod in cluster.failing}

    def log(target: str) -> str | None:
        """A request for the wrong life gets no log, so that it cannot pass for a right one."""
        pod = failing.get(target.split("?")[0])
        return pod.log() if pod and ("previous=true" in target) == (pod.exited is not None) else None

    def counters(address: str) -> str:
        lines = series(1000 + int(time.monotonic() - began) // PERIOD)
        pods = ('namespace="{}",pod="{}"'.format(*pod.split("/")) for pod in cluster.pods_by_address[address])
        return "".join(lines.replace("WHICH_POD", pod) for pod in pods)

    async def serve(request: asyncio.StreamReader, reply: asyncio.StreamWriter) -> None:
        address = reply.get_extra_info("sockname")[0]
        with suppress(OSError, EOFError):
            target = (await request.readuntil(b"\r\n\r\n")).split()[1].decode()
            wants_counters = target.startswith("/metrics/probes")
            body = ((counters(address) if wants_counters else log(target)) or "").encode()
            status = b"200 OK" if body else b"404 Not Found"
            reply.write(b"HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body))
            await reply.drain()
            if wants_counters and address in unread:
                unread.remove(address)
                if not unread:
                    sign.write_text("read")
        reply.close()

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    server = await asyncio.start_server(serve, list(unread), PORT, ssl=cluster.identity)
    sign.write_text("listening")
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(play(Cluster(Path(sys.argv[1]))))
