"""The interface between an operation and whatever does its work."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from google.protobuf.descriptor_pool import DescriptorPool
from msgspec import Struct, field
from nexusrpc import HandlerError, Link
from nexusrpc.handler import OperationTaskCancellation
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure

from nexusgw.app.caller import Caller
from nexusgw.ledger.records import Operation, Outcome, Route, Started, Workflow
from nexusgw.payloads.codec import Codec
from nexusgw.payloads.protobuf import DEFAULT_POOL
from nexusgw.protocol.completion import read_operation_error, read_result
from nexusgw.protocol.content import Content
from nexusgw.protocol.errors import not_found
from nexusgw.protocol.failures import handler_failure, is_retryable
from nexusgw.targets.dispatch import Dispatch

_NO_CODEC = Codec()


class Cancellation(OperationTaskCancellation):
    """Asks a handler to stop. Most are never waited on, so the events are made on demand."""

    def __init__(self) -> None:
        self._reason: str | None = None
        self._waiters: list[asyncio.Event | threading.Event] = []

    def cancel(self, reason: str) -> None:
        self._reason = self._reason or reason
        for waiter in tuple(self._waiters):
            waiter.set()

    def is_cancelled(self) -> bool:
        return self._reason is not None

    def cancellation_reason(self) -> str | None:
        return self._reason

    def wait_until_cancelled_sync(self, timeout: float | None = None) -> bool:
        self._waiters.append(event := threading.Event())
        try:
            return self.is_cancelled() or event.wait(timeout)
        finally:
            self._waiters.remove(event)

    async def wait_until_cancelled(self) -> None:
        self._waiters.append(event := asyncio.Event())
        if not self.is_cancelled():
            await event.wait()


class Call(Struct):
    """One attempt at an operation, as its target sees it."""

    operation: Operation
    began_at: int
    value: Any
    """What `Target.prepare` made of the input."""
    headers: dict[str, str]
    links: tuple[Link, ...]
    inbox_url: str | None
    cancellation: Cancellation
    intend: Callable[[Workflow | None], Awaitable[None]]
    """Commits the workflow that is about to be started. Raises if it must not be."""
    dispatch: Dispatch = field(default_factory=Dispatch)


class Finished(Struct, frozen=True):
    outcome: Outcome
    links: tuple[Link, ...] = ()


class Retry(Struct, frozen=True):
    """A retryable error."""

    failure: Failure
    certain: bool
    """The target itself said that it did no work. Otherwise the work may have been done."""
    after: float = 0
    """Seconds for which the target asked to be left alone."""

    @classmethod
    def of(cls, error: HandlerError, *, certain: bool) -> "Retry":
        return cls(handler_failure(error), certain)


StartResult = Finished | Started | Retry


def answer_to(failure: Failure, *, certain: bool) -> StartResult:
    """What a handler error comes to."""
    return (
        Retry(failure, certain) if is_retryable(failure) else Finished(Outcome.of_failure(failure))
    )


class WorkNotFound(Exception):
    """A look-up found no trace of the work, this time. The message is the reason, as a clause."""


class Described(Struct, frozen=True, eq=False):
    """A type that is known only by its JSON Schema."""

    schema: dict[str, Any]
    check: Callable[[Any], object] = lambda value: None
    """Raises if a value is not of this type."""


class Signature(Struct, frozen=True):
    """An operation, for the catalogue. A type is a hint, a descriptor, `Described` or `Any`."""

    service: str
    operation: str
    doc: str = ""
    input: Any = Any
    output: Any = Any
    asynchronous: bool = False
    """Whether it is known to be. Any operation may answer 201."""


class Target(ABC):
    """Methods other than `start` report trouble as a `HandlerError`."""

    remote = False
    """True if the work can go on in another server after an attempt here has ended."""

    keeps_binary = False
    """True if a binary protobuf result is as a server sent it, and not as a handler chose."""

    owns_workflows = True
    """False if another server starts them, and so decides what a cancel does."""

    @abstractmethod
    async def check(self, route: Route) -> None:
        """Raise, before anything is stored, if there is no such operation."""

    @abstractmethod
    async def prepare(self, route: Route, decoded: Payload, caller: Caller) -> Any:
        """Validate an input, and put it in the form that `start` needs."""

    @abstractmethod
    async def start(self, call: Call) -> StartResult:
        """Raises `NotReached` if the work surely never began.

        Raises `OutcomeUnknown` if it was done, and what came of it cannot be kept.
        """

    @abstractmethod
    async def cancel(self, operation: Operation) -> None:
        """Ask for asynchronous work to stop."""

    async def describe(self) -> Sequence[Signature]:
        """The operations, as far as the target knows them."""
        return ()

    async def left_out(self) -> Mapping[str, str]:
        """The operations that the other server has and the gateway cannot offer, and why."""
        return {}

    async def look_up(self, operation: Operation) -> Outcome | None:
        """The outcome of asynchronous work, if it has ended and the target can be asked.

        Raises `Overloaded` if the target asks for a pause before the next look-up, and
        `WorkNotFound` if it does not know of the work.
        """
        return None

    def read_completion(self, operation: Operation, state: str, content: Content) -> Outcome | None:
        """What a post to the inbox says. None if the work goes on.

        `state` is the `Nexus-Operation-State` header.
        """
        if state == "succeeded":
            return Outcome.success(read_result(content))
        canceled, failure = read_operation_error(state, content.data)
        return Outcome.of_failure(failure, "canceled" if canceled else "failed")

    async def wait_for(self, operation: Operation) -> Outcome | None:
        """As `look_up`, but it may wait some seconds for the work to end."""
        return await self.look_up(operation)

    async def cancel_foreign(
        self, route: Route, caller: Caller, token: str, headers: dict[str, str]
    ) -> None:
        """Ask for work to stop that a worker started, before the gateway took over its queue."""
        raise not_found("No operation has this token. It may have passed out of retention.")

    async def recover(self, operation: Operation, now: int) -> Started | None:
        """The work that an interrupted attempt started. None if it is safe to say there is none."""
        return None

    async def started_by_gateway(self, workflow: Workflow) -> bool:
        """False for a workflow that an operation only joined, and so must not cancel."""
        return workflow.started_here

    def hosts(self, route: Route) -> bool:
        """Whether this process can do the work. Replicas may run different code."""
        return True

    def starts_workflow(self, route: Route) -> bool:
        return False

    def codec(self, route: Route, workflow: Workflow | None = None) -> Codec:
        """With a workflow: the codec for what that workflow wrote."""
        return _NO_CODEC

    async def descriptors(self, result: Payload) -> DescriptorPool:
        """The protobuf types with which to convert a result."""
        return DEFAULT_POOL

    def retire(self) -> None:  # noqa: B027
        """Let go of connections, once the calls on them have ended."""
