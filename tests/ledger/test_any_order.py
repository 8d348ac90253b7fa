"""Under any order of events an operation has one outcome, and every reader sees it."""

import asyncio
import random

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from nexusgw.ledger import phases, rules
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Change, Phase, Started, Workflow
from tests.ledger.examples import INPUT, LEASE_MS, callback, new_operation, outcome

STATES = st.sampled_from(["succeeded", "failed", "canceled"])
WORKFLOW = Workflow("gateway", "workflow", intended_at=0)
# Counted back from the newest owner, so that live and stale ones both act.
OWNERS = st.integers(0, 2)


class AnyOrder(RuleBasedStateMachine):
    @initialize(on_deadline=st.sampled_from(["cancel", "abandon"]))
    def begin(self, on_deadline):
        self.now = 1_000_000
        self.operation = new_operation(self.now, on_deadline=on_deadline, max_open_time="1h")
        self.owners, self.reported = ["first"], set()
        self.outcomes, self.deliveries, self.letters = set(), [], {}
        self.promised, self.successes = set(), set()

    def apply(self, rule, *args, **options):
        """Each rule runs twice, as it does when the reply to its commit is lost."""
        for again in False, True:
            before = self.operation
            change = rule(before, self.now, *args, **options) or Change(before)
            assert not again or (change.operation == before and not change.deliveries)
            self.operation = change.operation
            self.deliveries += change.deliveries
            self.letters |= {letter.ref: letter for letter in change.letters}
            if self.operation.outcome is not None:
                self.outcomes.add((self.operation.outcome, self.operation.closed_at))

    def as_owner(self, age, rule, *args, **options):
        owner, before = self.owners[max(-1 - age, -len(self.owners))], self.operation
        self.apply(rule, owner, *args, **options)
        assert before.held_by(owner) or self.operation == before, "a stale owner changed it"

    @rule(milliseconds=st.sampled_from([1, 2000, LEASE_MS, 3_600_000, 86_400_000]))
    def time_passes(self, milliseconds):
        self.now += milliseconds

    @rule()
    def claim(self):
        owner, before = f"owner-{len(self.owners)}", self.operation
        self.apply(rules.claim, owner, LEASE_MS)
        if self.operation.held_by(owner):
            assert before.outcome is None
            assert before.target_token is None
            assert before.lease is None or before.lease.until <= self.now
            self.owners.append(owner)

    @rule(age=OWNERS)
    def renew(self, age):
        self.as_owner(age, rules.renew, LEASE_MS)

    @rule(age=OWNERS)
    def hand_back(self, age):
        self.as_owner(age, rules.hand_back)

    @rule(age=OWNERS)
    def intend(self, age):
        self.as_owner(age, rules.intend, WORKFLOW)

    @rule(age=OWNERS, workflow=st.sampled_from([WORKFLOW, None]))
    def start(self, age, workflow):
        self.as_owner(age, rules.start, Started("token", (), workflow))

    @rule(age=OWNERS, state=STATES)
    def finish(self, age, state):
        owner = self.owners[max(-1 - age, -len(self.owners))]
        if owner not in self.reported:  # A handler returns once.
            self.reported.add(owner)
            self.as_owner(age, rules.finish, self.ending(state, owner))

    @rule(age=OWNERS, dispatched=st.booleans())
    def release(self, age, dispatched):
        self.as_owner(age, rules.release, b"error", dispatched=dispatched)

    @rule(age=OWNERS)
    def give_up(self, age):
        self.as_owner(age, rules.give_up, "it was interrupted")

    @rule(name=st.sampled_from("abc"), timeout_ms=st.sampled_from([None, 1, 60_000]))
    def accept(self, name, timeout_ms):
        self.apply(rules.accept, INPUT, callback(name), timeout_ms)
        self.promised.add(callback(name).url)

    @rule()
    def cancel(self):
        before = self.operation
        self.apply(rules.request_cancel, {})
        assert self.operation.outcome == before.outcome, "a cancel only asks"

    @rule(step=st.sampled_from([rules.try_cancel, rules.settle_cancel, rules.detach]))
    def pass_the_cancel_on(self, step):
        cancel, phase = self.operation.cancel, self.operation.phase
        if cancel and cancel.due_at is not None and phase in (Phase.STARTED, Phase.CLOSED):
            self.apply(step)

    @rule()
    def expire(self):
        self.apply(rules.expire)
        deadline = self.operation.deadline
        assert self.operation.outcome or deadline is None or deadline > self.now

    @rule(state=STATES)
    def complete(self, state):
        news = not self.operation.completed or self.operation.state != "succeeded"
        self.apply(rules.complete, self.ending(state, "work") if news else outcome(state, "again"))
        assert self.operation.outcome is not None

    @rule()
    def lose_track(self):
        if phases.awaits_workflow(self.operation):
            self.apply(rules.lose_track, "it was deleted")

    def ending(self, state, source):
        ending = outcome(state, source)
        if state == "succeeded":
            self.successes.add(ending)
        return ending

    @invariant()
    def the_outcome_is_set_once(self):
        assert len(self.outcomes) == (self.operation.outcome is not None)

    @invariant()
    def no_success_is_taken_after_the_deadline(self):
        operation = self.operation
        if operation.state == "succeeded" and operation.deadline is not None:
            assert operation.closed_at < operation.deadline

    @invariant()
    def every_callback_gets_the_outcome_once(self):
        owed = self.promised if self.operation.outcome else ()
        assert sorted(delivery.callback.url for delivery in self.deliveries) == sorted(owed)

    @invariant()
    def a_success_is_the_outcome_or_else_a_dead_letter(self):
        late = {letter.result for letter in self.letters.values() if letter.result}
        assert late == self.successes - {self.operation.outcome}

    @invariant()
    def an_accepted_operation_is_never_forgotten(self):
        operation = self.operation
        if operation.accepted_at is not None and operation.phase is not Phase.CLOSED:
            assert phases.due_at(operation) is not None or phases.awaits_workflow(operation)
            assert phases.expires_at(operation) is None

    @invariant()
    def a_row_outlives_its_lease(self):
        lease, expires_at = self.operation.lease, phases.expires_at(self.operation)
        assert lease is None or expires_at is None or expires_at > lease.until


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(max_examples=250, stateful_step_count=30)


