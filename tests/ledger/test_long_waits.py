"""Rules that take hours or days to apply, with the clock in hand."""

import pytest

from nexusgw.base.policy import Policy, policy_for
from nexusgw.ledger import outcomes, rules
from nexusgw.ledger.backoff import RETRY_PERIOD_MS, backoff_ms
from nexusgw.ledger.deliveries import TryResult, after_try
from tests.ledger.examples import INPUT, LEASE_MS, callback, new_operation, outcome

NOW = 1_000_000


def closed_with_a_callback(**reader):
    accepted = rules.accept(new_operation(NOW), NOW, INPUT, callback("hook", **reader), None)
    change = outcomes.close(accepted.operation, NOW, outcome("succeeded", "paid"))
    return change.operation, change.deliveries[0]


@pytest.mark.parametrize(
    ("failures", "pause"), [(1, 1000), (4, 8000), (11, 600_000), (999, 600_000)]
)
def test_backoff_doubles_to_ten_minutes_less_its_jitter(failures, pause):
    pauses = {backoff_ms(failures) for _ in range(50)}
    assert pause * 0.8 <= min(pauses) < max(pauses) <= pause


@pytest.mark.parametrize(
    "answer", [TryResult("no reply"), TryResult.of_status(503, retry_after=10**8)]
)
def test_a_callback_is_tried_for_a_day_and_is_then_a_dead_letter(answer):
    (operation, delivery), letter = closed_with_a_callback(), None
    while delivery.due_at is not None:
        assert letter is None
        now = delivery.due_at
        delivery, letter = after_try(operation, delivery, now, answer)
    assert (now, delivery.state, letter.category) == (NOW + RETRY_PERIOD_MS, "dead", "callback")


def test_a_stand_in_that_temporal_also_refuses_is_a_dead_letter():
    (operation, delivery), refused = (
        closed_with_a_callback(temporal=True),
        TryResult.of_status(400, 0),
    )
    delivery, first = after_try(operation, delivery, NOW, refused)
    delivery, second = after_try(operation, delivery, NOW, refused)
    assert (first.category, second.category) == ("undeliverable_result", "callback")
    assert delivery.due_at is None


def test_a_handler_that_fails_for_a_day_after_its_201_has_an_unknown_outcome():
    change, now = rules.accept(new_operation(NOW), NOW, INPUT, callback("hook"), None), NOW
    while True:
        change = rules.release(change.operation, now, "first", b"", dispatched=True)
        if change.operation.outcome is not None:
            break
        now = change.operation.retry_at
        change = rules.claim(change.operation, now, "first", LEASE_MS)
    assert RETRY_PERIOD_MS <= now - NOW <= RETRY_PERIOD_MS + 600_000
    assert [letter.category for letter in change.letters] == ["unknown_outcome"]
    assert len(change.deliveries) == 1


def test_a_target_that_cannot_be_reached_for_a_day_is_not_called_unknown():
    accepted = rules.accept(new_operation(NOW), NOW, INPUT, callback("hook"), None).operation
    error, later = outcome("failed", "Connection refused.").body, NOW + RETRY_PERIOD_MS
    change = rules.release(accepted, later, "first", error, dispatched=False)
    failure = change.operation.outcome.failure
    assert (failure.application_failure_info.type, change.letters) == ("NotStarted", ())
    assert failure.message.endswith("Connection refused.")


def test_a_success_reported_after_the_deadline_is_late_though_no_sweep_has_run():
    accepted = rules.accept(new_operation(NOW), NOW, INPUT, callback("hook"), 1000).operation
    paid, later = outcome("succeeded", "paid"), NOW + 1500
    for change in (
        rules.complete(accepted, later, paid),
        rules.finish(accepted, later, "first", paid),
    ):
        assert change.operation.outcome == outcomes.timed_out(accepted)
        assert ([letter.result for letter in change.letters], len(change.deliveries)) == ([paid], 1)
    assert rules.complete(accepted, later - 1, paid).operation.outcome == paid


def test_policies_combine_field_by_field_and_the_most_specific_wins():
    policies = {
        "payments/charge": Policy(idempotency="at_most_once"),
        "payments/*": Policy(idempotency="off", retention="30d"),
        "*": Policy(retention="1d", on_deadline="abandon"),
    }
    charge = policy_for(policies, "payments", "charge")
    assert (charge.idempotency, charge.on_deadline) == ("at_most_once", "abandon")
    assert charge.retention == 30 * 86400
    assert policy_for(policies, "payments", "quote").idempotency == "off"
    assert policy_for({}, "payments", "charge").retention == 7 * 86400
