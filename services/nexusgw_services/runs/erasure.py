"""Erasing runs. The row of a run stays, with nothing in it, so that its run ID stays used."""

from collections.abc import Sequence

from nexusgw.extension.protocol import unavailable
from nexusgw.extension.service import Eraser, Holding, Host
from nexusgw_services.runs import rules
from nexusgw_services.runs.bodies import objects_of
from nexusgw_services.runs.store import RunStore


class RunEraser(Eraser):
    def __init__(self, host: Host, store: RunStore) -> None:
        self._host = host
        self._store = store

    async def find(self, operation_ids: Sequence[int]) -> list[Holding]:
        found = []
        for run in await self._store.unerased(operation_ids):
            # A run that has been merged belongs to its first operation and to its latest.
            id = run.operation_id if run.operation_id in operation_ids else run.number
            kinds = await self._store.count_entries(run)
            found += [
                Holding(id, "runs", 1, None if run.is_closed else "its run is open"),
                Holding(id, "steps", kinds.get("step", 0)),
                Holding(id, "artifacts", kinds.get("artifact", 0)),
            ]
            if run.number != id and run.number in operation_ids and not run.is_closed:
                found.append(Holding(run.number, "runs", 0, "its run is open"))
        return found

    async def erase(self, operation_ids: Sequence[int]) -> None:
        for run in await self._store.unerased(operation_ids):
            if run.is_closed and run.has_objects:  # First, while the row still leads to them.
                await self._host.objects.delete_under(objects_of(run))
            erased = await self._store.change(run, rules.erase, self._store.emptying(run))
            if erased is None or erased.erased_at is None:
                raise unavailable("A run was merged while it was being erased. Try again.")
