"""What the function behind a durable run is written against."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Protocol


class Run(Protocol):
    """The first argument of a run's function.

    The function starts again from the top after each wait, retry and crash. Finished steps and
    waits then end as they did before, and in the same order. Each is known by its name, and by how
    often that name has occurred.

    Values are stored as JSON, and come back as plain JSON values unless `as_type` is given.
    """

    @property
    def id(self) -> str: ...

    @property
    def attempt(self) -> int:
        """1 at first, and one more after each failure. Resuming does not count."""

    async def step(self, name: str, work: Callable[[], Any], *, as_type: Any = Any) -> Any:
        """Call `work`, await what it returns if need be, and remember the result."""

    async def wait_for_event(
        self, name: str, *, timeout: timedelta | float | None = None, as_type: Any = Any
    ) -> Any:
        """Return the body of the oldest unread event of that name, or raise `TimeoutError`."""

    async def sleep(self, duration: timedelta | float, *, name: str = "sleep") -> None:
        """Wait without holding a worker."""

    async def save_checkpoint(self, name: str, value: Any) -> None:
        """Replace the value of that name, so that a long step can go on where it stopped."""

    async def load_checkpoint(self, name: str, default: Any = None, *, as_type: Any = Any) -> Any:
        """The value last saved under that name, by any attempt."""

    async def progress(self, fraction: float, message: str = "", details: Any = None) -> None:
        """Say how far the run has come, from 0 to 1."""

    async def log(self, message: str, details: Any = None) -> None:
        """Add a line to the run's history."""

    async def artifact(self, name: str, data: bytes | str, content_type: str | None = None) -> None:
        """Keep a file for as long as the run is kept. It replaces one of the same name."""

    async def lease(self, name: str, duration: timedelta | float = 60) -> int | None:
        """Take or renew a lease, and return its fencing token. None if another run holds it."""

    async def release(self, name: str) -> None:
        """Give a lease up before it runs out, or the run ends."""


RunFunction = Callable[[Run, Any], Awaitable[Any]]


@dataclass(frozen=True, slots=True)
class RunHandler:
    """A run's function with its options, to stand in `App(runs=...)` in place of the function."""

    function: RunFunction
    timeout: timedelta = timedelta(minutes=10)
    """How long the function may run at a stretch. Waits do not count."""
    concurrency_key: str | None = field(default=None, kw_only=True)
    """A template such as `account-{account}`, filled in from the payload. Equal keys take turns."""


class FinalError(Exception):
    """Fails a run with no retry. The caller is told its message, and the name of its class."""
