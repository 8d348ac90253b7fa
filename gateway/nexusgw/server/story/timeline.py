"""An operation's records, in the order of time. Nothing here does I/O."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from nexusgw.ledger.records import Delivery
from nexusgw.ledger.tables.history import HistoryRow
from nexusgw.ledger.tables.replays import Replayed
from nexusgw.protocol.failures import explained
from nexusgw.server.story.answers import ENDINGS, Story, Tone


class Moment(NamedTuple):
    at: int
    tone: Tone
    text: str
    detail: str = ""
    token: str = ""
    """Of another operation that it leads to."""


def timeline(story: Story) -> list[Moment]:
    """Oldest first. Events of one millisecond stay in the order of cause and effect."""
    moments = [*_work(story), *_replays(story.replayed)]
    for _, sent in groupby(story.deliveries, attrgetter("position")):
        for repeat, delivery in enumerate(sent):
            moments += _tries(delivery, is_repeat=repeat > 0)
    moments += filter(None, map(_recorded, story.history))
    return sorted(moments, key=attrgetter("at"))


def _work(story: Story) -> Iterator[Moment]:
    operation = story.operation
    # One that the gateway itself submitted is born unclaimed, and its first attempt is a note.
    noted = any(note.text.startswith("Attempt 1 began") for note in operation.notes)
    began = "Attempt 1 began." if story.runs and not noted else ""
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
        is_told = outcome.state == "succeeded" or story.outcome_is_unknown  # Its letter says why.
        why = "" if is_told else explained(outcome.failure)
        yield Moment(operation.closed_at, ENDINGS[outcome.state], outcome.state.title(), why)


def _recorded(entry: HistoryRow) -> Moment | None:
    about, by = entry.about.replace("_", " "), f" by {entry.actor}" if entry.actor else ""
    match entry.kind:
        case "filed":
            return Moment(entry.at, "bad", f"Dead letter filed ({about})", entry.detail)
        case "merged" | "deleted":
            done = "sent again" if entry.kind == "merged" else "deleted"
            text = f"Dead letter {done}{by} ({about})"
            return Moment(entry.at, "plain", text, token=entry.token)
        case "rerun":
            return Moment(entry.at, "plain", "Run again", "As a new operation.", entry.token)
        case "unheard":
            return Moment(entry.at, "doubt", "The caller stopped waiting", entry.detail)
        case "settled":
            return Moment(entry.at, "plain", f"Settled as {about}{by}", entry.detail)
    return None


def _replays(replayed: Replayed | None) -> Iterator[Moment]:
    if replayed is not None:
        detail = "The stored outcome was sent. Nothing ran."
        yield Moment(replayed.first_at, "plain", "Replayed", detail)
        if replayed.times > 1:
            yield Moment(replayed.last_at, "plain", f"Replayed, {replayed.times:,} times in all")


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
