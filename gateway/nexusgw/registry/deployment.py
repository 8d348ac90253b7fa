"""What tells this ledger's work in Temporal from that of another gateway in the same namespace."""

from dataclasses import dataclass
from typing import Self

from nexusgw.base.settings import Settings
from nexusgw.store.database import Database


@dataclass(frozen=True, slots=True)
class Deployment:
    ledger_id: str
    task_queue: str
    """Where the built-in services run their workflows."""
    app_task_queue: str
    """Where the app's workflows run, unless it names a queue."""
    id_suffix: str
    """For a workflow ID that another ledger could choose too. Empty in a ledger from before it."""

    @classmethod
    async def load(cls, database: Database, settings: Settings) -> Self:
        """An older ledger keeps the names under which its open workflows run."""
        sql = "SELECT ledger_id, has_own_names FROM deployment"
        [(ledger_id, has_own_names)] = await database.fetch(sql)
        suffix = f"-{ledger_id}" if has_own_names else ""
        queue = settings.task_queue
        if "task_queue" in settings.model_fields_set or not has_own_names:
            return cls(ledger_id, queue, queue, suffix)
        # A worker's handlers start workflows on the queue that it polls, and so do the app's.
        return cls(ledger_id, queue + suffix, settings.poll or queue, suffix)
