"""The fast lane: a connection that has sent nothing but plain starts.

aiohttp's work on a request is a fifth of a recorded call, so every connection begins here. At the
first request that is anything else, it goes to aiohttp for good, with all its unanswered bytes.
"""

import asyncio
import time
from collections.abc import Callable
from contextvars import Context
from dataclasses import dataclass, field
from typing import cast

from nexusgw.protocol.http import plain_start, to_bytes
from nexusgw.web.errors import error_response
from nexusgw.web.metering import Answer, Arrival

_BODY_SECONDS = 0.25  # Many clients write the head and the body apart. A slow one is aiohttp's.


@dataclass(frozen=True, slots=True)
class Lanes:
    """What all connections in the lane share."""

    answer: Answer
    otherwise: Callable[[], asyncio.Protocol]
    idle_timeout: float
    open: set["Lane"] = field(default_factory=set)

    def connection(self) -> "Lane":
        return Lane(self)

    async def close(self, grace: float) -> None:
        await asyncio.gather(*(lane.close(grace) for lane in self.open))


class Lane(asyncio.Protocol):
    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._loop = asyncio.get_running_loop()
        self._unread = b""
        self._answering: asyncio.Task[None] | None = None
        self._congested = False
        self._answered_at = time.monotonic()
        self._body_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._lanes.open.add(self)
        self._idle_timer = self._loop.call_later(self._lanes.idle_timeout, self._close_if_idle)

    def connection_lost(self, exc: Exception | None) -> None:
        """A call that has begun goes on without its caller."""
        self._leave()

    def data_received(self, data: bytes) -> None:
        self._unread += data
        if self._answering or self._congested:
            self._transport.pause_reading()  # Replies keep their order, and memory its bound.
        else:
            self._read()

    def pause_writing(self) -> None:
        self._congested = True

    def resume_writing(self) -> None:
        self._congested = False
        self._loop.call_soon(self._go_on, context=Context())

    async def close(self, grace: float) -> None:
        """Send the reply that is owed, if it comes in time, and take no other request."""
        if self not in self._lanes.open:
            return
        self._transport.pause_reading()
        self._leave()
        if answering := self._answering:
            await asyncio.wait([answering], timeout=grace)
            answering.cancel()
        self._transport.close()

    def _read(self) -> None:
        data = self._unread
        if (start := plain_start(data)) is None:
            self._hand_over()
        elif len(data) < start.body_ends:
            if self._body_timer is None:
                self._body_timer = self._loop.call_later(_BODY_SECONDS, self._hand_over)
        else:
            if self._body_timer is not None:
                self._body_timer.cancel()
                self._body_timer = None
            body, self._unread = data[start.body_begins : start.body_ends], data[start.body_ends :]
            arrival = Arrival(start.names, start.headers, start.callback_url, body)
            # An empty context, so that one call's identity never leaks into the next.
            self._answering = self._loop.create_task(self._answer(arrival), context=Context())

    async def _answer(self, arrival: Arrival) -> None:
        try:
            reply = to_bytes(await self._lanes.answer(arrival), time.time())
        except Exception as error:
            reply = to_bytes(error_response(error), time.time())
        except BaseException:
            self._transport.abort()
            raise
        if not self._transport.is_closing():
            self._transport.write(reply)
        self._answering, self._answered_at = None, time.monotonic()
        if self._unread:
            self._loop.call_soon(self._go_on, context=Context())

    def _go_on(self) -> None:
        """Take up what came while a reply was owed, or while the caller was not reading."""
        if self._answering or self._congested or not self._unread or self._transport.is_closing():
            return
        self._transport.resume_reading()
        self._read()
        if self._answering and self._unread:
            self._transport.pause_reading()

    def _close_if_idle(self) -> None:
        idle = 0 if self._answering or self._unread else time.monotonic() - self._answered_at
        if (left := self._lanes.idle_timeout - idle) > 0:
            self._idle_timer = self._loop.call_later(left, self._close_if_idle)
        else:
            self._transport.close()

    def _hand_over(self) -> None:
        unread, protocol = self._leave(), self._lanes.otherwise()
        self._transport.set_protocol(protocol)
        protocol.connection_made(self._transport)
        protocol.data_received(unread)

    def _leave(self) -> bytes:
        self._lanes.open.discard(self)
        self._idle_timer.cancel()
        if self._body_timer is not None:
            self._body_timer.cancel()
        unread, self._unread = self._unread, b""
        return unread
