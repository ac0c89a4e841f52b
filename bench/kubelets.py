"""Plays the kubelet of each of the fleet's nodes, on its loopback address, so that every pod has counters."""

import asyncio
import resource
import time
from contextlib import suppress

from . import loop
from .cluster import Cluster

PORT = 10250
BOUNDS = ["0.005", "0.01", "0.025", "0.05", "0.1", "0.25", "0.5", "1", "2.5", "5", "10", "+Inf"]
PERIOD = 10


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


class Kubelets:
    def __init__(self, cluster: Cluster) -> None:
        self.unread = set(cluster.pods_by_address)
        self.pods = cluster.pods_by_address
        self.began = time.monotonic()
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.server = loop.run(asyncio.start_server(self.serve, list(self.pods), PORT, ssl=cluster.identity))

    def close(self) -> None:
        loop.LOOP.call_soon_threadsafe(self.server.close)

    async def serve(self, request: asyncio.StreamReader, reply: asyncio.StreamWriter) -> None:
        address = reply.get_extra_info("sockname")[0]
        lines = series(1000 + int(time.monotonic() - self.began) // PERIOD)
        pods = ('namespace="{}",pod="{}"'.format(*pod.split("/")) for pod in self.pods[address])
        body = "".join(lines.replace("WHICH_POD", pod) for pod in pods).encode()
        with suppress(OSError, EOFError):
            await request.readuntil(b"\r\n\r\n")
            reply.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
            await reply.drain()
            self.unread.discard(address)
        reply.close()
