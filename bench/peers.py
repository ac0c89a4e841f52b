"""What probescope is compared with."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from .cluster import KUBECTL, Cluster
from .process import Process, environment, free_port
from .table import Figures
from .web import get, p95_milliseconds

CACHE = Path.home() / ".cache/probescope"
LISTS = [
    *(f"/api/v1/{plural}" for plural in ("pods", "services", "events")),
    *(f"/apis/apps/v1/{plural}" for plural in ("deployments", "replicasets", "daemonsets")),
    *(f"/apis/batch/v1/{plural}" for plural in ("cronjobs", "jobs")),
]
# It has no flag for the address, and would listen on every interface.
ON_LOOPBACK = """
import functools, aiohttp.web, kube_web.main
aiohttp.web.run_app = functools.partial(aiohttp.web.run_app, host="127.0.0.1")
kube_web.main.main()
"""


def download(cluster: Cluster) -> Figures:
    """The lists at once, each in one request, read and thrown away."""

    def size(path: str) -> int:
        with closing(cluster.connect()) as connection:
            return sum(map(len, iter(partial(cluster.ask(connection, path).read, 1 << 20), b"")))

    began = time.monotonic()
    with ThreadPoolExecutor(len(LISTS)) as threads:
        total = sum(threads.map(size, LISTS))
    return {"download, s": time.monotonic() - began, "download, MB": total / 1e6}


def kubectl(cluster: Cluster) -> Figures:
    began = time.monotonic()
    variables = environment(cluster.folder, KUBECONFIG=str(cluster.kubeconfig))
    child = subprocess.Popen([KUBECTL, "get", "pods", "-A"], env=variables, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise RuntimeError("kubectl failed")
    return {"kubectl get pods -A, s": time.monotonic() - began, "kubectl peak, MB": usage.ru_maxrss * 1024 / 1e6}


def k9s(cluster: Cluster) -> Figures:
    settings = cluster.folder / "k9s"
    settings.mkdir(exist_ok=True)
    (settings / "config.yaml").write_text("k9s:\n  skipLatestRevCheck: true\n")
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
    has_rows = threading.Event()

    def look() -> None:
        with suppress(OSError):
            while drawn := os.read(screen, 1 << 16):
                if b"service-0" in drawn:
                    has_rows.set()

    threading.Thread(target=look, daemon=True).start()
    with Process(
        ["setsid", "--ctty", CACHE / "k9s/bin/k9s", "--all-namespaces", "--command=pods", "--readonly", "--splashless"],
        env=environment(settings, KUBECONFIG=str(cluster.kubeconfig), K9S_CONFIG_DIR=str(settings), TERM="xterm"),
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        first_rows = process.seconds_until(has_rows.is_set, "k9s to show a pod")
        time.sleep(5)
        idle = process.percent_of_a_core()
        return {
            "k9s first rows, s": first_rows,
            "k9s idle, % of a core": idle,
            "k9s peak, MB": process.peak_megabytes(),
        }


def kube_web_view(cluster: Cluster) -> Figures:
    port, root = free_port(), "/clusters/local/namespaces"
    fleet = [f"{root}/_all/deployments?filter=service-0&sort={sort}&limit=50" for sort in ["Name", "Ready"] * 3]
    workloads = [f"{root}/{it.namespace}/deployments/{it.name}" for it in cluster.spread(40)]
    with Process(
        [CACHE / "kube-web-view/bin/python", "-c", ON_LOOPBACK, f"--port={port}"],
        env=environment(cluster.folder, KUBECONFIG=str(cluster.kubeconfig)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        process.seconds_until(lambda: get(port, workloads[0]), "kube-web-view to answer")
        return {
            "kube-web-view workload page, ms": p95_milliseconds(port, workloads),
            "kube-web-view fleet page, ms": p95_milliseconds(port, fleet),
            "kube-web-view peak, MB": process.peak_megabytes(),
        }
