"""The runs of probescope itself."""

import json
import subprocess
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from . import browser, live
from .cluster import Cluster
from .kubelets import Kubelets
from .process import IDLE_SECONDS, Process, environment, free_port, megabytes
from .relay import Relay
from .table import Figures
from .web import get, p95_milliseconds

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
            "workload page, ms": p95_milliseconds(self.port, (it.page for it in self.cluster.spread(200))),
            "rows in the HTML itself": (get(self.port, "/") or b"").count(b"data-row"),
        }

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


def without_kubelets(binary: Path, cluster: Cluster) -> Figures:
    """The conditions of the peers: nothing changes, not even a counter."""
    with Dashboard(binary, cluster, "--probe-metrics=off") as dashboard:
        dashboard.sync()
        figures = dashboard.idle("idle")
        dashboard.relist()
        return figures | {"peak without counters, MB": dashboard.peak_megabytes()}


def with_kubelets(binary: Path, cluster: Cluster, in_browser: bool) -> Figures:
    flags = ["--probe-metrics=kubelet", "--kubelet-insecure-tls"]
    with Kubelets(cluster) as kubelets, Dashboard(binary, cluster, *flags) as dashboard:
        figures = dashboard.sync() | {"peak after the sync, MB": dashboard.peak_megabytes()}
        figures |= dashboard.pages() | (browser.measure(dashboard.port) if in_browser else {})
        figures |= dashboard.idle("reading counters")
        kubelets.wait_until_read()
        if dashboard.fleet("sort=-namespace")["items"][0]["probes"]["liveness"]["passed"] is None:
            raise RuntimeError("the counters have not reached the rows")
        figures["peak before the relist, MB"] = dashboard.peak_megabytes()
        dashboard.relist()
        figures["peak, MB"] = dashboard.peak_megabytes()
        figures["of that, the program's own files, MB"] = megabytes(dashboard.child.pid, "RssFile")
        # Playing them would take from the same cores as the API server and the 200 clients.
        kubelets.child.kill()
        figures |= live.measure(cluster, dashboard, dashboard.port, dashboard.relay)
        return figures | {"peak with 200 streams, MB": dashboard.peak_megabytes()}
