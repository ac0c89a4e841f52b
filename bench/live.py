"""How long a pod's change takes to reach the open pages that show it.

A change gives one pod a restart count that no other has had, so any page that shows the number has got the change.
"""

import asyncio
import math
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from . import loop
from .cluster import Cluster, Workload
from .process import Process
from .relay import Relay
from .table import Figures
from .web import p95

CHANGING = 100
SECONDS = 20
SENDERS = 10
FIRST_COUNT = 7_000_000
ON_A_PAGE = re.compile(rb">(70\d{5})<")
IN_A_WATCH = re.compile(rb'"restartCount":(70\d{5})')


class Sightings:
    """When each change was first seen in a flow of bytes."""

    def __init__(self, count: re.Pattern[bytes]) -> None:
        self.count, self.tail = count, b""
        self.first: dict[int, float] = {}

    def search(self, data: bytes) -> None:
        now, data = time.monotonic(), self.tail + data
        for count in self.count.findall(data):
            self.first.setdefault(int(count) - FIRST_COUNT, now)
        self.tail = data[-32:]


def addresses(changing: list[Workload]) -> list[str]:
    """200 streams, no two alike: the page of each changing workload, 50 namespaces, and 50 views of the whole fleet."""
    views = ["sort=health", "sort=restarts", "q=service", "health=failing", "q=team-0&lacks=startup"]
    return [
        *(f"{workload.page}/live" for workload in changing),
        *(f"/live/fleet?namespace={workload.namespace}" for workload in changing[::2]),
        *(f"/live/fleet?{view}&offset={offset}" for view in views for offset in range(10)),
    ]


class Stream(asyncio.Protocol):
    def __init__(self, port: int, address: str) -> None:
        self.request = f"GET {address} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode()
        self.is_open = False
        self.sightings = Sightings(ON_A_PAGE)
        self.seen = self.sightings.first
        self.transport, _ = loop.run(loop.LOOP.create_connection(lambda: self, "127.0.0.1", port))
        loop.LOOP.call_soon_threadsafe(self.transport.write, self.request)

    def data_received(self, data: bytes) -> None:
        self.is_open = self.is_open or b"data:" in data
        self.sightings.search(data)

    def close(self) -> None:
        loop.LOOP.call_soon_threadsafe(self.transport.close)

    def delays(self, began: list[float]) -> list[float]:
        """For each change to a workload that it shows. One that was skipped waits for the next, or for ever."""
        if b"sort=restarts" in self.request:
            # Here each change pushes another off the page, which is then not due on it.
            return [arrival - began[change] for change, arrival in self.seen.items()]
        delays = []
        for workload in {change % CHANGING for change in self.seen}:
            arrival = math.inf
            for change in reversed(range(workload, len(began), CHANGING)):
                arrival = min(arrival, self.seen.get(change, math.inf))
                delays.append(arrival - began[change])
        return delays


def set_restarts(cluster: Cluster, changing: list[Workload], counts: list[int], pace: float) -> list[float]:
    """Gives the workloads the counts in turn, `pace` seconds apart. Returns when each request was sent."""
    sent, began = [0.0] * len(counts), time.monotonic()

    def send(first: int) -> None:
        with closing(cluster.connect()) as connection:
            for change in range(first, len(counts), SENDERS):
                time.sleep(max(0, began + change * pace - time.monotonic()))
                workload = changing[change % len(changing)]
                path = f"/api/v1/namespaces/{workload.namespace}/pods/{workload.name}-5d9c-p0/status"
                patch = [{"op": "replace", "path": "/status/containerStatuses/0/restartCount", "value": counts[change]}]
                sent[change] = time.monotonic()
                cluster.ask(connection, path, patch).read()

    with ThreadPoolExecutor(SENDERS) as threads:
        list(threads.map(send, range(SENDERS)))
    return sent


def measure(cluster: Cluster, dashboard: Process, port: int, relay: Relay) -> Figures:
    changing = cluster.spread(CHANGING)
    set_restarts(cluster, changing, [1] * CHANGING, 0)
    streams = [Stream(port, address) for address in addresses(changing)]
    dashboard.seconds_until(lambda: all(stream.is_open for stream in streams), "the streams to open")
    cpu, watch = dashboard.cpu_seconds(), Sightings(IN_A_WATCH)
    relay.overhear = watch.search
    sent = set_restarts(cluster, changing, [FIRST_COUNT + it for it in range(CHANGING * SECONDS)], 1 / CHANGING)
    cpu, took = dashboard.cpu_seconds() - cpu, max(sent) - min(sent)
    time.sleep(2)
    # One that was missed, by being cut in two on the wire, counts from when it was sent.
    reached = [watch.first.get(change, at) for change, at in enumerate(sent)]
    for stream in streams:
        stream.close()
    set_restarts(cluster, changing, [0] * CHANGING, 0)
    if not all(stream.seen for stream in streams):
        raise RuntimeError(f"no change reached {[stream.request for stream in streams if not stream.seen]}")
    return {
        "change to page, ms": p95(delay for stream in streams for delay in stream.delays(reached)) * 1000,
        "patch sent to page, ms": p95(delay for stream in streams for delay in stream.delays(sent)) * 1000,
        "changes a second": (len(sent) - 1) / took,
        "under those changes, % of a core": cpu / took * 100,
    }
