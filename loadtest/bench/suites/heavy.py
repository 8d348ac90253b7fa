"""As `floods`, but the other API key has 200 bodies or results of 4 MiB in flight at once.

A gzip bomb is a small body that expands to that size.
"""

from functools import partial

from loadtest.bench.beside import beside, bounds, echo
from loadtest.bench.frame import Contender
from loadtest.bench.stage import Stage

_ON_POSTGRESQL = "results, PostgreSQL"
_NEIGHBOURS = {
    "bodies": "large_bodies",
    "gzip bombs": "gzip_bombs",
    "results": "large_results",
    "results that end together": "results_together",
}

BOUNDS = [bound for name in (*_NEIGHBOURS, _ON_POSTGRESQL) for bound in bounds(name)]
ROUNDS = 1


async def contenders(stage: Stage) -> dict[str, Contender]:
    on_sqlite = {name: partial(beside, stage, each, echo) for name, each in _NEIGHBOURS.items()}
    postgres = await stage.postgres()
    return on_sqlite | {
        _ON_POSTGRESQL: partial(beside, stage, "large_results", echo, database=postgres)
    }
