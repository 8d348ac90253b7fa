"""Checks of the gateway that can be switched off, to test the checker. Any may be combined."""

from msgspec.structs import replace

from nexusgw.ledger import turns
from nexusgw.ledger.line_limits import LineLimits
from nexusgw.ledger.records import Operation
from nexusgw.ledger.tables import lines


def _owner():
    """Any attempt may write as if it held the claim."""
    Operation.held_by = lambda self, owner: self.lease is not None


def _key():
    """One account has no key."""
    key_for = LineLimits.key_for
    LineLimits.key_for = lambda self, input: (
        None if b"account-0" in input.data else key_for(self, input)
    )


def _order():
    """A key passes to the newest call that waits for it."""
    lines._PASS_KEY_ON = lines._PASS_KEY_ON.replace("position LIMIT", "position DESC LIMIT")


def _cap():
    """No slot ever counts as taken."""

    async def none(self, scope):
        return 0

    lines.LockedLines.slots_taken = none


def _hand_over():
    """One account's calls never tell their line that they have left."""
    key_for, with_notice = LineLimits.key_for, turns.with_notice
    LineLimits.key_for = lambda self, input: (
        b"silent" if b"account-1" in input.data else key_for(self, input)
    )

    def silent(before, change):
        change = with_notice(before, change)
        is_lost = change.notice == "leaves" and change.operation.turn.key == b"silent"
        return replace(change, notice=None) if is_lost else change

    turns.with_notice = silent


CHECKS = {"owner": _owner, "key": _key, "order": _order, "cap": _cap, "hand-over": _hand_over}
