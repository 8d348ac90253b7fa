"""How an operation changes.

A rule takes the operation as last read and the time, and returns the next revision, or None if
there is nothing to change. The store commits a revision only on top of the one that the rule saw;
otherwise the rule runs again on the newer one. So each rule may think that it is alone.

                 release                     start
    RELEASED <───────────── CLAIMED ─────────────────> STARTED
        │    ─────────────>    │ finish                   │
        │        claim         v                          │
        └─────────────────> CLOSED <──────────────────────┘
                     complete, expire, abandon

An operation that must take turns is WAITING before each attempt. `turns.py` has its way in and out.
`cancels.py`, `look_ups.py` and `erasure.py` have the other rules.

Five things hold throughout:

- An outcome is set once.
- Whatever an attempt reports presents its owner token. A stale owner changes nothing.
- A rule that is run again after its commit, because the reply was lost, does no harm.
- A handler that may have done its work leaves an outcome or a dead letter that says so.
- An operation whose handler never began is not called unknown, unless its owner died.
"""

from msgspec.structs import replace
from nexusrpc import Link

from nexusgw.ledger import lateness, notes, outcomes, phases
from nexusgw.ledger.backoff import RETRY_PERIOD_MS, after_pause, backoff_ms
from nexusgw.ledger.phases import Step
from nexusgw.ledger.records import (
    Cancel,
    Change,
    Input,
    Lease,
    LookUp,
    Operation,
    Outcome,
    Phase,
    Started,
    Workflow,
)
from nexusgw.protocol import limits
from nexusgw.protocol.callbacks import Callback
from nexusgw.protocol.errors import bad_request

# Temporal's own timer must fire first, so that its caller sees a timeout and not our failure.
DEADLINE_GRACE_MS = 500


# What an attempt does.


def claim(operation: Operation, now: int, owner: str, lease_ms: int) -> Change | None:
    if not phases.is_claimable(operation, now):
        return None
    return Change(attempted(operation, now, owner, lease_ms))


def attempted(operation: Operation, now: int, owner: str, lease_ms: int) -> Operation:
    """The operation with its next attempt begun."""
    operation = interrupted(operation, now)
    operation = replace(operation, attempts=operation.attempts + 1)
    return replace(
        operation,
        lease=Lease(owner, now + lease_ms),
        notes=notes.began(operation, now),
        error=None,
        retry_at=None,
        not_before=None,
    )


def interrupted(operation: Operation, now: int) -> Operation:
    """The operation without a lease that has run out."""
    if operation.lease is None:
        return operation
    return replace(
        operation,
        lease=None,
        notes=notes.interrupted(operation, now),
        interruptions=operation.interruptions + 1,
        in_doubt=True,
    )


def unreached(operation: Operation, owner: str) -> Operation:
    """For the rule that ends an attempt which did not call the handler."""
    if not operation.held_by(owner):
        return operation
    return replace(operation, unreached=operation.unreached + 1, notes=notes.not_begun(operation))


def renew(operation: Operation, now: int, owner: str, lease_ms: int) -> Change | None:
    if not operation.held_by(owner):
        return None
    return Change(replace(operation, lease=Lease(owner, now + lease_ms)))


def hand_back(operation: Operation, now: int, owner: str) -> Change | None:
    """Let the lease run out now. The next owner treats the attempt as one that died."""
    if not operation.held_by(owner):
        return None
    return Change(replace(operation, lease=Lease(owner, now, handed_back=True)))


def may_start_work(operation: Operation, owner: str) -> bool:
    return operation.held_by(owner) and not (operation.outcome and operation.cancel)


def intend(operation: Operation, now: int, owner: str, workflow: Workflow | None) -> Change | None:
    """Name the workflow that is about to be started or, with None, the fact that it was not."""
    if not may_start_work(operation, owner):
        return None
    return Change(replace(operation, workflow=workflow))


def start(operation: Operation, now: int, owner: str, started: Started) -> Change | None:
    """The work goes on asynchronously. Its completion, or the deadline, may have come first."""
    if not operation.held_by(owner):
        return None
    return Change(_with_work(operation, now, started))


def finish(
    operation: Operation, now: int, owner: str, outcome: Outcome, links: tuple[Link, ...] = ()
) -> Change | None:
    """The handler gave an outcome."""
    if operation.closed_by == owner:
        return None
    if not operation.held_by(owner):
        letters = lateness.if_success(
            operation, now, outcome, "its attempt had lost the claim", owner
        )
        return Change(operation, letters=letters) if letters else None
    operation = replace(operation, lease=None)
    if operation.outcome is not None or lateness.is_overdue(operation, now):
        return lateness.too_late(operation, now, outcome, owner)
    refused = outcome.state == "failed" and operation.accepted_at is None and _refuses(outcome)
    finished = replace(operation, closed_by=owner, links=links, refused=refused)
    return outcomes.close(finished, now, outcome)


