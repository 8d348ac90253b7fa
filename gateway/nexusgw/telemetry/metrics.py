"""What a process counts. Under `--processes` the counts are in files, and a scrape adds them up."""

import asyncio
import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from tempfile import TemporaryDirectory
from typing import get_args

from prometheus_client import (
    REGISTRY,
    Counter,
    Histogram,
    Metric,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector

from nexusgw.ledger.records import ClosedState

OTHER = "(other)"
"""The label in place of any name that the operator did not declare."""

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
# Prefixed, because the Prometheus Operator gives every target an `endpoint` and a `service`.
_ROUTE = ("nexus_endpoint", "nexus_service", "nexus_operation")

Labels = tuple[str, ...]


class _Durations(Histogram):
    def observe_all(self, amounts: list[float]) -> None:
        """What `observe` would do with each, for the price of one.

        The library has no public way, so a test compares the two.
        """
        amounts, below = sorted(amounts), 0
        self._sum.inc(sum(amounts))
        for bound, bucket in zip(self._upper_bounds, self._buckets, strict=True):
            if (within := bisect_right(amounts, bound)) > below:
                bucket.inc(within - below)
                below = within


class _PerTurn:
    """Gathers what every call reports, and records it once in a turn of the loop.

    Only the loop's thread may use it. A scrape that follows a reply comes in a later turn.
    """

    def __init__(self, record: Callable[[Labels, list[float]], None]) -> None:
        self._record = record
        self._amounts: dict[Labels, list[float]] = defaultdict(list)

    def add(self, labels: Labels, amount: float) -> None:
        if not self._amounts:
            asyncio.get_running_loop().call_soon(self._flush)
        self._amounts[labels].append(amount)

    def _flush(self) -> None:
        while self._amounts:
            self._record(*self._amounts.popitem())


disable_created_metrics()  # type: ignore[no-untyped-call]

_requests = Counter("nexusgw_requests", "Start requests answered.", (*_ROUTE, "outcome"))
_request_seconds = _Durations(
    "nexusgw_request_duration_seconds",
    "From a start request's headers to its reply.",
    (*_ROUTE, "outcome"),
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 60),
)
_replays = Counter("nexusgw_replays", "Start requests answered with a stored outcome.", _ROUTE)
_conflicts = Counter("nexusgw_conflicts", "Request IDs used again with another input.", _ROUTE)
_outcomes = Counter("nexusgw_outcomes", "Operations closed.", ("nexus_endpoint", "state"))
_callback_tries = Counter("nexusgw_callback_tries", "Tries at sending a callback.", ("result",))
_polled_tasks = Counter(
    "nexusgw_polled_tasks", "Nexus tasks taken from a task queue.", ("nexus_endpoint", "kind")
)
_webhook_events = Counter(
    "nexusgw_webhook_events", "Posts to a webhook.", ("nexus_endpoint", "webhook", "result")
)
_commit_writes = Histogram(
    "nexusgw_commit_writes",
    "Writes that shared one commit.",
    buckets=(1, 2, 5, 10, 25, 50, 100, 250, 500),
)
_commit_seconds = Histogram(
    "nexusgw_commit_duration_seconds",
    "From asking for a transaction to its commit being on disk.",
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 3),
)
# A series that is born at 1 shows no increase, so those of rare events begin at 0.
_TRIES = {r: _callback_tries.labels(r) for r in ("delivered", "caller_gone", "retry", "dead")}


class RouteMetrics:
    """The series of one operation, kept at hand: finding one by its labels is the slow part."""

    def __init__(self, endpoint: str, service: str, operation: str) -> None:
        self._labels = (endpoint, service, operation)
        self._replays = _replays.labels(*self._labels)
        self._conflicts = _conflicts.labels(*self._labels)

    def answered(self, outcome: str, seconds: float, *, replayed: bool, reused: bool) -> None:
        _answers.add((*self._labels, outcome), seconds)
        if reused:
            self._conflicts.inc()
        elif replayed:
            self._replays.inc()


def closed(endpoint: str, state: str) -> None:
    _closings.add((endpoint, state), 1)


def polled(endpoint: str, kind: str) -> None:
    _polled_tasks.labels(endpoint, kind).inc()


@cache
def webhook_events(endpoint: str, webhook: str) -> dict[str, Counter]:
    """By result."""
    results = ("accepted", "repeated", "ignored", "bad_signature", "refused")
    return {result: _webhook_events.labels(endpoint, webhook, result) for result in results}


def committed(writes: int, seconds: float) -> None:
    _commit_writes.observe(writes)
    _commit_seconds.observe(seconds)


def callback_tried(result: str) -> None:
    _TRIES[result].inc()


def exposition(gauges: Iterable[Metric]) -> bytes:
    """These and all that has been counted, the app's own metrics included. Safe in a thread."""
    counted = MultiProcessCollector(None) if _FOLDER in os.environ else REGISTRY  # type: ignore[no-untyped-call]
    return generate_latest(_Collected([*counted.collect(), *gauges]))


@contextmanager
def shared_by_children() -> Iterator[None]:
    """Processes that are spawned in this block count together."""
    with TemporaryDirectory(prefix="nexusgw-metrics-") as folder:
        os.environ[_FOLDER] = folder
        try:
            yield
        finally:
            del os.environ[_FOLDER]


def _record_answers(labels: Labels, durations: list[float]) -> None:
    requests, seconds = _series_of(labels)
    requests.inc(len(durations))
    seconds.observe_all(durations)


def _record_closings(labels: Labels, ones: list[float]) -> None:
    endpoint, state = labels
    _outcomes_of(endpoint)[state].inc(len(ones))


_answers, _closings = _PerTurn(_record_answers), _PerTurn(_record_closings)


@cache
def _series_of(labels: Labels) -> tuple[Counter, _Durations]:
    return _requests.labels(*labels), _request_seconds.labels(*labels)


@cache
def _outcomes_of(endpoint: str) -> dict[str, Counter]:
    return {state: _outcomes.labels(endpoint, state) for state in get_args(ClosedState)}


@dataclass(frozen=True, slots=True)
class _Collected:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics
