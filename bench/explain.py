"""`probescope explain NAME`, beside the two kubectl commands that it replaces."""

import json
import re
import subprocess
import time
from pathlib import Path
from statistics import median

from .cluster import KUBECTL, Cluster, FailingPod
from .kubelets import COUNTER_FLAGS, Kubelets
from .logs import LINES
from .process import environment
from .table import Figures

RUNS = 9
A_COUNT = re.compile(r'"passed": ?[1-9]')


def timed(cluster: Cluster, *command: str | Path) -> tuple[float, str]:
    variables, began = environment(cluster.folder, KUBECONFIG=str(cluster.kubeconfig)), time.monotonic()
    output = subprocess.run(command, env=variables, stdout=subprocess.PIPE, text=True, check=True).stdout
    return time.monotonic() - began, output


def explain(binary: Path, cluster: Cluster, pod: FailingPod) -> float:
    name, namespace = pod.workload.name, pod.workload.namespace
    seconds, output = timed(cluster, binary, "explain", name, "-n", namespace, "-o", "json", *COUNTER_FLAGS)
    found = json.loads(output)
    if pod.fault.kind not in [clue["kind"] for diagnosis in found["diagnoses"] for clue in diagnosis["clues"]]:
        raise RuntimeError(f"`explain {name}` has no clue of the kind {pod.fault.kind}")
    if not A_COUNT.search(output):
        raise RuntimeError(f"`explain {name}` has read no counters")
    return seconds


def kubectl(cluster: Cluster, pod: FailingPod) -> float:
    where = [pod.name, "-n", pod.workload.namespace]
    tail = ["--container=app", f"--previous={pod.exited is not None}", f"--tail={LINES}", "--timestamps"]
    return timed(cluster, KUBECTL, "describe", "pod", *where)[0] + timed(cluster, KUBECTL, "logs", *where, *tail)[0]


def measure(binary: Path, cluster: Cluster) -> Figures:
    """The two take turns, so that a busy moment of the machine slows both."""
    pods = [cluster.failing[run % len(cluster.failing)] for run in range(RUNS)]
    with Kubelets(cluster):
        own, peer = zip(*((explain(binary, cluster, pod), kubectl(cluster, pod)) for pod in pods), strict=True)
    return {"explain, s": median(own), "slowest explain, s": max(own), "kubectl describe and logs, s": median(peer)}
