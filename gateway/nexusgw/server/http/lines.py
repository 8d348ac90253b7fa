"""What an operation waits for, as the API shows it."""

from nexusgw.engine.waits import Wait
from nexusgw.ledger.records import Operation
from nexusgw.server.http.views import View, time_view


def wait_view(wait: Wait | None, of: Operation, *, names_others: bool = True) -> View | None:
    """The operation ahead may be another caller's, which only some may know of."""
    if wait is None:
        return None
    ahead = wait.behind
    return {
        "reason": wait.reason,
        "pattern": wait.pattern,
        "since": time_view(wait.since),
        "until": time_view(wait.until),
        "behind": ahead.token
        if ahead and (names_others or ahead.caller.key == of.caller.key)
        else None,
    }
