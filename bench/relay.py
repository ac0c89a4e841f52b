"""Stands in front of the API server, and counts what a client asks of it."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress

from . import loop
from .cluster import Cluster

REQUEST = re.compile(rb"^[A-Z]+ (/\S*) HTTP/1\.1\r$", re.MULTILINE)
FOR_A_LOG = re.compile(rb"/pods/([^/]+)/log\?")


class Relay:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.requests: list[bytes] = []
        # When each request for a log came, and the name of its pod.
        self.log_requests: list[tuple[float, str]] = []
        self.received = 0
        # Is shown all that the API server sends, before the client is.
        self.overhear: Callable[[bytes], None] = lambda _: None
        # The last request on each open connection.
        self.latest: dict[asyncio.StreamWriter, bytes] = {}
        # The loop itself holds a task only weakly.
        self.tasks: list[object] = []
        self.server = loop.run(asyncio.start_server(self.serve, "127.0.0.1", 0, ssl=cluster.identity))
        self.port = self.server.sockets[0].getsockname()[1]

    def watches(self) -> int:
        return sum(b"watch=true" in path for path in list(self.latest.values()))

    def watched(self) -> set[bytes]:
        """The collections of which a watch was ever asked for, which happens only once they are listed."""
        return {path.split(b"?")[0] for path in self.requests if b"watch=true" in path}

    def close(self) -> None:
        async def hang_up() -> None:
            self.server.close()
            for client in self.latest:
                client.transport.abort()

        loop.run(hang_up())

    async def serve(self, from_client: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        from_server, server = await asyncio.open_connection("127.0.0.1", self.cluster.port, ssl=self.cluster.trust)
        self.latest[client] = b""

        async def answer() -> None:
            with suppress(OSError):
                while data := await from_server.read(1 << 18):
                    self.received += len(data)
                    self.overhear(data)
                    client.write(data)
                    await client.drain()
            client.close()

        answering = asyncio.create_task(answer())
        self.tasks += [answering, asyncio.current_task()]
        with suppress(OSError):
            while data := await from_client.read(1 << 16):
                for path in REQUEST.findall(data):
                    self.requests.append(path)
                    self.log_requests += [(time.monotonic(), pod.decode()) for pod in FOR_A_LOG.findall(path)]
                    self.latest[client] = path
                server.write(data)
        del self.latest[client]
        answering.cancel()
        server.transport.abort()
