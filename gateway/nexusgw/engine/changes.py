"""What is worth counting or logging among the changes that a process commits."""

from contextvars import copy_context

from nexusgw.base.log import log
from nexusgw.ledger.records import Change
from nexusgw.telemetry import metrics
from nexusgw.telemetry.log_context import log_context


def report(change: Change) -> None:
    if change.closes:
        metrics.closed(change.operation.route.endpoint, change.operation.state)
    if change.letters:
        copy_context().run(_log_letters, change)  # The task may be one that sweeps many.


def _log_letters(change: Change) -> None:
    log_context.set((change.operation.route, change.operation.request_id))
    for letter in change.letters:
        log.error("An operation left a dead letter (%s): %s", letter.category, letter.reason)
