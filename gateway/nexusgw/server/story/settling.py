"""An operator's word on whether the work of an unknown outcome was done."""

from typing import Annotated

from pydantic import StringConstraints

from nexusgw.base.settings import Section
from nexusgw.ledger.records import Operation
from nexusgw.ledger.tables import dead_letters
from nexusgw.ledger.tables.history import HistoryRow
from nexusgw.protocol.errors import conflict
from nexusgw.server.gateway import Gateway
from nexusgw.server.story.reading import read_story


class Settlement(Section):
    done: bool
    note: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    """How they know."""


async def settle(gateway: Gateway, operation: Operation, word: Settlement, actor: str) -> None:
    """The outcome stays. Work that was done loses its letter, and is never run again."""
    story = await read_story(gateway, operation)
    if not story.is_unknown and story.settlement is None:
        raise conflict("There is nothing to settle: it is known how the operation stands.")
    about = "done" if word.done else "not_done"
    entry = HistoryRow(operation.id, "settled", story.now, "settled", about, actor, word.note)
    needless = [
        statement
        for letter in story.letters
        if word.done and letter.record.category == "unknown_outcome"
        for statement in dead_letters.deletion(letter)
    ]
    if not await gateway.ledger.history.add(entry, needless):
        raise conflict("The operation had been settled already, and that stands.")
    await gateway.audit.note(actor, "operation.settle", operation.token, done=word.done)
