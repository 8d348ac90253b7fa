"""The checker's rules for calls that take turns. This module knows nothing of the gateway.

A stale owner is excused, as the guarantees say: its process was disabled, so it may have lost its
lease while its handler ran on, or before it began.
"""

import math
from collections import defaultdict
from itertools import permutations


def one_at_a_time(evidence):
    """No two attempts for one account overlapped, apart from a stale owner"""
    for account, histories in _by_account(evidence).items():
        for run, others in _beside_each(evidence, histories):
            for other in others:
                yield f"{run.operation} began while {other.operation} was running, for {account}"


def nobody_overtakes(evidence):
    """No call began before the last attempt of one that was accepted before it was sent"""
    for account, histories in _by_account(evidence).items():
        began = [history for history in histories if history.runs]
        for earlier, later in permutations(began, 2):
            first, last = later.runs[0], earlier.runs[-1]
            if earlier.accepted_at < later.call.at and first.at < last.at:
                is_stale = evidence.lost_its_lease(last, by=last.at)
                if not is_stale and not _may_have_stepped_out(evidence, earlier):
                    yield f"{first.operation} overtook {last.operation}, for {account}"


def the_cap_holds(evidence):
    """No more handlers ran at once than max_concurrency allows, apart from stale owners"""
    histories = [h for histories in _by_account(evidence).values() for h in histories]
    for run, others in _beside_each(evidence, histories):
        if len(others) >= evidence.cap:
            yield f"{run.operation} began beside {len(others)} others"


def nothing_waits_for_ever(evidence):
    """Every call that waited was given its turn, or was closed"""
    for name, history in evidence.histories.items():
        if is_still_waiting(history):
            yield f"{name} is still waiting"


RULES = (one_at_a_time, nobody_overtakes, the_cap_holds, nothing_waits_for_ever)


def is_still_waiting(history):
    return history.call.account is not None and not history.runs and not history.readers


def _by_account(evidence):
    found = defaultdict(list)
    for history in evidence.histories.values():
        if history.call.account is not None:
            found[history.call.account].append(history)
    return found


def _beside_each(evidence, histories):
    """Each run that began under a good lease, with those that were running under one then."""
    running = []
    for run in sorted((run for h in histories for run in h.runs), key=lambda run: run.at):
        running = [
            other
            for other in running
            if evidence.returned.get(other.run, math.inf) > run.at
            and not evidence.lost_its_lease(other, by=run.at)
        ]
        if not evidence.lost_its_lease(run, by=run.at):
            yield run, running
        running = [*running, run]


def _may_have_stepped_out(evidence, history):
    """A caller who is given a retryable error, which is before any 201, gives up its turn."""
    failed = evidence.asked_for_retry | evidence.raised
    return any(run.run in failed and run.at < history.accepted_at for run in history.runs)
