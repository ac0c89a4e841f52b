"""A fleet in which every workload crashes, as after the loss of a service that many need."""

import json
import time
from pathlib import Path

from .. import logs
from .api_server import ApiServer
from .dashboard import Dashboard
from .figure import Figure
from .load import DEPLOYMENTS, PER_NAMESPACE
from .objects import LIFE_SECONDS, crashed, deployment, service, workload

OUTSIDE = "192.0.2.7"
# The workloads have these in turn. A rejected password costs a second request, for the pod's spec. An address outside
# the cluster is looked for in every namespace.
FAULTS = [logs.refused_by("stock.shared"), logs.rejected_password(), logs.refused_by(OUTSIDE)]
IN_TITLES = ["which has no pods", FAULTS[1].in_title, OUTSIDE]
VISITS = 18
# It is no multiple of the dashboard's own rhythm, so the visits fall on different moments of that.
PAUSE_SECONDS = 1.25


def place(number: int) -> tuple[str, str]:
    return f"team-{number // PER_NAMESPACE:04}", f"app-{number:05}"


def fleet(is_failing: bool) -> ApiServer:
    api, exited = ApiServer(), int(time.time())
    api.put(service("shared", "stock"), workload("Deployment", "shared", "stock", 0))
    for number in range(DEPLOYMENTS):
        made = deployment(*place(number))
        api.put(service(*place(number)))
        api.put(*(crashed(it, exited) if is_failing and it["kind"] == "Pod" else it for it in made))
    texts = [logs.text(fault, exited, LIFE_SECONDS) for fault in FAULTS]
    api.log_of = lambda pod: texts[int(pod.split("-")[1]) % len(FAULTS)]
    return api


def visit(dashboard: Dashboard, api: ApiServer, number: int, is_failing: bool) -> float:
    """Returns the seconds of the first request for a workload whose log has not had its turn."""
    namespace, name = place(number)
    if any(pod.startswith(name) for _, pod in api.log_requests):
        raise RuntimeError(f"the log of {name} was read before its visit")
    began = time.monotonic()
    page = dashboard.page(f"/api/v1/workloads/{namespace}/deployment/{name}")
    seconds, diagnoses = time.monotonic() - began, json.loads(page)["diagnoses"]
    if is_failing and not any(it["clues"] and IN_TITLES[number % len(FAULTS)] in it["title"] for it in diagnoses):
        raise RuntimeError(f"the first answer for {name} lacks its clue: {[it['title'] for it in diagnoses]}")
    return seconds


def run(binary: Path, api: ApiServer, is_failing: bool) -> tuple[list[float], float, float]:
    """Returns the seconds of each visit, the peak memory, and the CPU seconds since the start."""
    with Dashboard(binary, api) as dashboard:
        dashboard.open("/live/fleet")
        visits = []
        for number in range(DEPLOYMENTS - VISITS, DEPLOYMENTS):
            time.sleep(PAUSE_SECONDS)
            visits.append(visit(dashboard, api, number, is_failing))
        return visits, dashboard.peak_megabytes(), dashboard.cpu_seconds()


def measure(binary: Path) -> list[Figure]:
    api = fleet(is_failing=True)
    visits, peak, cpu = run(binary, api, is_failing=True)
    _, healthy_peak, healthy_cpu = run(binary, fleet(is_failing=False), is_failing=False)
    if len(api.log_requests) <= VISITS:
        raise RuntimeError("no log was read unasked")
    slowest = [max(visits[(fault - DEPLOYMENTS + VISITS) % len(FAULTS) :: len(FAULTS)]) for fault in range(len(FAULTS))]
    return [
        Figure("most log requests in a second", logs.most_in_a_second([at for at, _ in api.log_requests]), 5),
        Figure("slowest first request, with a clue that leads to the Service: seconds", slowest[0], 0.5),
        Figure("slowest first request, with a clue that needs the pod's spec: seconds", slowest[1], 0.5),
        Figure("slowest first request, with a clue that leads out of the cluster: seconds", slowest[2], 0.5),
        Figure(f"peak memory, {peak:.0f} MB, over {healthy_peak:.0f} MB when healthy", peak / healthy_peak),
        Figure(f"CPU, {cpu:.1f} s, over {healthy_cpu:.1f} s when healthy", cpu / healthy_cpu),
    ]
