"""The CPU and memory of large shapes, each as a ratio to a plain shape."""

import json
import os
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from ..process import megabytes
from ..web import get
from .api_server import ApiServer
from .dashboard import Dashboard
from .objects import Object, deployment, failure, pod, service, workload

DEPLOYMENTS = 5_000
PER_NAMESPACE = 50


def paced(per_second: int, seconds: int) -> Iterator[int]:
    began = time.monotonic()
    for step in range(per_second * seconds):
        time.sleep(max(0, began + step / per_second - time.monotonic()))
        yield step


def fleet(size: int, per_namespace: int = PER_NAMESPACE, old_replica_sets: int = 0) -> ApiServer:
    api = ApiServer()
    for number in range(size):
        namespace, name = f"team-{number // per_namespace:04}", f"app-{number:05}"
        api.put(service(namespace, name), *deployment(namespace, name, old_replica_sets))
    return api


def viewers(binary: Path) -> float:
    def cpu_seconds(pods: int, pages: int) -> float:
        api, agents = ApiServer(), workload("DaemonSet", "tools", "agent", pods)
        failing = [pod(agents, number, ready=False) for number in range(pods)]
        api.put(agents, *failing, *map(failure, failing))
        with Dashboard(binary, api) as dashboard:
            streams = [dashboard.open("/workloads/tools/daemonset/agent/live") for _ in range(pages)]
            before = dashboard.cpu_seconds()
            for number in paced(10, 20):
                api.put(pod(agents, number))
            if min(map(len, streams)) < 5:
                raise RuntimeError("a page was not kept up to date")
            return dashboard.cpu_seconds() - before

    return cpu_seconds(5_000, 20) / cpu_seconds(500, 1)


def searches(binary: Path) -> float:
    """Each search is new, as while users type, and each answer is compressed."""
    with Dashboard(binary, fleet(500)) as dashboard:
        get(dashboard.port, "/api/v1/workloads")
        before = dashboard.peak_megabytes()
        for number in range(450):
            if not get(dashboard.port, f"/api/v1/workloads?q=app{'+0' * (number % 3)}&offset={number}"):
                raise RuntimeError("a search has failed")
        return dashboard.peak_megabytes() / before


def one_namespace(binary: Path) -> float:
    def cpu_seconds(per_namespace: int) -> float:
        with Dashboard(binary, fleet(DEPLOYMENTS, per_namespace)) as dashboard:
            dashboard.page("/report")
            return dashboard.cpu_seconds()

    return cpu_seconds(DEPLOYMENTS) / cpu_seconds(PER_NAMESPACE)


def old_replica_sets(binary: Path) -> float:
    def peak(count: int) -> float:
        with Dashboard(binary, fleet(DEPLOYMENTS, old_replica_sets=count)) as dashboard:
            return dashboard.peak_megabytes()

    return peak(10) / peak(0)


def previews(binary: Path) -> float:
    """Each second, a namespace with 50 failing Jobs comes and another goes. Memory is read after 2 and 4 minutes."""
    api, living, readings = fleet(1_000), deque[list[Object]](), []
    with Dashboard(binary, api) as dashboard:
        for step in paced(50, 240):
            job = workload("Job", f"preview-{step // 50}", f"test-{step}", 1)
            failing = pod(job, 0, ready=False)
            living.append([job, failing, failure(failing)])
            api.put(*living[-1])
            if len(living) > 500:
                api.put(*living.popleft(), change="DELETED")
            if (step + 1) % (50 * 120) == 0:
                readings.append(megabytes(dashboard.child.pid, "VmHWM"))
    return readings[1] / readings[0]


def typed_parameter(binary: Path) -> float:
    """Returns the megabytes that `check` needs to refuse a small Template that expands to millions of values."""
    parameter = {"name": "A", "value": json.dumps([[]] * 5_000)}
    header = {"apiVersion": "template.openshift.io/v1", "kind": "Template"}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({**header, "parameters": [parameter], "objects": ["${{A}}"] * 1_000}, file)
        file.flush()
        with subprocess.Popen([binary, "check", file.name], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
            if not child.stdout or b"expand past the limit" not in child.stdout.read():
                raise RuntimeError("the Template was not refused")
            return os.wait4(child.pid, 0)[2].ru_maxrss * 1024 / 1e6


def lost_clusters(binary: Path) -> float:
    api = fleet(10)
    with Dashboard(binary, api, clusters=10) as dashboard:
        api.is_lost = True

        def are_lost() -> bool:
            return all(status["outage"] for status in json.loads(dashboard.page("/api/v1/status"))["clusters"])

        dashboard.seconds_until(are_lost, "every cluster to be lost")
        return dashboard.page("/").count(b'class="banner outage"')
