"""A program under measurement. The figures are the kernel's, from /proc."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

IDLE_SECONDS = 20


class Process:
    def __init__(self, command: Sequence[str | Path], **options: Any) -> None:  # noqa: ANN401
        self.began = time.monotonic()
        self.child = subprocess.Popen(command, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.kill()
        self.child.wait()

    def seconds_until(self, holds: Callable[[], object], what: str, pause: float = 0.1, patience: float = 900) -> float:
        """Counted from the start of the program."""
        deadline = time.monotonic() + patience
        while not holds():
            if self.child.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"gave up waiting for {what}; exit code {self.child.returncode}")
            time.sleep(pause)
        return time.monotonic() - self.began

    def peak_megabytes(self) -> float:
        return megabytes(self.child.pid, "VmHWM")

    def cpu_seconds(self) -> float:
        # The id that clock_getcpuclockid gives. /proc counts in ticks of 10 ms, too coarse for an idle program.
        return time.clock_gettime(~self.child.pid << 3 | 2)

    def percent_of_a_core(self, seconds: float = IDLE_SECONDS) -> float:
        before = self.cpu_seconds()
        time.sleep(seconds)
        return (self.cpu_seconds() - before) / seconds * 100


def megabytes(pid: int, field: str) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6


def environment(home: Path | str, **more: str) -> dict[str, str]:
    """None of the developer's own clusters, proxies or settings."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), **more}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
