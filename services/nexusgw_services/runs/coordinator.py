"""The one workflow behind every run. It decides when, and the database holds what.

Its history has numbers and digests only. Open runs replay that history on a new version of this
code, so a change to the commands that it issues needs `workflow.patched`. The README beside
the tests of this service shows how.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from temporalio import workflow
from temporalio.common import RetryPolicy

EXECUTE_ATTEMPT = "runs_execute_attempt"
RESOLVE_WAIT = "runs_resolve_wait"
RECORD_CANCELLATION = "runs_record_cancellation"
EVENT_SIGNAL = "event"

_TRANSITIONS_PER_RUN = 32  # A transition is one activity, and at most 12 events.
_REMEMBERED_EVENTS = 32  # A duplicate of an older one costs one needless look.
_HEARTBEAT_TIMEOUT = timedelta(seconds=30)
_RECORD_TIMEOUT = timedelta(minutes=10)
_MARGIN = timedelta(seconds=30)  # The attempt enforces its own timeout, and then records it.
_UNTIL_DONE = RetryPolicy(maximum_interval=timedelta(seconds=30))


@dataclass
class Verdict:
    """What an activity says must come next."""

    next: Literal["attempt", "wait", "end"]
    attempt: int = 1
    seconds: float | None = None
    """The longest to wait. None leaves it to an event."""


@dataclass
class Transition:
    operation_id: int
    number: int
    attempt: int


@dataclass
class CoordinatorState:
    """All of the coordinator's state, which it carries over when it continues as new."""

    operation_id: int
    timeout: float
    verdict: Verdict
    transitions: int = 0
    events: list[str] = field(default_factory=list)
    has_new_event: bool = False


def workflow_id(operation_id: int) -> str:
    return f"run-{operation_id:x}"


@workflow.defn(name="RunCoordinator", sandboxed=False)
class RunCoordinator:
    @workflow.init
    def __init__(self, state: CoordinatorState) -> None:
        self._state = state

    @workflow.run
    async def run(self, state: CoordinatorState) -> None:
        last = state.transitions + _TRANSITIONS_PER_RUN
        try:
            while state.verdict.next != "end":
                if state.transitions >= last or workflow.info().is_continue_as_new_suggested():
                    workflow.continue_as_new(state)
                if state.verdict.next == "attempt":
                    await self._transition(EXECUTE_ATTEMPT, timedelta(seconds=state.timeout))
                else:
                    await self._wait(state.verdict.seconds)
                    await self._transition(RESOLVE_WAIT, _RECORD_TIMEOUT)
        except asyncio.CancelledError:
            await self._transition(RECORD_CANCELLATION, _RECORD_TIMEOUT)
            raise

    @workflow.signal(name=EVENT_SIGNAL)
    def event(self, digest: str) -> None:
        state = self._state
        if digest not in state.events:
            state.events = [*state.events, digest][-_REMEMBERED_EVENTS:]
            state.has_new_event = True

    async def _wait(self, seconds: float | None) -> None:
        state = self._state
        if seconds != 0 and not state.has_new_event:
            with suppress(TimeoutError):
                await workflow.wait_condition(lambda: state.has_new_event, timeout=seconds)
        state.has_new_event = False  # Before the look, so that an event during it is not lost.

    async def _transition(self, activity: str, timeout: timedelta) -> None:
        state = self._state
        state.transitions += 1
        running = workflow.start_activity(
            activity,
            Transition(state.operation_id, state.transitions, state.verdict.attempt),
            result_type=Verdict,
            start_to_close_timeout=timeout + _MARGIN,
            heartbeat_timeout=_HEARTBEAT_TIMEOUT,
            retry_policy=_UNTIL_DONE,
        )
        state.verdict = await asyncio.shield(running)  # An attempt hears of a cancel by its run.
