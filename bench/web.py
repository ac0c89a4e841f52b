"""Requests to a dashboard on loopback, and how long they take."""

import gzip
import math
import time
from collections.abc import Iterable
from contextlib import closing
from http.client import HTTPConnection


def get(port: int, path: str) -> bytes | None:
    """Compressed on the way, as for a browser. `None` unless the answer is 200."""
    try:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
            reply = connection.getresponse()
            body = reply.read()
    except ConnectionError:
        return None
    if reply.status != 200:
        return None
    return gzip.decompress(body) if reply.getheader("Content-Encoding") == "gzip" else body


def p95(samples: Iterable[float]) -> float:
    ordered = sorted(samples)
    return ordered[math.ceil(len(ordered) * 0.95) - 1]


def milliseconds(port: int, path: str) -> float:
    """Every page must name a workload, so that an empty one cannot pass for a quick one."""
    began = time.monotonic()
    if b"service-0" not in (get(port, path) or b""):
        raise RuntimeError(f"{path} shows no workload")
    return (time.monotonic() - began) * 1000


def p95_milliseconds(port: int, paths: Iterable[str]) -> float:
    """One request at a time."""
    return p95(milliseconds(port, path) for path in paths)