def finish_remote(
    operation: Operation, now: int, owner: str, outcome: Outcome, links: tuple[Link, ...] = ()
) -> Change | None:
    """Another server may refuse a repeat just because an earlier attempt did the work."""
    change = finish(operation, now, owner, outcome, links)
    if outcome.state == "failed" and _refuses(outcome):
        return _with_earlier_doubt(change, operation, now)
    return change


def release(
    operation: Operation, now: int, owner: str, error: bytes | None, *, dispatched: bool
) -> Change | None:
    """The attempt did no work: its handler said so or, if not `dispatched`, was never reached."""
    if dispatched:
        return _release(replace(operation, in_doubt=False), now, owner, error, answered=True)
    # With a workflow's ID, the next attempt first asks Temporal, which may be what just failed.
    return _release(
        unreached(operation, owner),
        now,
        owner,
        error,
        answered=operation.workflow is None,
        reached=False,
    )


def step_back(operation: Operation, now: int, owner: str) -> Change | None:
    """The handler was not reached, and there is no error to tell. A retry may follow."""
    return release(operation, now, owner, None, dispatched=False)


def release_unanswered(operation: Operation, now: int, owner: str, error: bytes) -> Change | None:
    """Another server may still be at work, so nobody may be told that the work was not done."""
    return release(replace(operation, maybe_done=True), now, owner, error, dispatched=True)


def release_broken(operation: Operation, now: int, owner: str, error: bytes) -> Change | None:
    """The handler broke off, and may have done its work first."""
    return release(replace(operation, broke_off=True), now, owner, error, dispatched=True)


def release_in_doubt(operation: Operation, now: int, owner: str, error: bytes) -> Change | None:
    """The handler may have done its work, and a later attempt must try to find out."""
    return _release(replace(operation, in_doubt=True), now, owner, error, answered=False)


def put_off_retry(released: Change | None, now: int, seconds: float) -> Change | None:
    """Add the target's `Retry-After` to the change that ends an attempt."""
    if released is None:
        return None
    operation, until = released.operation, after_pause(now, seconds)
    if operation.phase is not Phase.RELEASED or operation.cancel is not None:
        return released
    retry_at = max(operation.retry_at or until, until)
    return replace(released, operation=replace(operation, retry_at=retry_at, not_before=until))


def stop_unstarted(operation: Operation, now: int, owner: str, outcome: Outcome) -> Change | None:
    """The gateway gives the outcome, and not the handler: a cancel, or an input that is invalid."""
    change = finish(unreached(operation, owner), now, owner, outcome)
    return _with_earlier_doubt(change, operation, now)


def give_up(operation: Operation, now: int, owner: str, reason: str) -> Change | None:
    """Nobody can tell whether the work was done, and it must not be done twice."""
    if not operation.held_by(owner):
        return None
    operation = replace(operation, lease=None)
    return Change(operation) if operation.completed else lateness.unknown(operation, now, reason)


# What a caller does.


def accept(
    operation: Operation, now: int, input: Input, callback: Callback | None, timeout_ms: int | None
) -> Change | None:
    """Promise a caller the outcome, just before its 201."""
    deadline = None if timeout_ms is None else now + timeout_ms + DEADLINE_GRACE_MS
    if operation.outcome is not None:
        deadline = operation.deadline
    elif operation.accepted_at is not None and deadline is not None:
        deadline = operation.deadline and max(operation.deadline, deadline)
    accepted = replace(
        operation, accepted_at=operation.accepted_at or now, deadline=deadline, has_input=True
    )
    change = Change(accepted, input=None if operation.has_input else input)

    if callback is None or any(c.identity == callback.identity for c in operation.callbacks):
        return None if accepted == operation else change
    position = len(operation.callbacks)
    if position >= limits.CALLBACKS:
        raise bad_request(
            f"The operation already has {limits.CALLBACKS} callbacks. "
            "Leave out the callback and poll with the token."
        )
    accepted = replace(accepted, callbacks=(*operation.callbacks, callback))
    deliveries = (outcomes.delivery(accepted, now, position),) if accepted.outcome else ()
    return replace(change, operation=accepted, deliveries=deliveries)


def undeliverable(operation: Operation, now: int, reason: str) -> Change:
    """Temporal cannot take the outcome, so its caller is told of a failure instead."""
    letter = outcomes.dead_letter(operation, now, "undeliverable_result", reason)
    return Change(operation, letters=(letter,))


# What becomes of asynchronous work.


