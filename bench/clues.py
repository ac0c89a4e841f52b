"""Whether the list of workloads has the clue of every failing one."""

import json

from .cluster import Cluster
from .process import Process
from .relay import Relay
from .web import get

PAGE = 500


def lacking(cluster: Cluster, port: int) -> list[str]:
    """The failing workloads whose rows do not say what their logs mean. Failing ones are sorted first."""
    titles: dict[str, str] = {}
    for offset in range(0, len(cluster.failing), PAGE):
        query = f"sort=health&offset={offset}&limit={min(PAGE, len(cluster.failing))}"
        rows = json.loads(get(port, f"/api/v1/workloads?{query}") or '{"items": []}')["items"]
        titles |= {row["name"]: row["title"] or "" for row in rows}
    return [pod.workload.name for pod in cluster.failing if pod.fault.in_title not in titles.get(pod.workload.name, "")]


def wait(cluster: Cluster, dashboard: Process, port: int, relay: Relay) -> float:
    """Returns the seconds since the start. It asks only at the end, because the rows of an open list are read first."""
    pods = {pod.name for pod in cluster.failing}

    def were_asked_for() -> bool:
        return pods <= {pod for _, pod in relay.log_requests}

    dashboard.seconds_until(were_asked_for, "a request for every failing pod's log", patience=300 + len(pods))
    return dashboard.seconds_until(lambda: not lacking(cluster, port), "every clue to be in the list", patience=30)
