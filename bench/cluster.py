"""A throw-away API server that holds a fleet."""

import json
import os
import re
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPResponse, HTTPSConnection
from pathlib import Path

from . import logs

SCRIPTS = Path(__file__).resolve().parent.parent / "end2end/cluster"
KUBECTL = Path(os.environ.get("K8S_PREFIX", Path.home() / ".cache/k8s-1.34"), "bin/kubectl")
PORT = 19443
PER_NAMESPACE = 50


@dataclass(frozen=True)
class Workload:
    """Named as `fleet` names them."""

    number: int

    @property
    def namespace(self) -> str:
        return f"team-{self.number // PER_NAMESPACE:04}"

    @property
    def name(self) -> str:
        return f"service-{self.number:05}"

    @property
    def page(self) -> str:
        return f"/workloads/{self.namespace}/deployment/{self.name}"


@dataclass(frozen=True)
class FailingPod:
    workload: Workload
    # When its container exited, if it is in CrashLoopBackOff. Otherwise it runs, and is not ready.
    exited: int | None

    @property
    def name(self) -> str:
        return f"{self.workload.name}-5d9c-p0"

    @property
    def fault(self) -> logs.Fault:
        neighbour = Workload(self.workload.number + 1)
        faults = [logs.rejected_password(), logs.refused_by(neighbour.name), logs.unknown_host()]
        return faults[self.workload.number % len(faults)]

    def log(self) -> str:
        return logs.text(self.fault, self.exited or time.time(), seconds=60)


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        self.port = int(re.findall(r"127\.0\.0\.1:(\d+)", self.kubeconfig.read_text())[0])
        self.token = (folder / "tokens.csv").read_text().split(",")[0]
        self.trust = ssl.create_default_context(cafile=folder / "ca.crt")
        self.identity = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.identity.load_cert_chain(folder / "tls.crt", folder / "tls.key")
        self.pods_by_address: dict[str, list[str]] = json.loads((folder / "nodes.json").read_text())
        pods = [pod for pods in self.pods_by_address.values() for pod in pods]
        # Those of finished Jobs are not counted.
        self.pods = len(pods)
        self.workloads = [Workload(number) for number in range(sum(pod.endswith("-p0") for pod in pods))]
        failing = json.loads((folder / "failing.json").read_text())
        self.failing = [FailingPod(Workload(number), exited) for number, exited in failing]

    def connect(self) -> HTTPSConnection:
        return HTTPSConnection("127.0.0.1", self.port, context=self.trust)

    def ask(self, connection: HTTPSConnection, path: str, patch: object = None) -> HTTPResponse:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json-patch+json"}
        connection.request("PATCH" if patch else "GET", path, json.dumps(patch) if patch else None, headers)
        reply = connection.getresponse()
        if reply.status != 200:
            raise RuntimeError(f"{path}: {reply.status} {reply.read(300)!r}")
        return reply

    def catch_up(self) -> None:
        """Waits until the API server's cache holds the last of what was put into etcd."""
        last = self.workloads[-1]
        paths = [
            f"/api/v1/namespaces/{last.namespace}/pods/{last.name}-5d9c-p0?resourceVersion=0",
            f"/apis/apps/v1/namespaces/{last.namespace}/replicasets/{last.name}-5d9c?resourceVersion=0",
        ]
        for _ in range(600):
            with suppress(RuntimeError), closing(self.connect()) as connection:
                for path in paths:
                    self.ask(connection, path).read()
                return
            time.sleep(1)
        raise RuntimeError("the API server never showed the fleet's last pod")

    def spread(self, count: int) -> list[Workload]:
        """So many workloads, evenly spaced."""
        return [self.workloads[step * len(self.workloads) // count] for step in range(count)]


@contextmanager
def filled(workloads: int, pods_each: int, flags: list[str]) -> Iterator[Cluster]:
    def run(script: str, *arguments: str) -> None:
        variables = os.environ | {"PORT": str(PORT)}
        subprocess.run([SCRIPTS / script, *arguments], env=variables, stdout=subprocess.DEVNULL, check=True)

    with tempfile.TemporaryDirectory(prefix="probescope-bench-", ignore_cleanup_errors=True) as folder:
        run("cluster", "up-api", folder)
        try:
            run("fleet", folder, str(workloads), str(pods_each), "--logs", *flags)
            yield Cluster(Path(folder))
        finally:
            run("cluster", "down", folder)
