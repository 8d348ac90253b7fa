"""A good key's calls beside 200 bodies or results of 4 MiB at once, and beside gzip bombs."""

from functools import partial

from loadtest.bench.beside import beside, echo, targets
from loadtest.bench.frame import Contender
from loadtest.bench.stage import Stage

_ON_POSTGRESQL = "results, PostgreSQL"
_NEIGHBOURS = {
    "bodies": "large_bodies",
    "gzip bombs": "gzip_bombs",
    "results": "large_results",
    "results that end together": "results_together",
}

TARGETS = [target for name in (*_NEIGHBOURS, _ON_POSTGRESQL) for target in targets(name)]
ROUNDS = 1


async def contenders(stage: Stage) -> dict[str, Contender]:
    on_sqlite = {name: partial(beside, stage, each, echo) for name, each in _NEIGHBOURS.items()}
    postgres = await stage.postgres()
    return on_sqlite | {
        _ON_POSTGRESQL: partial(beside, stage, "large_results", echo, database=postgres)
    }
