"""Reading records from their rows, when a newer version of the gateway may have written them.

A process changes only what it understands in full. A record with a value or a field that this
version does not know is unreadable, and its row is left for a process that can read it. Lists
pass over such a row, a request for it is told to try again, and the doctor names it.
"""

import dataclasses
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Generic, TypeVar

import msgspec
from nexusrpc import HandlerError, HandlerErrorType

from nexusgw.base.log import log

T = TypeVar("T")
Row = Any

_REMEMBERED = 1000  # For each table.
_REMEMBERED_SECONDS = 60


class UnreadableRecord(HandlerError):
    def __init__(self, table: str) -> None:
        super().__init__(
            f"This replica cannot read a record in {table}, which a newer version may have "
            "written. Try again, and if that does not help, run `nexusgw doctor`.",
            type=HandlerErrorType.UNAVAILABLE,
        )


class UnreadableRows:
    """The unreadable rows that this process has come across lately."""

    def __init__(self) -> None:
        self._seen_at: dict[str, dict[object, float]] = {}

    def note(self, table: str, id: object, problem: str) -> None:
        seen = self._seen_at.setdefault(table, {})
        if id not in seen and len(seen) >= _REMEMBERED:
            return
        if id not in seen:
            log.error("Row %r of %s cannot be read, and is left as it is: %s", id, table, problem)
        seen[id] = time.monotonic()

    def forget(self, table: str, id: object) -> None:
        if table in self._seen_at:
            self._seen_at[table].pop(id, None)

    def recent(self) -> dict[str, list[object]]:
        """Their IDs, by table."""
        since = time.monotonic() - _REMEMBERED_SECONDS
        for table, seen in self._seen_at.items():
            self._seen_at[table] = {id: at for id, at in seen.items() if at > since}
        return {table: list(seen) for table, seen in self._seen_at.items() if seen}


class Records(Generic[T]):
    """The records of one table. Each row that is read begins with its ID."""

    def __init__(self, table: str, decode: Callable[[Row], T], unreadable: UnreadableRows) -> None:
        self._table = table
        self._decode = decode
        self._unreadable = unreadable

    def one(self, row: Row) -> T:
        try:
            record = self._decode(row)
        except ValueError as error:
            self._unreadable.note(self._table, row[0], str(error))
            raise UnreadableRecord(self._table) from None
        self._unreadable.forget(self._table, row[0])
        return record

    def readable(self, rows: Iterable[Row]) -> list[T]:
        records = []
        for row in rows:
            try:
                records.append(self.one(row))
            except UnreadableRecord:
                continue
        return records

    async def first(self, limit: int, fetch: Callable[[int], Awaitable[list[Row]]]) -> list[T]:
        """A full page, so that unreadable rows hide no others. `fetch` takes a number of rows."""
        asked = limit
        while True:
            rows = await fetch(asked)
            if len(records := self.readable(rows)) >= limit or len(rows) < asked:
                return records[:limit]
            asked *= 2


def decoder(kind: Any) -> Callable[[str], Any]:
    """Reads JSON as `kind`. Raises `ValueError` if writing it back would lose a field."""
    decode, encode = msgspec.json.Decoder(kind).decode, msgspec.json.encode

    def decode_whole(text: str) -> Any:
        record = decode(data := text.encode())
        if encode(record) != data:
            _refuse_unknown_fields(msgspec.json.decode(data), record)
        return record

    return decode_whole


def _refuse_unknown_fields(stored: Any, record: Any) -> None:
    """msgspec can do this for its own structs, but not for the dataclasses among them."""
    if isinstance(stored, list):
        items = msgspec.structs.astuple(record) if isinstance(record, msgspec.Struct) else record
        if len(stored) > len(items):
            raise ValueError("a list is longer than this version expects")
        for stored_item, item in zip(stored, items, strict=False):
            _refuse_unknown_fields(stored_item, item)
    elif isinstance(stored, dict):
        known = _fields_of(record)
        for name, value in stored.items():
            if name not in known:
                raise ValueError(f"the field {name!r} is unknown")
            _refuse_unknown_fields(value, known[name])


def _fields_of(record: Any) -> dict[Any, Any]:
    """By the names that they are stored under."""
    if isinstance(record, msgspec.Struct):
        fields = {f.encode_name: getattr(record, f.name) for f in msgspec.structs.fields(record)}
        return {record.__struct_config__.tag_field: None, **fields}
    if dataclasses.is_dataclass(record):
        return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    return {str(key): value for key, value in record.items()}