async def test_racing_writers_and_readers_of_a_real_store_agree(database):
    async def race(seed):
        operation = new_operation(ledger.now())
        await ledger.operations.insert(Change(operation))
        later = LEASE_MS * 2
        events = [
            lambda op, now: rules.claim(op, now + later, "second", LEASE_MS),
            lambda op, now: rules.finish(op, now, "first", outcome("succeeded", "first")),
            lambda op, now: rules.finish(op, now, "second", outcome("failed", "second")),
            lambda op, now: rules.complete(op, now, outcome("succeeded", "work")),
            lambda op, now: rules.request_cancel(op, now, {}),
            lambda op, now: rules.expire(op, now + later),
            lambda op, now: rules.accept(op, now, INPUT, callback("a"), 1),
            lambda op, now: rules.accept(op, now, INPUT, callback("b"), 1),
        ]
        random.Random(seed).shuffle(events)

        async def write(event):
            return await ledger.change(await ledger.reload(operation), event)

        waiting = ledger.wait(operation, 60, lambda op: op.outcome)
        seen = await asyncio.gather(waiting, *map(write, events))
        final = await ledger.reload(operation)
        assert {op.outcome for op in seen if op.outcome} == {final.outcome}
        sent = sorted(delivery.callback.url for delivery in await ledger.outbox.of(operation.id))
        assert sent == [callback("a").url, callback("b").url]
        return final.outcome.body

    ledger = await Ledger.open(database, LEASE_MS / 1000)
    try:
        winners = await asyncio.gather(*map(race, range(100)))
    finally:
        await ledger.close()
    assert len(set(winners)) > 1
