"""A first visit in Chromium, which is driven over its DevTools pipe."""

import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
from typing import Any

from .process import Process, environment, megabytes
from .table import Figures

FLAGS = ["--headless", "--no-sandbox", "--remote-debugging-pipe", "--disable-background-networking", "--no-first-run"]
# It reads descriptor 3 and writes 4. It can resolve no name, so it reaches nothing but the dashboard.
LAUNCH = 'exec "$@" "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" 3<&0 4>&1 >/dev/null 2>&1'
TRANSFERRED = "performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"
HAS_WASM = "performance.getEntries().some((entry) => entry.name.endsWith('.wasm'))"


class Chromium(Process):
    def __init__(self, profile: str) -> None:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium") or "chromium-browser"
        command = ["sh", "-c", LAUNCH, "sh", program, *FLAGS, f"--user-data-dir={profile}"]
        super().__init__(command, env=environment(profile), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.numbers = itertools.count(1)
        self.unread = b""

    def ask(self, method: str, tab: str | None = None, **parameters: object) -> dict[str, Any]:
        assert self.child.stdin and self.child.stdout
        number = next(self.numbers)
        question = {"id": number, "method": method, "params": parameters} | ({"sessionId": tab} if tab else {})
        self.child.stdin.write(json.dumps(question).encode() + b"\0")
        while more := self.child.stdout.read(1 << 16):
            *messages, self.unread = (self.unread + more).split(b"\0")
            for message in map(json.loads, messages):
                if message.get("id") == number:
                    return dict(message["result"])
        raise RuntimeError("Chromium has gone")

    def value(self, tab: str, expression: str) -> float:
        return float(self.ask("Runtime.evaluate", tab, expression=expression)["result"].get("value", 0))


def measure(port: int) -> Figures:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile, Chromium(profile) as browser:
        target = browser.ask("Target.createTarget", url=f"http://127.0.0.1:{port}/")["targetId"]
        tab = browser.ask("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        browser.seconds_until(lambda: browser.value(tab, HAS_WASM), "the wasm to load")
        time.sleep(3)
        browser.ask("HeapProfiler.collectGarbage", tab)
        processes = browser.ask("SystemInfo.getProcessInfo")["processInfo"]
        return {
            "first visit, kB": browser.value(tab, TRANSFERRED) / 1000,
            "tab, DOM nodes": browser.ask("Memory.getDOMCounters", tab)["nodes"],
            "tab, JavaScript heap, MB": browser.ask("Runtime.getHeapUsage", tab)["usedSize"] / 1e6,
            "tab, private memory of its process, MB": max(
                megabytes(it["id"], "RssAnon") for it in processes if it["type"] == "renderer"
            ),
        }
