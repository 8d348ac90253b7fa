"""The journal, arranged for the checker. This module knows nothing of the gateway."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tests.chaos import journal


@dataclass(slots=True)
class History:
    """All that was written about one operation."""

    call: journal.Submitted | None = None
    accepted_at: float = math.inf
    runs: list[journal.Began] = field(default_factory=list)
    workflows: set[str] = field(default_factory=set)
    readers: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By the outcome that they were told."""
    letters: dict[str, journal.DeadLettered] = field(default_factory=dict)
    """By category."""


class Evidence:
    def __init__(self, entries, lease, cap):
        self.lease, self.cap, self.returned = lease, cap, {}
        self.histories = defaultdict(History)
        self.asked_for_retry, self.raised, self.endings = set(), set(), {}
        self.promised, self.arrived, self.dead_callbacks = set(), set(), set()
        self.disabled, self.faults, self.neighbour = defaultdict(list), Counter(), Counter()
        for entry in entries:
            self._add(entry)
        for history in self.histories.values():
            history.runs.sort(key=lambda run: run.at)

    def _add(self, entry):
        match entry:
            case journal.Submitted(operation):
                self.histories[operation].call = entry
            case journal.Began(operation):
                self.histories[operation].runs.append(entry)
            case journal.Accepted(operation, at):
                history = self.histories[operation]
                history.accepted_at = min(history.accepted_at, at)
            case journal.Returned(run, at):
                self.returned[run] = at
            case journal.AskedForRetry(run):
                self.asked_for_retry.add(run)
            case journal.Raised(run):
                self.raised.add(run)
            case journal.WorkflowRan(operation, run):
                self.histories[operation].workflows.add(run)
            case journal.Ended(run, state):
                self.endings[run] = state
            case journal.Read(operation, reader, outcome):
                self.histories[operation].readers[outcome].add(reader)
            case journal.Promised(callback):
                self.promised.add(callback)
            case journal.Arrived(callback):
                self.arrived.add(callback)
            case journal.DeadLettered(operation, category, callback):
                self.histories[operation].letters[category] = entry
                self.dead_callbacks.add(callback)
            case journal.Disabled(pid):
                self.disabled[pid].append(entry)
            case journal.Struck(fault):
                self.faults[fault] += 1
            case journal.Flooded(admitted, refused):
                self.neighbour.update(admitted=admitted, refused=refused)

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

    def a_gateway_was_disabled(self, since, until):
        """A claim whose handler never began left no entry, so its owner may be any of them."""
        spells = (spell for spells in self.disabled.values() for spell in spells)
        return any(spell.since <= until and since <= spell.until for spell in spells)

    def may_have_worked(self, history):
        """Whether the last word on the work is a success, or there is none.

        A handler that asks for a retry speaks for its own run only. One that fails or stops also
        answers for the runs before it, and a workflow for the handlers that started it.
        """
        runs = [run.run for run in history.runs if run.run not in self.asked_for_retry]
        last_words = history.workflows or runs[-1:]
        return any(self.endings.get(run, "succeeded") == "succeeded" for run in last_words)
