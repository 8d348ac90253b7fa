"""An operation's records, told as three answers and a timeline. Nothing here does I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from temporalio.api.failure.v1 import Failure

from nexusgw.ledger.records import DeadLetter, Delivery, Operation, Phase
from nexusgw.ledger.tables.replays import Replayed
from nexusgw.protocol.callbacks import Callback
from nexusgw.protocol.failures import chain
from nexusgw.server.console.formats import counted, relative, span

Tone = Literal["good", "bad", "busy", "doubt", "plain"]

_ENDINGS: dict[str, Tone] = {"succeeded": "good", "failed": "bad", "canceled": "plain"}


class Summary(NamedTuple):
    tone: Tone
    headline: str
    detail: str = ""


class Moment(NamedTuple):
    at: int
    tone: Tone
    text: str
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Story:
    operation: Operation
    deliveries: Sequence[Delivery]
    replayed: Replayed | None
    letters: Sequence[DeadLetter]
    now: int

    @property
    def callbacks(self) -> list[tuple[Callback, Delivery | None]]:
        """Each with its latest delivery. It has none until there is an outcome."""
        latest = {delivery.position: delivery for delivery in self.deliveries}
        return [(callback, latest.get(n)) for n, callback in enumerate(self.operation.callbacks)]

    @property
    def goes_on(self) -> bool:
        return self.operation.outcome is None or any(d.state == "pending" for d in self.deliveries)

    @property
    def ran(self) -> Summary:
        operation = self.operation
        attempts = counted(operation.attempts, "attempt")
        if operation.attempts == 0:
            return Summary("busy", "Not yet", "It waits for a replica that hosts it.")
        if self._is_unknown and not self._succeeded_late:
            return Summary("doubt", "Not known", f"{attempts}. Check with the system behind it.")
        if operation.phase is Phase.RELEASED:
            owner = "The gateway" if operation.accepted_at else "Only its caller"
            then = "tries again" if operation.accepted_at else "can try again"
            return Summary("doubt", "Tried, with no outcome", f"{attempts}. {owner} {then}.")
        if operation.outcome is None:
            return Summary("busy", "It is running", f"{attempts}, for {self._age} so far.")
        headline = "Yes, once" if operation.attempts == 1 else f"Yes, in {attempts}"
        if operation.interruptions:
            return Summary("doubt", headline, "An attempt was interrupted, and may have done work.")
        if operation.refused:
            return Summary("plain", "It was refused", f"{attempts}, ending in a handler error.")
        return Summary("good", headline, f"It took {self._age}.")

    @property
    def came(self) -> Summary:
        operation, outcome = self.operation, self.operation.outcome
        if outcome is None:
            if operation.cancel is not None:
                return Summary(
                    "busy", "Nothing yet", "A cancel is asked for. It may still succeed."
                )
            error = operation.error and _explained(Failure.FromString(operation.error))
            return Summary("busy", "Nothing yet", f"Latest error: {error}" if error else "")
        if self._succeeded_late:
            headline = f"{outcome.state.title()}, but the work succeeded"
            return Summary("doubt", headline, "Its result came too late, and is a dead letter.")
        if outcome.state == "succeeded":
            return Summary(
                "good", "Succeeded", "The cancel came too late." * bool(operation.cancel)
            )
        if self._is_unknown:
            return Summary("doubt", "Outcome unknown", _explained(outcome.failure))
        return Summary(_ENDINGS[outcome.state], outcome.state.title(), _explained(outcome.failure))

    @property
    def heard(self) -> Summary:
        operation, callbacks = self.operation, self.callbacks
        if callbacks:
            # A caller that has heard still has, though a repeat may fail.
            arrived = {d.position: d for d in self.deliveries if d.state == "delivered"}
            answers = [self.delivered(arrived.get(n, d)) for n, (_, d) in enumerate(callbacks)]
            worst = min(answers, key=lambda a: ("bad", "doubt", "busy", "good").index(a.tone))
            if len(answers) == 1:
                return worst
            heard = sum(answer.tone == "good" for answer in answers)
            return worst._replace(headline=f"{heard} of {len(answers)} callers did")
        if operation.outcome is None:
            return Summary("busy", "Not yet", "It has no callback, so it must poll or ask again.")
        if self.replayed:
            again = f"It asked again, and got the outcome {counted(self.replayed.times, 'time')}."
            return Summary("good", "It was answered", again)
        if operation.accepted_at is not None:
            return Summary(
                "plain", "If it asked", "It has no callback, and polls are not recorded."
            )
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
            delivery.callback.reader.temporal and self._has_letter("undeliverable_result")
        ):
            return Summary("bad", "It heard a failure", "Temporal could not take the real outcome.")
        return Summary("good", "Yes", f"Callback delivered: {tried}")

    @property
    def timeline(self) -> list[Moment]:
        """Oldest first. Events of one millisecond stay in the order of cause and effect."""
        events = [*self._work(), *self._replays()]
        for _, sent in groupby(self.deliveries, attrgetter("position")):
            for repeat, delivery in enumerate(sent):
                events += _tries(delivery, is_repeat=repeat > 0)
        events += (Moment(d.created_at, "bad", "Dead letter filed", d.reason) for d in self.letters)
        return sorted(events, key=attrgetter("at"))

    def _work(self) -> Iterator[Moment]:
        operation = self.operation
        # One that the gateway itself submitted is born unclaimed, and its first attempt is a note.
        noted = any(note.text.startswith("Attempt 1 began") for note in operation.notes)
        began = "Attempt 1 began." if operation.attempts and not noted else ""
        yield Moment(operation.created_at, "plain", "Request received", began)
        for note in operation.notes:
            text, colon, detail = note.text.partition(": ")
            yield Moment(note.at, "doubt" if colon else "plain", text.removesuffix("."), detail)
        if operation.accepted_at is not None:
            yield Moment(operation.accepted_at, "plain", "Accepted (201)", "An outcome is owed.")
        if (workflow := operation.workflow) is not None:
            verb = "started" if workflow.started_here else "joined"
            text = f"Workflow {verb}" if workflow.run_id else "Workflow asked for"
            yield Moment(workflow.intended_at, "plain", text, workflow.id)
        if (cancel := operation.cancel) is not None:
            refusal = f"The target refused: {cancel.refusal}" if cancel.refusal else ""
            yield Moment(cancel.requested_at, "doubt", "Cancel requested", refusal)
        if (outcome := operation.outcome) is not None and operation.closed_at is not None:
            is_told = outcome.state == "succeeded" or self._is_unknown  # Its dead letter says why.
            why = "" if is_told else _explained(outcome.failure)
            yield Moment(operation.closed_at, _ENDINGS[outcome.state], outcome.state.title(), why)

    def _replays(self) -> Iterator[Moment]:
        if (replayed := self.replayed) is not None:
            detail = "The stored outcome was sent. Nothing ran."
            yield Moment(replayed.first_at, "plain", "Replayed", detail)
            if replayed.times > 1:
                yield Moment(
                    replayed.last_at, "plain", f"Replayed, {replayed.times:,} times in all"
                )

    @property
    def _age(self) -> str:
        return span((self.operation.closed_at or self.now) - self.operation.created_at)

    @property
    def _is_unknown(self) -> bool:
        outcome = self.operation.outcome
        if outcome is None or outcome.state != "failed":
            return False
        return outcome.failure.application_failure_info.type == "OutcomeUnknown"

    @property
    def _succeeded_late(self) -> bool:
        return self._has_letter("late_result")

    def _has_letter(self, category: str) -> bool:
        return any(letter.category == category for letter in self.letters)


def _tries(delivery: Delivery, *, is_repeat: bool) -> Iterator[Moment]:
    """A day of the same answer is one line."""
    if is_repeat:
        yield Moment(delivery.created_at, "plain", "Callback queued again", delivery.destination)
    numbered = enumerate(delivery.answers, start=1)
    for answer, group in groupby(numbered, lambda each: each[1].text):
        same = list(group)
        if len(same) > 5:
            (first, note), last = same[1], same[-2][0]
            text = f"Callback tries {first} to {last}: {answer}"
            yield Moment(note.at, "doubt", text, delivery.destination)
            same = [same[0], same[-1]]
        for number, note in same:
            ending = delivery.state if number == len(delivery.answers) else ""
            tone: Tone = "good" if ending == "delivered" else "bad" if ending == "dead" else "doubt"
            yield Moment(note.at, tone, f"Callback try {number}: {answer}", delivery.destination)


def _explained(failure: Failure) -> str:
    """Its message and those of its causes, each said once."""
    return ": ".join(dict.fromkeys(link.message[:500] for link in chain(failure) if link.message))
