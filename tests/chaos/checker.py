"""The guarantees, judged from the journal alone. This module knows nothing of the gateway.

A rule takes the `Evidence` and yields a sentence for each violation. To add one, list it in
`RULES`, and give `test_checker.py` a journal that breaks it.
"""

from itertools import pairwise

from tests.chaos import turns
from tests.chaos.journal import CANCELED, TIMED_OUT, UNKNOWN


def one_outcome(evidence):
    """Every operation has exactly one outcome, and every reader saw the same one"""
    for name, history in evidence.histories.items():
        if not history.readers and not turns.is_still_waiting(history):
            yield f"{name} has no outcome"
        elif len(history.readers) > 1 and not _differ_only_in_a_cancels_message(history):
            yield f"{name} has several outcomes: {dict(history.readers)}"


def _differ_only_in_a_cancels_message(history):
    """On a task queue, Temporal can carry a late cancel to its caller, but not the message."""
    others = [
        o for o, readers in history.readers.items() if (o, readers) != (CANCELED, {"workflow"})
    ]
    return history.call.polled and len(others) == 1 and others[0].startswith(CANCELED)


def true_outcomes(evidence):
    """An outcome is that of the work's last owner, a stop that was asked for, or unknown"""
    for name, history in evidence.histories.items():
        runs = {run.run: run for run in history.runs}
        for outcome in history.readers:
            source = outcome.partition(" ")[2]
            if outcome == UNKNOWN:
                if "unknown_outcome" not in history.letters:
                    yield f"{name} has an unknown outcome and no dead letter"
            elif outcome == TIMED_OUT:
                if not history.call.has_deadline:
                    yield f"{name} timed out, and had no deadline"
            elif outcome.startswith(CANCELED) and not history.call.cancels:
                yield f"{name} was canceled, and nobody had asked for that"
            elif run := runs.get(source):
                successors = (other for other in history.runs if other.at > run.at)
                if not all(evidence.was_overtaken(other, run) for other in successors):
                    yield f"{name} has the outcome of {source}, which had lost its claim"
            elif outcome != CANCELED and source not in history.workflows:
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
        if history.call.at_most_once and earlier - evidence.asked_for_retry:
            yield f"{name} is at_most_once and ran {len(history.runs)} times"


def one_workflow(evidence):
    """No operation started two workflows"""
    for name, history in evidence.histories.items():
        if len(history.workflows) > 1:
            yield f"{name} started {len(history.workflows)} workflows"


def work_is_accounted_for(evidence):
    """A handler that may have done its work left an outcome or a dead letter that says so"""
    for name, history in evidence.histories.items():
        silent = history.readers.keys() & {TIMED_OUT, CANCELED}
        said = history.letters.keys() & {"unknown_outcome", "late_result"}
        if silent and not said and evidence.may_have_worked(history):
            yield f"{name} ended as {min(silent)} with no letter, though its work may be done"


def unknown_has_a_cause(evidence):
    """An operation whose handler never began was not called unknown, unless its owner died"""
    for name, history in evidence.histories.items():
        letter = history.letters.get("unknown_outcome")
        began = any(run.run not in evidence.asked_for_retry for run in history.runs)
        if letter and not began and not evidence.a_gateway_was_disabled(history.call.at, letter.at):
            yield f"{name} was called unknown, though no work began and every gateway was well"


RULES = (
    one_outcome,
    true_outcomes,
    callbacks_arrive,
    reruns_have_a_cause,
    at_most_once_holds,
    one_workflow,
    work_is_accounted_for,
    unknown_has_a_cause,
    *turns.RULES,
)


def check(evidence):
    """For each rule that was broken, its violations."""
    return {rule: violations for rule in RULES if (violations := list(rule(evidence)))}
