"""The logs of failing programs, as a kubelet gives them, and the rate at which they are asked for."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count, islice

LINES = 400
REQUESTS_BETWEEN_ERRORS = 24


@dataclass(frozen=True)
class Fault:
    # The kind of clue that it must give.
    kind: str
    # Only a title that is drawn from the log has this.
    in_title: str
    error: Sequence[str]


def rejected_password() -> Fault:
    layers = ["api.OrderController", "orders.OrderService", "orders.OrderStore", "db.Transactions", "db.Pool"]
    frames = [f"\tat com.example.{layer}.{method}" for layer in reversed(layers) for method in ("run", "call")]
    frames = [f"{frame}({frame.split('.')[-2]}.java:{40 + 7 * depth})" for depth, frame in enumerate(frames)]
    error = [
        "ERROR [worker-3] c.e.orders.OrderService - Could not load the open orders",
        "com.example.db.PoolException: Could not open a connection",
        *frames,
        'Caused by: org.postgresql.util.PSQLException: FATAL: password authentication failed for user "app"',
        "\tat org.postgresql.Driver.connect(Driver.java:297)",
        "\t... 10 more",
    ]
    return Fault("login", "password of `app`", error)


def refused_by(host: str) -> Fault:
    calls = ["handle", "checkout", "reserve", "fetch", "connect"]
    error = ["ERROR shop.checkout: Could not reserve the basket", "Traceback (most recent call last):"]
    for depth, (caller, called) in enumerate(zip(calls, [*calls[1:], "open_socket"], strict=True)):
        error += [f'  File "/srv/shop/{caller}.py", line {31 + 9 * depth}, in {caller}', f"    return {called}(basket)"]
    error += [f"ConnectionRefusedError: [Errno 111] Connection refused: http://{host}:80/reserve"]
    return Fault("refused", host.split(".")[0], error)


def unknown_host() -> Fault:
    calls = ["lookup", "connect", "request", "quote", "price", "route"]
    frames = [f"    at async {call} (/srv/lib/{call}.js:{12 + 5 * depth}:9)" for depth, call in enumerate(calls)]
    error = ["ERROR could not fetch the rates", "Error: getaddrinfo ENOTFOUND rates.example.com", *frames]
    return Fault("dns", "rates.example.com", error)


def messages_from_the_end(fault: Fault) -> Iterator[str]:
    for request in count():
        if request % REQUESTS_BETWEEN_ERRORS == 0:
            yield from reversed(fault.error)
        trace = f"trace={request * 0x9E3779B97F4A7C15 % 2**64:016x}"
        yield [
            f"INFO GET /api/items/{7000 - request} 200 {3 + request % 17}ms bytes={900 + request * 13} {trace}",
            f"INFO cache refreshed entries={1200 - request} evicted={request % 5} {trace}",
            f"DEBUG queue depth={request % 9} workers=8 errors=0 {trace}",
        ][request % 3]


def text(fault: Fault, until: float, seconds: float) -> str:
    """The last lines of a program that meets the fault again and again. They span so many seconds."""
    lines = []
    for age, message in enumerate(islice(messages_from_the_end(fault), LINES)):
        at = datetime.fromtimestamp(until - age * seconds / LINES, UTC)
        own_time = f"{at:%F %T} " * message.startswith(("DEBUG", "INFO", "ERROR"))
        lines.append(f"{at:%FT%T.%f}000Z {own_time}{message}\n")
    return "".join(reversed(lines))


def most_in_a_second(moments: Sequence[float]) -> int:
    """The second may begin at any moment."""
    ordered = sorted(moments)
    return max(bisect_left(ordered, first + 1) - place for place, first in enumerate(ordered))
