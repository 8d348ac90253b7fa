"""What a built-in service adds to a gateway."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from nexusgw.base.policy import Policy
from nexusgw.base.reports import Report
from nexusgw.ledger.erasure import Holding
from nexusgw.ledger.tables.dead_letters import Letter
from nexusgw.store.database import Statement
from nexusgw.temporal.workers import WorkerSpec


class LetterKind(ABC):
    """One category of dead letters. This is all that `dlq` knows of it."""

    @abstractmethod
    async def payload(self, letter: Letter) -> str:
        """What an operator reads and searches, as JSON text."""

    async def why_not_send(self, letter: Letter, *, rerun: bool) -> str | None:
        """Why the letter must not be sent again, as a sentence, if it must not."""
        return None

    @abstractmethod
    async def send_again(self, letter: Letter) -> Sequence[Statement]:
        """Re-enqueue it, under an ID made from its `ref` and `failures`: this may run twice.

        The statements returned commit together with the letter's deletion.
        """


class Eraser(ABC):
    """A service's own rows and objects, by the operation that brought their data.

    The gateway itself sees to the service's dead letters and messages.
    """

    @abstractmethod
    async def find(self, operation_ids: Sequence[int]) -> list[Holding]:
        """All that `erase` would remove. An operation may have passed out of retention."""

    @abstractmethod
    async def erase(self, operation_ids: Sequence[int]) -> None:
        """None of them was found in use. If this breaks off, `find` must still find the rest."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Service:
    handlers: Sequence[object] = ()
    input_checks: Mapping[str, Callable[[Any], Awaitable[None]]] = field(default_factory=dict)
    """By `SERVICE/OPERATION`. Each runs before the claim, so what it refuses is not stored."""
    workers: Sequence[WorkerSpec] = ()
    policies: Mapping[str, Policy] = field(default_factory=dict)
    """Defaults. A field that the settings give for the same pattern wins."""
    letters: Mapping[str, LetterKind] = field(default_factory=dict)
    """By category."""
    messages: Mapping[str, Callable[[bytes], Awaitable[None]]] = field(default_factory=dict)
    """A handler for each kind of outbox message. It has 10 s, and is called until it returns."""
    eraser: Eraser | None = None
    copying: Collection[str] = ()
    """Reads and the like, whose briefly kept rows may hold anybody's data. Erasure deletes all."""
    confidential: Collection[str] = ()
    """The operations whose payloads may hold credentials. Others' are shown only to an admin."""
    passes: Sequence[tuple[Callable[[], Awaitable[object]], float]] = ()
    """Background passes for every serving process, each with the seconds between two."""
    on_workers_start: Callable[[], Awaitable[None]] | None = None
    checks: Mapping[str, Callable[[], AsyncIterator[Report]]] = field(default_factory=dict)
    """For the doctor, by name."""
    obstacles: Sequence[str] = ()
    """Why types of the app's that this service carries cannot cross as JSON."""
    examples: Callable[[], Mapping[str, Any]] = dict
    """Inputs for the catalogue by `SERVICE/OPERATION`, where a schema does not say enough."""
    trusted_only: Collection[str] = ()
    """The operations that always `require_trusted`, for the catalogue to leave out."""
    add_example: Callable[[], Awaitable[str]] | None = None
    """For `nexusgw dev` with no app: store something to try, and say how to try it."""
