"""The runs of probescope itself."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from . import browser, clues, live
from .cluster import Cluster
from .kubelets import COUNTER_FLAGS, Kubelets
from .logs import most_in_a_second
from .process import IDLE_SECONDS, Process, environment, free_port, megabytes
from .relay import Relay
from .table import Figures
from .web import get, milliseconds, p95, p95_milliseconds

SORTS = ["health", "name", "-namespace", "pods", "restarts"]
SEARCHES = ["service-0", "team-0", "service+team", "service-000"]


class Dashboard(Process):
    """It reaches the API server through a relay of its own."""

    def __init__(self, binary: Path, cluster: Cluster, *flags: str) -> None:
        self.cluster, self.port = cluster, free_port()
        self.kubeconfig = cluster.folder / "relayed.kubeconfig"
        self.relay = self.new_relay()
        command: list[str | Path] = [binary, "--no-browser", f"--listen=127.0.0.1:{self.port}", *flags]
        variables = environment(cluster.folder, KUBECONFIG=str(self.kubeconfig), RUST_LOG="error")
        super().__init__(command, env=variables, stdout=subprocess.DEVNULL)

    def new_relay(self) -> Relay:
        relay = Relay(self.cluster)
        self.kubeconfig.write_text(
            self.cluster.kubeconfig.read_text().replace(f":{self.cluster.port}", f":{relay.port}")
        )
        return relay

    def fleet(self, query: str = "") -> dict[str, Any]:
        return dict(json.loads(get(self.port, f"/api/v1/workloads?limit=1&{query}") or '{"total": 0}'))

    def sync(self) -> Figures:
        def rows(least: int, query: str = "") -> float:
            return self.seconds_until(lambda: self.fleet(query)["total"] >= least, f"{least} rows")

        moments = {
            "first rows, s": rows(1),
            "first pod states, s": rows(1, "health=healthy"),
            "all workloads, s": rows(len(self.cluster.workloads)),
            "synced, s": self.seconds_until(lambda: get(self.port, "/startz"), "the first sync"),
        }
        if self.fleet("health=unknown")["total"] > 0:
            raise RuntimeError("it says that it is synced, but has rows of unknown health")
        return moments | {
            "sync, CPU s": self.cpu_seconds(),
            "sync, requests": len(self.relay.requests),
            "sync, MB received": self.relay.received / 1e6,
        }

    def pages(self) -> Figures:
        # No two are alike, so none is answered from what an earlier one left.
        fleet = [f"/?q={search}&sort={sort}&offset={it}" for search in SEARCHES for sort in SORTS for it in range(10)]
        return {
            "fleet page, ms": p95_milliseconds(self.port, fleet),
            "rows in the HTML itself": (get(self.port, "/") or b"").count(b"data-row"),
        }

    def workload_pages(self, are_failing: bool) -> list[float]:
        failing = {pod.workload for pod in self.cluster.failing}
        return [milliseconds(self.port, it.page) for it in self.cluster.spread(200) if (it in failing) == are_failing]

    def idle(self, label: str) -> Figures:
        """With the fleet page open."""
        with closing(live.Stream(self.port, "/live/fleet")):
            time.sleep(5)
            requests, received = len(self.relay.requests), self.relay.received
            return {
                f"{label}, % of a core": self.percent_of_a_core(),
                f"{label}, requests a second": (len(self.relay.requests) - requests) / IDLE_SECONDS,
                f"{label}, kB a second": (self.relay.received - received) / 1000 / IDLE_SECONDS,
                "watches held": self.relay.watches(),
            }

    def relist(self) -> None:
        """Resource versions mean nothing at another address, so a move makes it list everything again."""
        old, self.relay = self.relay, self.new_relay()
        old.close()
        self.seconds_until(lambda: self.relay.watched() >= old.watched(), "the relist", pause=0.5)
        if self.relay.received < self.cluster.pods * 50:
            raise RuntimeError("it did not list again")


def without_counters(binary: Path, cluster: Cluster) -> Figures:
    """The conditions of the peers: nothing changes, not even a counter."""
    with Kubelets(cluster), Dashboard(binary, cluster, "--probe-metrics=off") as dashboard:
        dashboard.sync()
        # It is not idle until it has read the logs.
        clues.wait(cluster, dashboard, dashboard.port, dashboard.relay)
        figures = dashboard.idle("idle")
        dashboard.relist()
        return figures | {"peak without counters, MB": dashboard.peak_megabytes()}


def with_counters(binary: Path, cluster: Cluster, in_browser: bool) -> Figures:
    with (
        ThreadPoolExecutor(1) as beside,
        Kubelets(cluster) as kubelets,
        Dashboard(binary, cluster, *COUNTER_FLAGS) as dashboard,
    ):
        has_clues = beside.submit(clues.wait, cluster, dashboard, dashboard.port, dashboard.relay)
        figures = dashboard.sync() | {"peak after the sync, MB": dashboard.peak_megabytes()}
        figures |= dashboard.pages()
        pages = dashboard.workload_pages(are_failing=False)
        figures |= browser.measure(dashboard.port) if in_browser else {}
        figures |= dashboard.idle("reading counters")
        figures["all clues, s"] = has_clues.result()
        # Any earlier, these pages would time the limit on log requests, and would fetch the clues for the list.
        figures["workload page, ms"] = p95(pages + dashboard.workload_pages(are_failing=True))
        kubelets.wait_until_read()
        if dashboard.fleet("sort=-namespace")["items"][0]["probes"]["liveness"]["passed"] is None:
            raise RuntimeError("the counters have not reached the rows")
        figures["peak before the relist, MB"] = dashboard.peak_megabytes()
        first_relay = dashboard.relay
        dashboard.relist()
        moments = [at for relay in (first_relay, dashboard.relay) for at, _ in relay.log_requests]
        figures |= {"log requests": len(moments), "most log requests, a second": most_in_a_second(moments)}
        figures["peak, MB"] = dashboard.peak_megabytes()
        figures["of that, the program's own files, MB"] = megabytes(dashboard.child.pid, "RssFile")
        # Playing them would take from the same cores as the API server and the 200 clients.
        kubelets.child.kill()
        figures |= live.measure(cluster, dashboard, dashboard.port, dashboard.relay)
        return figures | {"peak with 200 streams, MB": dashboard.peak_megabytes()}
