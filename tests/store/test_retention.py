"""The time that purging goes by, when the clock cannot be trusted."""

from types import SimpleNamespace

import pytest

from nexusgw.store import retention
from nexusgw.store.retention import RetentionClock

DAY = 86_400_000
START = 20_000 * DAY


@pytest.fixture
def time(ledger, monkeypatch):
    """`real` is how long the process has run, and `error` how far the clock is ahead."""
    time = SimpleNamespace(real=0, error=0)
    monkeypatch.setattr(retention, "_uptime", lambda: time.real)
    monkeypatch.setattr(ledger.database, "now", lambda: START + time.real + time.error)
    return time


async def test_it_follows_a_clock_that_runs_on_or_is_set_right_by_a_little(ledger, time):
    assert await ledger.retention_clock.now() == START
    time.real, time.error = DAY, 60_000
    assert await ledger.retention_clock.now() == START + DAY + 60_000


async def test_a_jump_ahead_is_not_believed_even_after_a_restart(ledger, time):
    await ledger.retention_clock.now()
    time.error = 8 * DAY

    assert await ledger.retention_clock.now() == START
    assert await RetentionClock(ledger.database).now() == START


async def test_a_jump_back_and_its_correction_purge_nothing_made_in_between(ledger, time):
    await ledger.retention_clock.now()
    time.error = -8 * DAY
    await ledger.retention_clock.now()
    time.error = 0

    assert await ledger.retention_clock.now() == START - 8 * DAY


@pytest.mark.parametrize(("jump", "days"), [(2 * DAY, 2), (20_000 * DAY, 7)])
async def test_a_clock_that_stays_ahead_is_caught_up_with(ledger, time, jump, days):
    await ledger.retention_clock.now()
    time.error = jump
    for day in range(days):
        time.real = day * DAY
        assert await ledger.retention_clock.now() == START + 2 * day * DAY

    time.real = days * DAY
    assert await ledger.retention_clock.now() == ledger.database.now()
