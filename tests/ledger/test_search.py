"""Whichever indexes a search uses, it finds what a look at every row would."""

import itertools
import random
from collections import Counter

from harness.records import RETENTION, insert, operation
from nexusgw.app.caller import Caller
from nexusgw.ledger.identifiers import first_id_at, new_secrets
from nexusgw.ledger.records import Outcome, Route, Workflow
from nexusgw.ledger.tables.search import Filter
from nexusgw.protocol.links import WorkflowRun

CALLERS = [Caller(), Caller("shop"), Caller("shop", "eu"), Caller("eu"), Caller(None, "us")]
STATES = ["running", "succeeded", "failed", "canceled"]


def some_operations():
    choose = random.Random(7).choice
    for time in range(1, 121):
        state = choose(STATES)
        yield operation(
            first_id_at(time),
            token=new_secrets(first_id_at(time))[0],
            created_at=time,
            request_id=choose(["a", "b", "w1"]),
            route=Route(choose(["e1", "e2"]), "name", "s", "o"),
            caller=choose(CALLERS),
            workflow=choose([None, Workflow("n", "w1", 0), Workflow("n", "w2", 0)]),
            origin=choose([None, WorkflowRun("n", "w1", "r")]),
            outcome=None if state == "running" else Outcome(state, b""),
            closed_at=None if state == "running" else time,
        )


def meets(found, filter):
    workflows = {workflow.id for workflow in (found.workflow, found.origin) if workflow}
    return (
        filter.text in (None, found.request_id, found.token, *workflows)
        and filter.request_id in (None, found.request_id)
        and filter.workflow_id in (None, *workflows)
        and filter.endpoint_id in (None, found.route.endpoint_id)
        and filter.caller in (None, found.caller.key, found.caller.namespace)
        and filter.state in (None, found.state)
        and (filter.since or 0) <= found.created_at < (filter.until or 999)
    )


async def test_any_filter_paged_to_its_end(ledger):
    everything = list(some_operations())[::-1]
    await insert(ledger, *everything)
    names = [
        {},
        {"text": "w1"},
        {"text": everything[50].token},
        {"request_id": "a", "workflow_id": "w2"},
    ]
    periods = [{}, {"since": 30, "until": 90}]
    choices = (names, periods, [None, "e1"], [None, "eu"], [None, "running", "failed"])

    for name, period, endpoint_id, caller, state in itertools.product(*choices):
        filter = Filter(**name, **period, endpoint_id=endpoint_id, caller=caller, state=state)
        found = []
        while page := await ledger.operations.search(filter, found[-1].id if found else None, 25):
            found += page
        assert found == [each for each in everything if meets(each, filter)], filter


async def test_counts_follow_closing_and_retention(ledger):
    everything = list(some_operations())
    await insert(ledger, *everything)
    for cutoff in (0, 60):
        while await ledger.operations.purge(cutoff + RETENTION, 500):
            pass
        kept = (each for each in everything if each.created_at > cutoff)
        counts = await ledger.operations.counts()
        assert {(c.endpoint_id, c.state): c.operations for c in counts} == Counter(
            (each.route.endpoint_id, each.state) for each in kept
        )
