"""The longest history in the chain of a run that makes 1,000 transitions, on each store."""

import time
from functools import partial

from loadtest.bench.frame import Contender, Target, WrongAnswers
from loadtest.bench.stage import Stage
from tests.harness.names import unique
from tests.harness.temporal import Cluster, shared_cluster
from tests.runs.client import Runs, activities, serialized

_BOUNDS = {"most events": 511, "most KiB": 1023}
TARGETS = [
    Target(metric, store, at_most=bound)
    for store in ("SQLite", "PostgreSQL")
    for metric, bound in _BOUNDS.items()
]
ROUNDS = 1

_SLEEPS = 500  # Each is an attempt and a resolution.


async def contenders(stage: Stage) -> dict[str, Contender]:
    cluster, found = await stage.keep(shared_cluster(stage.folder)), {}
    for name, store in {"SQLite": {}, "PostgreSQL": {"database": await stage.postgres()}}.items():
        settings = {"task_queue": unique("queue"), **store, **cluster.settings}
        gateway = await stage.gateway("tests.runs.app:app", **settings)
        found[name] = partial(_roll, Runs(gateway.http), cluster)
    return found


async def _roll(runs: Runs, cluster: Cluster, seconds: int) -> dict[str, float]:
    """A round lasts until the run has ended, whatever `seconds` is."""
    began, run = time.monotonic(), await runs.start("nap", _SLEEPS)
    await run.get(state="waiting")
    chain = await run.chain(cluster)
    transitions = len(activities(*chain))
    if (await run.result(), transitions) != (_SLEEPS, 2 * _SLEEPS + 1):
        raise WrongAnswers(f"The run ended after {transitions} transitions.")
    return {
        "transitions/s": transitions / (time.monotonic() - began),
        "chained runs": len(chain),
        "most events": max(len(history.events) for history in chain),
        "most KiB": max(len(serialized(history)) for history in chain) / 1024,
    }
