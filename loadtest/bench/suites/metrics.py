"""The echo with metrics and without.

One process counts in memory. Under `--processes`, the counts are in shared files.
"""

from loadtest.bench.frame import Bound, Contender
from loadtest.bench.stage import APP, Stage, calls_to

BOUNDS = [
    Bound("calls/s", "in memory", "without", at_least=0.95),
    Bound("calls/s", "in shared files", "without", at_least=0.95),
]


async def contenders(stage: Stage) -> dict[str, Contender]:
    """One process counts in files as each of several would, so that all three can use SQLite."""
    shared = {"PROMETHEUS_MULTIPROC_DIR": str(stage.folder)}
    return {
        "in memory": calls_to(await stage.gateway(APP)),
        "in shared files": calls_to(await stage.gateway(APP, env=shared)),
        "without": calls_to(await stage.gateway("loadtest.bench.unmetered:app")),
    }
