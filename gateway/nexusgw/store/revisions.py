"""Changing a row without holding a lock: commit on top of the revision seen, or start over."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

Record = TypeVar("Record")
Change = TypeVar("Change")


async def revise(
    record: Record,
    rule: Callable[[Record], Change | None],
    commit: Callable[[Change], Awaitable[Record | None]],
    reload: Callable[[Record], Awaitable[Record]],
) -> Record:
    """Apply a rule to the latest revision, and return the record as it then stands.

    `rule` gives None if there is nothing to change, and `commit` if another writer came first.
    """
    while (change := rule(record)) is not None:
        if (changed := await commit(change)) is not None:
            return changed
        record = await reload(record)
    return record
