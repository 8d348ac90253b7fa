"""Whether there is room for one more new operation. Replays, joins and cancels never ask."""

import time

from nexusgw.app.caller import Caller
from nexusgw.base.settings import Limits
from nexusgw.base.shares import Shares
from nexusgw.engine.memory import Memory
from nexusgw.protocol.errors import Overloaded

_CALLERS = 10_000


def require_place(places: Shares, caller: Caller) -> None:
    """Every attempt needs one, whether it is an operation's first or comes of a caller's retry."""
    if not places.has_room(caller):
        raise Overloaded("The gateway has too much work in flight. Try again shortly.", 1)


class Admission:
    """A token bucket for each key and namespace, and its share of the work in flight."""

    def __init__(self, limits: Limits, places: Shares, memory: Memory) -> None:
        self._limits = limits
        self._places = places
        self._memory = memory
        self._full_at: dict[Caller, float] = {}
        """When each caller's bucket will be full again."""

    def admit(self, caller: Caller, *, begins_now: bool = True) -> None:
        if begins_now:
            require_place(self._places, caller)
        self._memory.require_room(caller)
        if (rate := self._limits.rate) is None:
            return
        now, burst = time.monotonic(), self._limits.burst or max(rate, 1)
        full_at = max(self._full_at.get(caller, now), now) + 1 / rate
        if (early := full_at - now - burst / rate) > 1e-6:
            raise Overloaded(f"At most {rate:g} new operations a second are allowed.", early)
        if len(self._full_at) >= _CALLERS:
            self._full_at = {c: at for c, at in self._full_at.items() if at > now}
        self._full_at[caller] = full_at

    def refund(self, caller: Caller) -> None:
        """The operation turned out to be invalid, or not to be new."""
        if self._limits.rate is not None and caller in self._full_at:
            self._full_at[caller] -= 1 / self._limits.rate
