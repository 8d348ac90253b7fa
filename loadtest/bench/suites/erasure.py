"""Erasing one subject's ten operations among 1,000,000, and among 1,000.

Every operation in the ledger has a subject, and those that are erased lie all through it.
"""

import asyncio
import random
import time
from collections.abc import Iterator
from functools import partial
from statistics import median

from harness.client import Http
from harness.names import unique
from harness.records import opened
from loadtest.bench.filler import fill
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import Stage
from nexusgw.ledger.identifiers import LAST_ID

BOUNDS = [
    Bound("erase ms", f"{store}, 1,000,000", f"{store}, 1,000", at_most=10)
    for store in ("SQLite", "PostgreSQL")
]
ROUNDS = 5

_SUBJECTS_A_ROUND, _EACH = 15, 10
_INDEX_ALL = f"INSERT INTO subjects SELECT substr(key, 1, 16), id, {LAST_ID} FROM operations"
_RENAME = "UPDATE subjects SET digest = $1 WHERE operation_id = $2"
_FINISHED = """
    SELECT id FROM operations WHERE state <> 'running'
    AND id NOT IN (SELECT operation_id FROM outbox WHERE due_at IS NOT NULL)
"""


async def contenders(stage: Stage) -> dict[str, Contender]:
    ledgers = {}
    for size in (1_000_000, 1000):
        ledgers[f"SQLite, {size:,}"] = f"sqlite:///{stage.folder / unique('ledger')}", size
        ledgers[f"PostgreSQL, {size:,}"] = await stage.postgres(), size
    subjects = await asyncio.gather(*(_filled(*ledger) for ledger in ledgers.values()))
    return {
        name: partial(_erase_some, (await stage.gateway(database=url)).http, theirs)
        for (name, (url, _)), theirs in zip(ledgers.items(), subjects, strict=True)
    }


async def _filled(url: str, size: int) -> Iterator[str]:
    """Gives the subjects that are there to be erased."""
    await fill(url, size)
    subjects = [f"customer-{n}" for n in range(ROUNDS * _SUBJECTS_A_ROUND)]
    async with opened(url) as ledger:
        digests = [await ledger.subjects.digest(subject) for subject in subjects] * _EACH
        async with ledger.database.transaction(migrating=True) as transaction:  # No time limit.
            await transaction.run(_INDEX_ALL)
            finished = [id for (id,) in await transaction.run(_FINISHED)]
            chosen = random.Random(0).sample(finished, len(digests))
            await transaction.run(_RENAME, list(zip(digests, chosen, strict=True)))
    return iter(subjects)


async def _erase_some(http: Http, subjects: Iterator[str], seconds: int) -> dict[str, float]:
    times: dict[str, list[float]] = {"dry run ms": [], "erase ms": []}
    for _ in range(_SUBJECTS_A_ROUND):
        subject = next(subjects)
        for metric, dry_run in (("dry run ms", True), ("erase ms", False)):
            began = time.perf_counter()
            reply = await http.post("/admin/erasures", {"subject": subject, "dry_run": dry_run})
            times[metric].append((time.perf_counter() - began) * 1000)
            if reply.status != 200 or reply.json["erased"].get("operations") != _EACH:
                raise WrongAnswers(f"An erasure answered {reply}.")
    return {metric: median(each) for metric, each in times.items()}
