"""Under any order of events an operation has one outcome, and every reader sees it.

It is also true: it hides no work that may have been done, and doubts none that never began.
If it takes turns, its line knows whether it has one, and no handler begins without it.
"""

import asyncio
import copy
import random

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from nexusgw.ledger import cancels, outcomes, phases, rules, turns
from nexusgw.ledger.ledger import Ledger, revised
from nexusgw.ledger.line_limits import LineLimits
from nexusgw.ledger.phases import Step
from nexusgw.ledger.records import Change, Phase, Started, Workflow
from tests.ledger.examples import INPUT, LEASE_MS, callback, in_line, new_operation, outcome

STATES = st.sampled_from(["succeeded", "failed", "canceled"])
WORKFLOW = Workflow("gateway", "workflow", intended_at=0)
ERROR = outcome("failed", "Try again").body
# Counted back from the newest owner, so that live and stale ones both act.
OWNERS = st.integers(0, 2)


class AnyOrder(RuleBasedStateMachine):
    @initialize(
        on_deadline=st.sampled_from(["cancel", "abandon"]),
        idempotency=st.sampled_from(["on", "at_most_once"]),
        timeout_ms=st.sampled_from([None, 1, 2 * 86_400_000]),
        broke=st.sampled_from([None, None, rules.release_broken, rules.release_unanswered]),
        stage=st.sampled_from([None, None, "waiting", "delayed"]),
    )
    def begin(self, timeout_ms, broke, stage, **policy):
        self.now = 1_000_000
        self.operation = new_operation(self.now, max_open_time="1h", **policy)
        self.owners, self.reported = ["first"], set()
        self.outcomes, self.deliveries, self.letters = set(), [], {}
        self.promised, self.successes = set(), set()
        self.barred = set()
        """Owners whose attempt may only look for an earlier one's workflow, or give up."""
        self.played_out = None
        self.began = self.owner_died = False
        self.unaccounted = False
        """Work may have been done, and has not itself said how it ended."""
        self.place, self.length = None, 0
        """Its row in the line and the line's count, as they follow from the notices alone."""
        if stage is not None:
            self.operation = in_line(self.operation, self.now, stage)
            self.tell_the_line(turns.with_notice(None, Change(self.operation)))
            if broke is not None:
                self.be_given_a_turn(waited=False)
        if timeout_ms is not None:
            self.accept("a", timeout_ms)
        if broke is not None:  # Left to chance, few runs would get as far as a second attempt.
            self.break_off(0, broke)

    def apply(self, rule, *args, **options):
        """Each rule runs twice, as it does when the reply to its commit is lost."""
        for again in False, True:
            before = self.operation
            change = rule(before, self.now, *args, **options) or Change(before)
            # Time may have run out twice over: for the deadline, and for the lease's owner.
            is_next_step = rule is rules.expire and before.outcome is not None
            assert not again or is_next_step or change.operation == before
            assert not (again and change.deliveries)
            self.operation = change.operation
            self.tell_the_line(revised(before, change))
            self.deliveries += change.deliveries
            self.letters |= {letter.ref: letter for letter in change.letters}
            if self.operation.outcome is not None:
                self.outcomes.add((self.operation.outcome, self.operation.closed_at))

    def tell_the_line(self, change):
        self.length += change.queued
        if change.notice == "returns":
            assert self.place[0] in ("begun", "ready"), "it kept a turn that it did not have"
        if change.notice is not None:
            stage = "delayed" if change.notice == "delayed" else "ready"
            self.place = (
                None if change.notice == "leaves" else (stage, change.operation.turn.ticket)
            )

    def as_owner(self, age, rule, *args, **options):
        owner, before = self.owners[max(-1 - age, -len(self.owners))], self.operation
        self.apply(rule, owner, *args, **options)
        assert before.held_by(owner) or self.operation == before, "a stale owner changed it"

    def as_handler(self, age, rule, *args, unaccounted=None, **options):
        """A report from an attempt whose handler began. None leaves the doubt as it was."""
        heard = self.operation.held_by(self.owners[max(-1 - age, -len(self.owners))])
        self.as_owner(age, rule, *args, **options)
        self.began |= heard
        if heard and unaccounted is not None and not self.operation.completed:
            self.unaccounted = unaccounted

    def note_a_death(self, before):
        """Nobody knows how far an owner got whose lease was taken from it."""
        if before.lease is not None and not self.operation.held_by(before.lease.owner):
            self.owner_died = True
            self.unaccounted = not before.completed

    @rule(milliseconds=st.sampled_from([1, 2000, LEASE_MS, 3_600_000, 86_400_000]))
    def time_passes(self, milliseconds):
        self.now += milliseconds

    @rule(paused=st.sampled_from([None, None, "*"]))
    def claim(self, paused=None):
        owner, before = f"owner-{len(self.owners)}", self.operation
        if turns.must_join(before, LineLimits(paused=paused)):
            self.apply(turns.join)
            return self.note_a_death(before)
        self.apply(rules.claim, owner, LEASE_MS)
        if self.operation.held_by(owner):
            assert before.outcome is None or phases.why_unknown(self.operation)
            assert before.target_token is None
            assert before.lease is None or before.lease.until <= self.now
            if before.turn and before.turn.key and phases.calls_handler_next(before):
                assert self.place == ("begun", before.turn.ticket), "it began out of turn"
            self.owners.append(owner)
            if phases.why_unknown(self.operation):
                self.barred.add(owner)
            self.note_a_death(before)
        return None

    @rule(waited=st.booleans())
    def be_given_a_turn(self, waited):
        stage, ticket = self.place or (None, None)
        if stage == "ready" and turns.is_waiting_with(self.operation, ticket):
            self.owners.append(owner := f"owner-{len(self.owners)}")
            change = turns.begin(self.operation, self.now, owner, LEASE_MS, waited=waited)
            self.tell_the_line(revised(self.operation, change))
            self.operation, self.place = change.operation, ("begun", ticket)

    @rule()
    def give_its_caller_the_error(self):
        self.apply(turns.step_out)
        assert (
            self.place
            or self.operation.outcome
            or self.operation.cancel
            or not self.operation.has_waited
        )

    @rule()
    def advance(self):
        before = self.operation
        self.apply(turns.advance)
        if before.turn and before.turn.stage == "delayed" and before != self.operation:
            assert before.turn.since <= self.now

    @rule()
    def skip_the_handler(self):
        """What an attempt does before it would call the handler."""
        if reason := phases.why_unknown(self.operation):
            self.as_owner(0, rules.give_up, reason)
        elif phases.is_canceled_unstarted(self.operation):
            self.reported.add(self.owners[-1])
            self.as_owner(0, rules.stop_unstarted, outcomes.canceled("Operation canceled."))

    @rule(age=OWNERS)
    def renew(self, age):
        self.as_owner(age, rules.renew, LEASE_MS)

    @rule(age=OWNERS)
    def hand_back(self, age):
        self.as_owner(age, rules.hand_back)

    @rule(age=OWNERS)
    def intend(self, age):
        self.as_handler(age, rules.intend, WORKFLOW)

    @rule(age=OWNERS, workflow=st.sampled_from([WORKFLOW, None]))
    def start(self, age, workflow):
        self.as_handler(age, rules.start, Started("token", (), workflow), unaccounted=True)

    @rule(age=OWNERS, state=STATES)
    def finish(self, age, state):
        owner = self.owners[max(-1 - age, -len(self.owners))]
        if owner not in self.reported:  # A handler returns once.
            self.reported.add(owner)
            self.as_handler(age, rules.finish, self.ending(state, owner), unaccounted=False)

    @rule(age=OWNERS)
    def fail_to_reach_the_handler(self, age):
        self.as_owner(age, rules.release, ERROR, dispatched=False)

    @rule(age=OWNERS)
    def ask_for_a_retry(self, age):
        if self.owners[max(-1 - age, -len(self.owners))] not in self.barred:
            self.as_handler(age, rules.release, ERROR, dispatched=True)

    @rule(age=OWNERS, release=st.sampled_from([rules.release_broken, rules.release_unanswered]))
    def break_off(self, age, release):
        release = rules.release_in_doubt if self.operation.at_most_once else release
        self.as_handler(age, release, ERROR, unaccounted=True)

    @rule(age=OWNERS)
    def give_up(self, age):
        self.as_handler(age, rules.give_up, "its result was lost", unaccounted=True)

    @rule(name=st.sampled_from("abc"), timeout_ms=st.sampled_from([None, 1, 60_000]))
    def accept(self, name, timeout_ms):
        self.apply(rules.accept, INPUT, callback(name), timeout_ms)
        self.promised.add(callback(name).url)

    @rule()
    def cancel(self):
        before = self.operation
        self.apply(cancels.request_cancel, {})
        if before.phase is Phase.WAITING and not before.attempts:
            assert self.operation.state == "canceled"
        elif before.phase is not Phase.WAITING:
            assert self.operation.outcome == before.outcome, "a cancel only asks"

    @rule(step=st.sampled_from([cancels.try_cancel, cancels.settle_cancel, cancels.detach]))
    def pass_the_cancel_on(self, step):
        cancel, phase = self.operation.cancel, self.operation.phase
        passing = cancel and cancel.due_at is not None and phase in (Phase.STARTED, Phase.CLOSED)
        if passing and (step is not cancels.detach or self.operation.target_token):
            self.apply(step)
            if step is cancels.detach and self.operation.state == "canceled":
                self.unaccounted = False  # The outcome says that the work was left running.

    @rule()
    def expire(self):
        before = self.operation
        self.apply(rules.expire)
        self.note_a_death(before)
        deadline = self.operation.deadline
        assert self.operation.outcome or deadline is None or deadline > self.now

    @rule(state=STATES)
    def complete(self, state):
        news = not self.operation.completed or self.operation.state != "succeeded"
        self.apply(rules.complete, self.ending(state, "work") if news else outcome(state, "again"))
        assert self.operation.outcome is not None
        self.began, self.unaccounted = True, False

    @rule()
    def lose_track(self):
        if phases.awaits_workflow(self.operation):
            self.apply(rules.lose_track, "it was deleted")

    def ending(self, state, source):
        ending = outcome(state, source)
        if state == "succeeded":
            self.successes.add(ending)
        return ending

    def leave_it_to_the_gateway(self):
        """Every owner has died, no caller returns, and no handler can be reached any more."""
        while (due_at := phases.due_at(self.operation)) is not None:
            self.now = max(self.now, due_at)
            match phases.next_step(self.operation, self.now):
                case Step.PASS_CANCEL:
                    self.apply(cancels.settle_cancel)
                case Step.ATTEMPT:
                    self.claim()
                    self.skip_the_handler()
                    self.fail_to_reach_the_handler(0)
                    self.now += 1_800_000  # So that a day of retries is soon over.
                case Step.ADVANCE:
                    self.advance()
                case _:
                    self.expire()
        self.lose_track()

    @invariant()
    def work_that_may_have_been_done_leaves_an_outcome_or_a_letter_that_says_so(self):
        state = (self.operation, self.place, self.unaccounted, self.began, self.owner_died)
        if state == self.played_out:  # Most steps change nothing, and this is the costly check.
            return
        self.played_out, left = state, copy.copy(self)
        for name in "owners", "barred", "reported", "outcomes", "deliveries", "letters":
            setattr(left, name, copy.copy(getattr(self, name)))
        left.leave_it_to_the_gateway()
        left.what_never_began_is_not_unknown_unless_its_owner_died()
        assert left.place is None, "it holds up its line for ever"
        operation = left.operation
        if operation.outcome is None:  # Its caller was never answered, and may send it again.
            assert (operation.accepted_at, operation.cancel) == (None, None)
            assert not (left.unaccounted and operation.at_most_once)
        elif left.unaccounted:
            assert left.is_called_unknown()

    def is_called_unknown(self):
        return any(letter.category == "unknown_outcome" for letter in self.letters.values())

    @invariant()
    def what_never_began_is_not_unknown_unless_its_owner_died(self):
        assert self.began or self.owner_died or not self.is_called_unknown()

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
    def the_line_knows_whether_it_waits(self):
        operation, turn = self.operation, self.operation.turn
        is_queued = operation.phase is Phase.WAITING and turn.stage == "waiting"
        assert self.length == is_queued
        assert not is_queued or self.place == ("ready", turn.ticket)
        assert self.place is None or phases.expires_at(operation) is None

    @invariant()
    def it_keeps_its_turn_while_its_handler_may_be_running(self):
        operation = self.operation
        if operation.turn and operation.turn.is_held and operation.lease:
            assert self.place is not None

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
            lambda op, now: cancels.request_cancel(op, now, {}),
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
