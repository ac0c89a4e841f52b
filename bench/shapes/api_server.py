"""An API server in memory, with lists, watches, logs and access reviews. It lets a shape be built in seconds."""

import json
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from .objects import Object

OF_A_POD = re.compile(r"/api/v1/namespaces/(?P<namespace>[^/]+)/pods/(?P<name>[^/]+)(?P<log>/log)?")
PLURALS = [
    "cronjobs",
    "daemonsets",
    "deployments",
    "events",
    "jobs",
    "pods",
    "replicasets",
    "replicationcontrollers",
    "services",
    "statefulsets",
]


class ApiServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.delay_seconds = 0.0
        # It takes the namespace of a review, which is empty for all namespaces.
        self.allows: Callable[[str], bool] = lambda _: True
        self.reviews: list[float] = []
        # It takes the name of a pod.
        self.log_of: Callable[[str], str] = lambda _: ""
        # When each request for a log came, and the name of its pod.
        self.log_requests: list[tuple[float, str]] = []
        self.objects: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
        # The watch events of each resource. A resource version is a position in its list.
        self.history: dict[str, list[str]] = defaultdict(list)
        self.changed = threading.Condition()
        self.is_lost = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def put(self, *objects: Object, change: str = "MODIFIED") -> None:
        with self.changed:
            for made in objects:
                plural, metadata = made["kind"].lower() + "s", made["metadata"]
                metadata["resourceVersion"] = str(len(self.history[plural]) + 1)
                key, text = (metadata["namespace"], metadata["name"]), json.dumps(made)
                self.objects[plural][key] = text
                if change == "DELETED":
                    del self.objects[plural][key]
                self.history[plural].append(f'{{"type":"{change}","object":{text}}}\n')
            self.changed.notify_all()

    def handle_error(self, *_: object) -> None:
        """A dashboard that is stopped drops its connections, which is no error."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ApiServer

    def log_message(self, *_: object) -> None:
        pass

    def reply(self, text: str, status: int = 200) -> None:
        time.sleep(self.server.delay_seconds)
        body = text.encode()
        self.send_response(503 if self.server.is_lost else status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        spec = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["spec"]
        if "user" in spec:
            self.server.reviews.append(time.monotonic())
        allowed = "user" not in spec or self.server.allows(spec["resourceAttributes"]["namespace"])
        self.reply(json.dumps({"spec": {}, "status": {"allowed": allowed}}))

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        last, query = url.path.rsplit("/", 1)[1], dict(parse_qsl(url.query))
        if last in ("version", "apis"):
            self.reply('{"groups":[]}')
        elif found := OF_A_POD.fullmatch(url.path):
            self.pod(found["namespace"], found["name"], wants_log=bool(found["log"]))
        elif last not in PLURALS:
            self.reply("{}", 404)
        elif "watch" in query:
            self.watch(last, int(query["resourceVersion"]), time.monotonic() + int(query["timeoutSeconds"]))
        else:
            with self.server.changed:
                items = ",".join(text for _, text in sorted(self.server.objects[last].items()))
                version = len(self.server.history[last])
            self.reply(f'{{"metadata":{{"resourceVersion":"{version}"}},"items":[{items}]}}')

    def pod(self, namespace: str, name: str, wants_log: bool) -> None:
        if wants_log:
            self.server.log_requests.append((time.monotonic(), name))
        if text := self.server.objects["pods"].get((namespace, name)):
            self.reply(self.server.log_of(name) if wants_log else text)
        else:
            self.reply("{}", 404)

    def watch(self, plural: str, seen: int, deadline: float) -> None:
        history = self.server.history[plural]
        self.send_response(200)
        self.send_header("Connection", "close")
        self.end_headers()
        with suppress(OSError):
            while (left := deadline - time.monotonic()) > 0:
                with self.server.changed:
                    if len(history) == seen:
                        self.server.changed.wait(left)
                    news, seen = history[seen:], len(history)
                self.wfile.write("".join(news).encode())
