"""The rules for asking a target about work that does not report its end."""

from msgspec.structs import replace

from nexusgw.ledger import phases, rules
from nexusgw.ledger.backoff import after_pause, backoff_ms
from nexusgw.ledger.phases import Step
from nexusgw.ledger.records import Change, Operation

# A new job may not have reached every replica of its service, and a proxy may answer 404 while the
# service is being deployed.
_MISSES_TO_LOSE_TRACK = 6


def try_look_up(operation: Operation, now: int) -> Change | None:
    """Schedule the next look-up first, so that one replica makes this one and no crash loses it."""
    look_up = operation.look_up
    if look_up is None or phases.next_step(operation, now) is not Step.LOOK_UP:
        return None
    tries = look_up.tries + 1
    due_at = now + min(backoff_ms(tries + 1), look_up.longest_pause)
    return Change(replace(operation, look_up=replace(look_up, due_at=due_at, tries=tries)))


def miss_look_up(operation: Operation, now: int, number: int, reason: str) -> Change | None:
    """The try with this number did not find the work. Only several in a row mean it is gone."""
    look_up = operation.look_up
    if look_up is None or number <= max(look_up.missed, default=0):
        return None
    missed = (*look_up.missed, number) if number - 1 in look_up.missed else (number,)
    if len(missed) >= _MISSES_TO_LOSE_TRACK:
        return rules.lose_track(operation, now, reason)
    return Change(replace(operation, look_up=replace(look_up, missed=missed)))


def put_off_look_up(operation: Operation, now: int, seconds: float) -> Change | None:
    look_up, until = operation.look_up, after_pause(now, seconds)
    if look_up is None or until <= look_up.due_at:
        return None
    return Change(replace(operation, look_up=replace(look_up, due_at=until)))
