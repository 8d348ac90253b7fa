"""An operation's records, told as three answers. Nothing here does I/O."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from temporalio.api.failure.v1 import Failure

from nexusgw.app.caller import is_webhook
from nexusgw.ledger.records import Cancel, Delivery, Operation, Phase
from nexusgw.ledger.tables.dead_letters import Letter
from nexusgw.ledger.tables.history import HistoryRow, says_done
from nexusgw.ledger.tables.replays import Replayed
from nexusgw.protocol.callbacks import Callback
from nexusgw.protocol.failures import explained
from nexusgw.server.wording import counted, relative, span

Tone = Literal["good", "bad", "busy", "doubt", "plain"]

ENDINGS: dict[str, Tone] = {"succeeded": "good", "failed": "bad", "canceled": "plain"}


class Summary(NamedTuple):
    tone: Tone
    headline: str
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Story:
    operation: Operation
    now: int
    deliveries: Sequence[Delivery] = ()
    replayed: Replayed | None = None
    history: Sequence[HistoryRow] = ()
    letters: Sequence[Letter] = ()
    """Those that still wait for a person. The answers do not depend on them."""
    reruns: Sequence[Operation] = ()
    """Its rerun, that one's rerun, and so on."""
    rerun_history: Sequence[HistoryRow] = ()
    workflow_trouble: str = ""
    """Why its workflow has not acted on a cancel, if Temporal can tell."""

    @property
    def callbacks(self) -> list[tuple[Callback, Delivery | None]]:
        """Each with its latest delivery. It has none until there is an outcome."""
        latest = {delivery.position: delivery for delivery in self.deliveries}
        return [(callback, latest.get(n)) for n, callback in enumerate(self.operation.callbacks)]

    @property
    def goes_on(self) -> bool:
        operations = (self.operation, *self.reruns)
        is_open = any(not o.outcome or o.lease or _has_work_out(o) for o in operations)
        return is_open or any(delivery.state == "pending" for delivery in self.deliveries)

    @property
    def runs(self) -> int:
        """The attempts that reached the handler. Another may only have closed the operation."""
        return self.operation.attempts - self.operation.unreached

    @property
    def settlement(self) -> HistoryRow | None:
        return next((entry for entry in self.history if entry.kind == "settled"), None)

    @property
    def is_unknown(self) -> bool:
        """Whether nobody has yet found out if the work was done."""
        was_unknown = self.outcome_is_unknown or self.was_filed("unknown_outcome")
        return was_unknown and not self.was_filed("late_result") and self.settlement is None

    @property
    def outcome_is_unknown(self) -> bool:
        return _is_unknown(self.operation)

    def was_filed(self, category: str) -> bool:
        return any((entry.kind, entry.about) == ("filed", category) for entry in self.history)

    @property
    def ran(self) -> Summary:
        operation, attempts = self.operation, counted(self.runs, "attempt")
        headline = "Yes, once" if self.runs <= 1 else f"Yes, in {attempts}"
        if self.was_filed("late_result"):
            return Summary("good", headline, "The work succeeded, though too late for its caller.")
        if settled := self.settlement:
            headline = (
                "Yes, says an operator" if settled.about == "done" else "No, says an operator"
            )
            return Summary("plain", headline, f"{attempts}. {settled.detail}")
        if self.is_unknown:
            return Summary("doubt", "Not known", f"{attempts}. Check with the system behind it.")
        if self.runs == 0 and not operation.asynchronous:
            return self._never_ran
        if operation.phase in (Phase.RELEASED, Phase.WAITING):
            then = "The gateway tries again." if operation.is_owed else "Only its caller can retry."
            doubt = " It may have done the work." * operation.may_have_worked
            return Summary("doubt", "Tried, with no outcome", f"{attempts}.{doubt} {then}")
        if operation.lease and not operation.outcome and operation.lease.until < self.now:
            return Summary("doubt", "It was interrupted", f"{attempts}, whose lease has run out.")
        if operation.outcome is None:
            return Summary("busy", "It is running", f"{attempts}, for {self._age} so far.")
        if operation.lease and not operation.asynchronous:
            return Summary(
                "doubt", "It is still running", "It has closed, but may yet do the work."
            )
        if _has_work_out(operation):
            detail = "It has closed, but its work has not said how it ended."
            return Summary("doubt", "It may still be running", detail)
        if operation.may_have_worked:
            return Summary("doubt", headline, "An attempt was interrupted, and may have done work.")
        if operation.refused:
            return Summary("plain", "It was refused", f"{attempts}, ending in a handler error.")
        return Summary("good", headline, f"It took {self._age}.")

    @property
    def came(self) -> Summary:
        operation, outcome = self.operation, self.operation.outcome
        if outcome is None:
            if operation.cancel is not None:
                return self._canceling(operation.cancel)
            error = operation.error and explained(Failure.FromString(operation.error))
            return Summary("busy", "Nothing yet", f"Latest error: {error}" if error else "")
        state, rerun = outcome.state.title(), self.reruns[-1] if self.reruns else None
        if self.was_filed("late_result") and outcome.state != "succeeded":
            again = " It was also run again, so the work may have been done twice." * bool(rerun)
            late = f"Its result came too late, and became a dead letter.{again}"
            return Summary("doubt", f"{state}, but the work succeeded", late)
        if rerun is not None:
            return self._ran_again(rerun)
        if settled := self.settlement:
            told = f"For its caller it stays {outcome.state}."
            return Summary("plain", f"Settled as {settled.about.replace('_', ' ')}", told)
        if outcome.state == "succeeded":
            return Summary("good", state, "The cancel came too late." * bool(operation.cancel))
        if self.outcome_is_unknown:
            return Summary("doubt", "Outcome unknown", explained(outcome.failure))
        return Summary(ENDINGS[outcome.state], state, explained(outcome.failure))

    @property
    def heard(self) -> Summary:
        operation, callbacks = self.operation, self.callbacks
        if operation.erased_at is not None:
            return Summary("plain", "No longer known", "Its callbacks, if it had any, were erased.")
        if callbacks:
            # A caller that has heard still has, though a repeat may fail.
            arrived = {d.position: d for d in self.deliveries if d.state == "delivered"}
            answers = [self.delivered(arrived.get(n, d)) for n, (_, d) in enumerate(callbacks)]
            worst = min(answers, key=lambda a: ("bad", "doubt", "busy", "good").index(a.tone))
            if len(answers) == 1:
                return worst
            heard = sum(answer.tone == "good" for answer in answers)
            return worst._replace(headline=f"{heard} of {len(answers)} callers did")
        if operation.rerun_of:
            return Summary("plain", "No", "It is a rerun, of which the first caller is not told.")
        if is_webhook(operation.caller):
            return Summary("plain", "Nobody waits", "A webhook's provider is not sent the outcome.")
        if operation.outcome is None:
            return Summary("busy", "Not yet", "It has no callback, so it must poll or ask again.")
        if self.was_filed("undeliverable_result"):
            return Summary("bad", "It heard a failure", "Temporal could not take the real outcome.")
        if self.replayed:
            again = f"It asked again, and got the outcome {counted(self.replayed.times, 'time')}."
            return Summary("good", "It was answered", again)
        if operation.accepted_at is not None:
            unseen = "It has no callback, and polls are not recorded."
            return Summary("plain", "If it asked", unseen)
        return self._heard_in_reply

    @property
    def _heard_in_reply(self) -> Summary:
        """A caller that had left must have come back if its handler ran again outside a line.

        An attempt that only closes the operation proves nothing: the sweeper begins those too.
        """
        operation = self.operation
        left = next((entry for entry in reversed(self.history) if entry.kind == "unheard"), None)
        if left and (operation.turn or left.about == str(operation.attempts)):
            since = "It has not sent the request again. Polls are not recorded."
            return Summary("bad", "No", f"{left.detail} {since}")
        if left and operation.unreached:
            since = "The gateway may have closed the operation with nobody waiting."
            return Summary("doubt", "Only if it asked again", f"{left.detail} {since}")
        doubt = "It had no callback. The gateway cannot tell whether a reply arrived."
        return Summary("plain", "If it got the reply", doubt)

    def delivered(self, delivery: Delivery | None) -> Summary:
        if delivery is None:
            return Summary("busy", "Not yet", "The callback waits for the outcome.")
        tried = f"{delivery.answer} on try {delivery.tries}."
        if delivery.state == "pending":
            due = f"Next try {relative(max(delivery.due_at or 0, self.now + 1), self.now)}."
            return Summary("busy", "Not yet", f"{tried} {due}" if delivery.tries else due)
        if delivery.state == "dead":
            return Summary("bad", "No", f"The callback was given up: {tried}")
        if delivery.state == "caller_gone":
            return Summary("doubt", "No, it had gone", "Its workflow no longer waited for this.")
        if delivery.undeliverable or (
            delivery.callback.reader.temporal and self.was_filed("undeliverable_result")
        ):
            return Summary("bad", "It heard a failure", "Temporal could not take the real outcome.")
        return Summary("good", "Yes", f"Callback delivered: {tried}")

    @property
    def _never_ran(self) -> Summary:
        operation, turn = self.operation, self.operation.turn
        if operation.outcome is not None:
            return Summary("plain", "No", "It closed before its handler was reached.")
        if turn and turn.stage == "delayed":
            return Summary("busy", "Not yet", f"It is due {relative(turn.since, self.now)}.")
        if turn and turn.stage == "waiting":
            return Summary("busy", "Not yet", "It waits for its turn.")
        if operation.error:
            return Summary("doubt", "Not yet", "Its handler could not be reached.")
        return Summary("busy", "Not yet", "It waits for a replica that hosts it.")

    def _ran_again(self, rerun: Operation) -> Summary:
        latest = "outcome unknown" if _is_unknown(rerun) else rerun.state
        tone = ENDINGS.get(latest, "doubt" if rerun.outcome else "busy")
        detail = f"This operation stays {self.operation.state}."
        if says_done(self.rerun_history):
            tone, latest = "doubt", "the work was done"
        if says_done(self.history):
            tone = "doubt"
            detail = "This one was settled as done, so the work may have been done twice."
        return Summary(tone, f"Run again: {latest}", detail)

    def _canceling(self, cancel: Cancel) -> Summary:
        if cancel.refusal is not None:
            return Summary("bad", "The cancel was refused", cancel.refusal)
        if cancel.due_at is not None and cancel.error is not None:
            again = f"It is tried again {relative(max(cancel.due_at, self.now + 1), self.now)}."
            return Summary("doubt", "The cancel has not arrived", f"{cancel.error} {again}")
        if self.workflow_trouble:
            return Summary("doubt", "The cancel is stuck", self.workflow_trouble)
        stage = "is asked for" if cancel.due_at else "has reached the target"
        return Summary("busy", "Nothing yet", f"A cancel {stage}. The work may still succeed.")

    @property
    def _age(self) -> str:
        return span((self.operation.closed_at or self.now) - self.operation.created_at)


def _has_work_out(operation: Operation) -> bool:
    return operation.asynchronous and not operation.completed


def _is_unknown(operation: Operation) -> bool:
    outcome = operation.outcome
    if outcome is None or outcome.state != "failed":
        return False
    return outcome.failure.application_failure_info.type == "OutcomeUnknown"
