"""probescope on an API server in memory, and the pages that are open on it."""

import json
import subprocess
import tempfile
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path

from ..process import Process, environment, free_port
from ..web import get
from .api_server import ApiServer

BEHIND_PROXY = ["--auth=proxy", "--trusted-proxy=127.0.0.1"]


class Dashboard(Process):
    """It has finished its first sync."""

    def __init__(self, binary: Path, api: ApiServer, *flags: str, clusters: int = 1) -> None:
        self.port, self.home = free_port(), tempfile.TemporaryDirectory()
        names = [f"cluster-{number}" for number in range(clusters)]
        kubeconfig = Path(self.home.name, "kubeconfig")
        config = {
            "clusters": [{"name": "mock", "cluster": {"server": f"http://127.0.0.1:{api.server_port}"}}],
            "users": [{"name": "own", "user": {}}],
            "contexts": [{"name": name, "context": {"cluster": "mock", "user": "own"}} for name in names],
        }
        kubeconfig.write_text(json.dumps(config))
        own = ["--no-browser", "--probe-metrics=off", f"--listen=127.0.0.1:{self.port}"]
        command = [str(binary), *own, *(f"--context={name}" for name in names), *flags]
        variables = environment(self.home.name, KUBECONFIG=str(kubeconfig), RUST_LOG="error")
        super().__init__(command, env=variables, stdout=subprocess.DEVNULL)
        self.seconds_until(lambda: get(self.port, "/startz"), "the first sync")

    def request(self, path: str) -> HTTPResponse:
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request("GET", path, headers={"X-Forwarded-User": "ana", "Connection": "close"})
        reply = connection.getresponse()
        if reply.status != 200:
            raise RuntimeError(f"{path}: {reply.status}")
        return reply

    def page(self, path: str) -> bytes:
        with closing(self.request(path)) as reply:
            return reply.read()

    def open(self, path: str) -> list[bytes]:
        """Opens an event stream. The list gets each of its messages, until the dashboard stops."""
        reply, messages = self.request(path), list[bytes]()

        def read() -> None:
            with suppress(OSError, HTTPException):
                for line in reply:
                    messages.extend([line] * line.startswith(b'data: ["'))

        threading.Thread(target=read, daemon=True).start()
        self.seconds_until(lambda: messages, f"the first message of {path}")
        return messages
