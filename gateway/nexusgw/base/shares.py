"""Sharing a limited number of places among callers, so that no one of them shuts out the rest."""

import asyncio
from collections import Counter, deque
from collections.abc import Hashable


class Shares:
    """While places are free, anyone may take them, so a caller who is alone can have them all.

    Work that has begun cannot be made to give its place back. So when all places are taken, a
    caller who holds less than an equal share gets one from a reserve of the same size, and the
    others get none until the total is under the capacity again. Nobody takes more of the reserve
    than they leave, which keeps some for whoever comes next.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self.ceiling = 2 * capacity
        """The most places that can be taken at once, the reserve included."""
        self._taken = 0
        self._held: Counter[Hashable] = Counter()
        self._waiting: dict[Hashable, deque[asyncio.Future[None]]] = {}

    def has_room(self, caller: Hashable) -> bool:
        if self._taken < self._capacity:
            return True
        held = self._held[caller]
        callers = len(self._held) + (held == 0)
        return held < min(self._capacity / callers, self.ceiling - self._taken)

    def take(self, caller: Hashable) -> None:
        """Count a place as taken, whether or not there was room."""
        self._taken += 1
        self._held[caller] += 1

    async def wait_and_take(self, caller: Hashable) -> None:
        """Each caller's waiters go in order, and the caller who holds least goes first."""
        granted = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(caller, deque()).append(granted)
        self._hand_out()
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self.give_back(caller)
            raise

    def give_back(self, caller: Hashable) -> None:
        self._taken -= 1
        if held := self._held.pop(caller) - 1:
            self._held[caller] = held
        if self._waiting:
            self._hand_out()

    def _hand_out(self) -> None:
        while self._waiting:
            caller = min(self._waiting, key=self._held.__getitem__)
            if not self.has_room(caller):
                return
            granted = self._waiting[caller].popleft()
            if not self._waiting[caller]:
                del self._waiting[caller]
            if not granted.cancelled():
                self.take(caller)
                granted.set_result(None)
