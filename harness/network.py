"""A bad network: a TCP proxy to put in front of PostgreSQL, Temporal or any other server.

    async with bad_network(postgres_url) as network:
        ...  # Connect to `network.url`.
        network.latency = 0.05

Every fault can be switched on and off while connections are open.
"""

import asyncio
import random
import re
from contextlib import asynccontextmanager, suppress

from yarl import URL

from harness.names import free_port

_CHUNK = 64 * 1024
_CHUNKS_IN_FLIGHT = 256
_RETRANSMIT_SECONDS = 0.2  # The least that Linux waits before it sends a lost packet again.
# When TLS is off: PostgreSQL has completed a write, and is in no transaction.
_COMMIT_REPLY = re.compile(rb"C\0\0\0.(COMMIT|INSERT|UPDATE|DELETE)[ \d]*\0Z\0\0\0\x05I", re.S)


class Network:
    def __init__(self, server, seed):
        self.port = free_port()
        self.server = server
        """The URL or `HOST:PORT` that new connections go to. Change it for a failover."""
        self.latency = 0
        """Seconds that are added to each round trip."""
        self.bandwidth = None
        """Bytes a second, for each direction of each connection."""
        self.loss = 0
        """The share of packets that are dropped. TCP sends each again, so all behind it is late."""
        self.commit_replies_to_lose = 0
        """PostgreSQL commits, and the connection breaks before it can say so. Counts down."""
        self.round_trips = 0
        """How often a client has spoken after hearing from the server."""
        self._random = random.Random(seed)
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._connections = set()

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    @property
    def url(self):
        """The server's URL, by way of this network."""
        return str(URL(self.server).with_host("127.0.0.1").with_port(self.port))

    def stall(self):
        """Nothing gets through until `resume`, and then all of it does."""
        self._flowing.clear()

    def resume(self):
        self._flowing.set()

    def cut(self):
        """Break every open connection. What was on its way is lost."""
        for connection in self._connections:
            connection.cut()

    def silence(self):
        """Every open connection drops all traffic from now on, and neither end is told."""
        for connection in self._connections:
            connection.silent = True

    async def _serve(self, from_client, to_client):
        server = URL(self.server if "://" in self.server else f"//{self.server}")
        connection = _Connection(to_client)
        self._connections.add(connection)
        try:
            with suppress(OSError):
                from_server, to_server = await asyncio.open_connection(server.host, server.port)
                connection.ends.append(to_server)
                await asyncio.gather(
                    self._carry(connection, from_client, to_server, replies=False),
                    self._carry(connection, from_server, to_client, replies=True),
                )
        finally:
            connection.cut()
            self._connections.discard(connection)

    async def _carry(self, connection, reader, writer, *, replies):
        """Chunks travel side by side, so latency does not limit the bandwidth."""
        loop, in_flight = asyncio.get_running_loop(), asyncio.Queue(_CHUNKS_IN_FLIGHT)

        async def receive():
            with suppress(OSError):
                while chunk := await reader.read(_CHUNK):
                    late = _RETRANSMIT_SECONDS if self._random.random() < self.loss else 0
                    await in_flight.put((loop.time() + self.latency / 2 + late, chunk))
            await in_flight.put((0, b""))

        receiving = asyncio.create_task(receive())
        try:
            while True:
                due, chunk = await in_flight.get()
                sending = len(chunk) / self.bandwidth if self.bandwidth else 0
                await asyncio.sleep(max(due - loop.time(), 0) + sending)
                await self._flowing.wait()
                if not chunk or writer.is_closing():
                    return
                if replies and self.commit_replies_to_lose and _COMMIT_REPLY.search(chunk):
                    self.commit_replies_to_lose -= 1
                    connection.cut()
                    return
                if not connection.silent:
                    self.round_trips += connection.server_spoke_last and not replies
                    connection.server_spoke_last = replies
                    writer.write(chunk)
                    await writer.drain()
        finally:
            receiving.cancel()
            if not connection.silent:
                writer.close()


class _Connection:
    def __init__(self, to_client):
        self.ends = [to_client]
        self.silent = False
        self.server_spoke_last = True

    def cut(self):
        for end in self.ends:
            end.transport.abort()


@asynccontextmanager
async def bad_network(server, seed=0):
    """It has no fault to begin with. `server` is a URL or `HOST:PORT`."""
    network = Network(server, seed)
    listener = await asyncio.start_server(network._serve, "127.0.0.1", network.port)
    try:
        yield network
    finally:
        listener.close()
        network.resume()
        network.cut()