def adopt(operation: Operation, now: int, started: Started) -> Change | None:
    """Work was found whose attempt never reported it, for an operation that has since closed."""
    if operation.target_token is not None:
        return None
    return Change(_with_work(operation, now, started))


def complete(operation: Operation, now: int, outcome: Outcome) -> Change | None:
    """The work ended. Word of it may come before the start has returned, late, or twice."""
    if operation.completed:
        # A workflow that is reset after it has failed ends a second time.
        is_news = outcome.state == "succeeded" and operation.state != "succeeded"
        return lateness.too_late(operation, now, outcome, "completion") if is_news else None
    operation = _work_ended(operation)
    if operation.outcome is not None or lateness.is_overdue(operation, now):
        return lateness.too_late(operation, now, outcome, "completion")
    return outcomes.close(operation, now, outcome)


def lose_track(operation: Operation, now: int, reason: str) -> Change | None:
    """The work is gone, and took its outcome with it."""
    if operation.completed:
        return None
    operation = _work_ended(operation)
    if operation.outcome is None or operation.timed_out:
        return lateness.unknown(operation, now, reason)
    return Change(operation)


def expire_unreachable(operation: Operation, now: int) -> Change | None:
    """Temporal refuses to say how its workflow is doing. That may last for `max_open_time`."""
    if now < operation.began_at + operation.terms.max_open_time:
        return None
    return lose_track(operation, now, "its workflow could not be asked about within max_open_time")


def expire(operation: Operation, now: int) -> Change | None:
    """Act on an operation whose time is up."""
    match phases.next_step(operation, now):
        case Step.TIME_OUT:
            if operation.terms.on_deadline == "cancel" and operation.cancel is None:
                operation = replace(operation, cancel=Cancel(now, {}, due_at=now))
            return lateness.if_in_doubt(lateness.time_out(operation, now), now)
        case Step.GIVE_UP if operation.phase is Phase.STARTED:
            return outcomes.close_unknown(operation, now, "no completion came within max_open_time")
        case Step.GIVE_UP if operation.phase is Phase.WAITING:
            return outcomes.close_abandoned(operation, now, "no turn came within max_open_time")
        case Step.GIVE_UP if operation.asynchronous:
            return lose_track(operation, now, "no completion came within retention")
        case Step.GIVE_UP:
            operation = replace(operation, lease=None)
            reason = "no replica took it up within max_open_time"
            if operation.outcome is not None:
                return lateness.unknown(operation, now, reason)
            return outcomes.close_abandoned(operation, now, reason)
    return None


def _refuses(outcome: Outcome) -> bool:
    return outcome.failure.HasField("nexus_handler_failure_info")


def _with_earlier_doubt(change: Change | None, operation: Operation, now: int) -> Change | None:
    """For an outcome that says nothing of how far the earlier attempts got."""
    if change is None or not operation.may_have_worked or operation.asynchronous:
        return change
    reason = f"it ended as {change.operation.state} after an attempt that may have done the work"
    return outcomes.with_doubt(change, now, reason)


def _release(
    operation: Operation,
    now: int,
    owner: str,
    error: bytes | None,
    *,
    answered: bool,
    reached: bool = True,
) -> Change | None:
    """The row stays: the attempt may have started something."""
    if not operation.held_by(owner):
        return None
    operation = replace(operation, lease=None)
    if operation.outcome is not None:
        return lateness.if_in_doubt(Change(operation), now)
    operation = replace(operation, error=error)
    owed_since = max(operation.accepted_at or 0, operation.began_at)
    if operation.is_owed and now - owed_since >= RETRY_PERIOD_MS:
        return outcomes.close_abandoned(operation, now, "its handler kept failing for a day")
    if operation.turn is not None and not operation.is_owed:  # Only its caller has the input.
        operation = replace(operation, turn=replace(operation.turn, stage="over"))
    closes_next = answered and phases.is_canceled_unstarted(operation)
    pause = 0 if closes_next else backoff_ms(operation.attempts)
    noted = notes.released(operation, now, reached=reached)
    return Change(replace(operation, retry_at=now + pause, notes=noted))


def _with_work(operation: Operation, now: int, started: Started) -> Operation:
    cancel, every = operation.cancel, started.look_up_every
    if cancel is not None and not operation.completed:
        cancel = replace(cancel, due_at=now)
    return replace(
        operation,
        lease=None,
        in_doubt=False,
        target_token=started.token,
        look_up=LookUp(now + min(backoff_ms(1), every), every) if every else None,
        links=started.links,
        workflow=started.workflow,
        cancel=cancel,
    )


def _work_ended(operation: Operation) -> Operation:
    cancel = operation.cancel and replace(operation.cancel, due_at=None)
    return replace(operation, completed=True, cancel=cancel)
