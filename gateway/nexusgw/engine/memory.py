"""The budget for what callers make a process hold: bodies, results, and requests that wait."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from typing import Any

from temporalio.api.common.v1 import Payload

from nexusgw.app.caller import Caller
from nexusgw.protocol.content import JSON, PROTO_JSON, encoding_of
from nexusgw.protocol.errors import Overloaded

FREE_BYTES = 1024
"""A body or a result of up to this size is not counted. `in_flight` bounds how many there are."""

_COPIES = 4  # On its way, a body or a result exists in about this many forms at once.
_WAITER_BYTES = 20 * 1024
_BYTES_FOR_MARK = {b",": 64, b":": 64, b"[": 96, b"{": 96}  # Of the objects that JSON becomes.
_SHARE = 3  # A caller may hold this many times what is left free: three quarters, if it is alone.


@dataclass(slots=True)
class _Reservation:
    caller: Caller
    size: int = 0
    tasks: int = 0


class Memory:
    """Each `hold` method raises `Overloaded` if the caller has had its share.

    What they take belongs to the running task, and is given back when that ends. They all reckon
    with the same request, so a task holds the most that any of them asked for, not the sum.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.taken = 0
        self._held: Counter[Caller] = Counter()
        self._reservations: dict[asyncio.Task[Any] | None, _Reservation] = {}

    def hold_waiter(self, caller: Caller) -> None:
        self._hold(caller, _WAITER_BYTES)

    def hold_bytes(self, caller: Caller, size: int, *, refusable: bool = True) -> None:
        if size > FREE_BYTES:
            self._hold(caller, _WAITER_BYTES + _COPIES * size, refusable=refusable)

    def hold_value(self, caller: Caller, decoded: Payload) -> None:
        """Before it is parsed: 4 MiB of JSON can become 200 MB of objects."""
        if len(data := decoded.data) > FREE_BYTES:
            marks = _BYTES_FOR_MARK if encoding_of(decoded) in (JSON, PROTO_JSON) else {}
            objects = sum(size * data.count(mark) for mark, size in marks.items())
            self._hold(caller, _WAITER_BYTES + _COPIES * len(data) + objects)

    def share_with(self, task: asyncio.Task[Any]) -> None:
        """What the running task holds stays held until that one has ended too."""
        if self._reservations and (reservation := self._reservations.get(asyncio.current_task())):
            self._attach(reservation, task)

    def require_room(self, caller: Caller, size: int = 0) -> None:
        if (size or (self._held and caller in self._held)) and not self.has_room(caller, size):
            raise Overloaded(
                "The gateway has no memory to spare for this caller's bodies, results and waiting "
                "requests. Try again shortly, with fewer at once.",
                1,
            )

    def has_room(self, caller: Caller, size: int) -> bool:
        return self._held[caller] + size <= _SHARE * (self._limit - self.taken - size)

    def take(self, caller: Caller, size: int) -> None:
        """Whether or not there is room."""
        self.taken += size
        self._held[caller] += size

    def give_back(self, caller: Caller, size: int) -> None:
        self.take(caller, -size)
        if not self._held[caller]:
            del self._held[caller]

    def _hold(self, caller: Caller, size: int, *, refusable: bool = True) -> None:
        task = asyncio.current_task()
        assert task is not None
        reservation = self._reservations.get(task) or _Reservation(caller)
        # No request counts for over half, so that an idle gateway takes any body within the limits.
        if (more := min(size, self._limit // 2) - reservation.size) <= 0:
            return
        if refusable:
            self.require_room(reservation.caller, more)
        self.take(reservation.caller, more)
        reservation.size += more
        if not reservation.tasks:
            self._attach(reservation, task)

    def _attach(self, reservation: _Reservation, task: asyncio.Task[Any]) -> None:
        self._reservations[task] = reservation
        reservation.tasks += 1
        task.add_done_callback(self._detach)

    def _detach(self, task: asyncio.Task[Any]) -> None:
        reservation = self._reservations.pop(task)
        reservation.tasks -= 1
        if not reservation.tasks:
            self.give_back(reservation.caller, reservation.size)
