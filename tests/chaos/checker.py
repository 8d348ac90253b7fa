"""The guarantees, judged from the journal alone. This module knows nothing of the gateway."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from tests.chaos import journal
from tests.chaos.journal import UNKNOWN


@dataclass
class History:
    """All that was written about one operation."""

    at_most_once: bool = False
    runs: list[journal.Began] = field(default_factory=list)
    workflows: set[str] = field(default_factory=set)
    readers: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By the outcome that they were told."""
    letters: set[str] = field(default_factory=set)


class Evidence:
    def __init__(self, entries, lease):
        self.lease = lease
        self.histories = defaultdict(History)
        self.asked_for_retry, self.raised, self.disabled = set(), set(), defaultdict(list)
        self.promised, self.arrived, self.dead_callbacks = set(), set(), set()
        for entry in entries:
            self._add(entry)
        for history in self.histories.values():
            history.runs.sort(key=lambda run: run.at)

    def _add(self, entry):
        match entry:
            case journal.Submitted(operation, at_most_once):
                self.histories[operation].at_most_once = at_most_once
            case journal.Began(operation):
                self.histories[operation].runs.append(entry)
            case journal.AskedForRetry(run):
                self.asked_for_retry.add(run)
            case journal.Raised(run):
                self.raised.add(run)
            case journal.WorkflowRan(operation, run):
                self.histories[operation].workflows.add(run)
            case journal.Read(operation, reader, outcome):
                self.histories[operation].readers[outcome].add(reader)
            case journal.Promised(callback):
                self.promised.add(callback)
            case journal.Arrived(callback):
                self.arrived.add(callback)
            case journal.DeadLettered(operation, category, callback):
                self.histories[operation].letters.add(category)
                self.dead_callbacks.add(callback)
            case journal.Disabled(pid):
                self.disabled[pid].append(entry)

    def lost_its_lease(self, run, by):
        """Whether the run's process was disabled between its claim and that time.

        The claim itself is not in the journal. It is less than a lease before the run.
        """
        return any(d.since <= by and run.at - self.lease <= d.until for d in self.disabled[run.pid])

    def was_overtaken(self, run, earlier):
        """Whether the run may have claimed first, and been paused before its handler began."""
        return any(
            d.since <= earlier.at <= d.until and run.at - self.lease <= d.until
            for d in self.disabled[run.pid]
        )


def one_outcome(evidence):
    """Every operation has exactly one outcome, and every reader saw the same one"""
    for name, history in evidence.histories.items():
        if not history.readers:
            yield f"{name} has no outcome"
        elif len(history.readers) > 1:
            yield f"{name} has several outcomes: {dict(history.readers)}"


def true_outcomes(evidence):
    """An outcome is that of the work's last owner, or is unknown and dead-lettered"""
    for name, history in evidence.histories.items():
        runs = {run.run: run for run in history.runs}
        for outcome in history.readers:
            source = outcome.partition(" ")[2]
            if outcome == UNKNOWN:
                if "unknown_outcome" not in history.letters:
                    yield f"{name} has an unknown outcome and no dead letter"
            elif run := runs.get(source):
                successors = (other for other in history.runs if other.at > run.at)
                if not all(evidence.was_overtaken(other, run) for other in successors):
                    yield f"{name} has the outcome of {source}, which had lost its claim"
            elif source not in history.workflows:
                yield f"{name} has an outcome that none of its work gave: {outcome}"


def callbacks_arrive(evidence):
    """Every callback arrived or is a dead letter"""
    for callback in sorted(evidence.promised - evidence.arrived - evidence.dead_callbacks):
        yield f"callback {callback} is lost"


def reruns_have_a_cause(evidence):
    """No handler ran again unless it raised an error, or its owner died or lost its lease"""
    for name, history in evidence.histories.items():
        for first, second in pairwise(history.runs):
            if not (
                first.run in evidence.asked_for_retry
                or first.run in evidence.raised
                or evidence.lost_its_lease(first, by=second.at)
                or evidence.was_overtaken(second, first)
            ):
                yield f"{name} ran again as {second.run}, though the owner of {first.run} was well"


def at_most_once_holds(evidence):
    """No at_most_once handler ran again unless it raised its own retryable error"""
    for name, history in evidence.histories.items():
        earlier = {run.run for run in history.runs[:-1]}
        if history.at_most_once and earlier - evidence.asked_for_retry:
            yield f"{name} is at_most_once and ran {len(history.runs)} times"


def one_workflow(evidence):
    """No operation started two workflows"""
    for name, history in evidence.histories.items():
        if len(history.workflows) > 1:
            yield f"{name} started {len(history.workflows)} workflows"


RULES = (
    one_outcome,
    true_outcomes,
    callbacks_arrive,
    reruns_have_a_cause,
    at_most_once_holds,
    one_workflow,
)


def check(evidence):
    """For each rule that was broken, its violations."""
    return {rule: violations for rule in RULES if (violations := list(rule(evidence)))}
