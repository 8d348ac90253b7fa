"""The app's functions, and what workers record of them for hosts that do not load the app."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from types import NoneType
from typing import Any, get_type_hints

import msgspec
from pydantic import TypeAdapter, ValidationError

from nexusgw import RunHandler
from nexusgw.extension.protocol import (
    Template,
    WrongField,
    bad_request,
    first_fault,
    obstacles,
    quoted,
    reader_of,
)
from nexusgw.extension.service import RunFunction, accepted_example, schema_of
from nexusgw.extension.settings import SetupError
from nexusgw.extension.storage import Database, Record, as_json
from nexusgw_services.runs import limits

_PUT = "INSERT INTO run_handlers VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET record = $2"
_KEY_TEMPLATE: TypeAdapter[str | None] = TypeAdapter(Template | None)


@dataclass(frozen=True, slots=True)
class Handler:
    function: RunFunction
    payload_type: Any
    result_type: Any
    timeout: int
    concurrency_key: str | None


class _Recorded(Record, frozen=True):
    schema: dict[str, Any]
    timeout: int
    concurrency_key: str | None = None


class Handlers:
    def __init__(self, database: Database, runs: Mapping[str, RunFunction | RunHandler]) -> None:
        self._database = database
        self.own: dict[str, Handler] = {}
        for name, given in runs.items():
            try:
                self.own[limits.check_name(name)] = _handler(given)
            except (ValueError, NameError) as error:
                raise SetupError(f"Bad App(runs=...): {name!r}: {error}.") from None

    async def record(self) -> None:
        """The worker that started last says which handlers there are."""
        rows = [(name, as_json(_record_of(own))) for name, own in sorted(self.own.items())]
        async with self._database.transaction() as transaction:
            await transaction.run(_PUT, rows)
            names = await transaction.run("SELECT name FROM run_handlers ORDER BY name")
            gone = [(name,) for (name,) in names if name not in self.own]
            await transaction.run("DELETE FROM run_handlers WHERE name = $1", gone)

    async def check(self, name: str, payload: Any) -> None:
        """Raise a 400 that says what is wrong."""
        try:
            if own := self.own.get(name):
                reader_of(own.payload_type).convert(payload)
            else:
                _validate((await self._recorded(name)).schema, payload)
        except WrongField as error:
            wrong = WrongField(error.problem, ("payload", *error.path))
            raise bad_request(f"Invalid input: {wrong}.") from None

    def example(self) -> dict[str, Any] | None:
        """A start of the first handler that has an example."""
        for name, own in sorted(self.own.items()):
            payload = accepted_example(own.payload_type, schema_of(own.payload_type, "validation"))
            if payload is not None or own.payload_type in (Any, NoneType):
                return {"handler": name, "payload": payload}
        return None

    def obstacles(self) -> Iterator[str]:
        for name, own in sorted(self.own.items()):
            for side, hint in (("payload", own.payload_type), ("result", own.result_type)):
                yield from (f"In the {side} of run {name}: {found}" for found in obstacles(hint))

    async def timeout(self, name: str) -> int:
        return (self.own.get(name) or await self._recorded(name)).timeout

    async def key_template(self, name: str) -> str | None:
        return (self.own.get(name) or await self._recorded(name)).concurrency_key

    async def _recorded(self, name: str) -> _Recorded:
        sql = "SELECT name, record FROM run_handlers WHERE name = $1"
        if row := await self._database.lookup(sql, name):
            return msgspec.json.decode(row[1], type=_Recorded)
        rows = await self._database.fetch("SELECT name FROM run_handlers")
        known = ", ".join(sorted({*self.own, *(row[0] for row in rows)}))
        none = "none. Start a worker whose app has App(runs=...)"
        raise bad_request(f"Unknown handler {quoted(name)}. Known handlers: {known or none}.")


def _record_of(own: Handler) -> _Recorded:
    return _Recorded(schema_of(own.payload_type, "validation"), own.timeout, own.concurrency_key)


def _handler(given: RunFunction | RunHandler) -> Handler:
    options = given if isinstance(given, RunHandler) else RunHandler(given)
    function, timeout = options.function, options.timeout
    if not inspect.iscoroutinefunction(function):
        raise ValueError("expected an `async def` function")
    try:
        _, payload = inspect.signature(function).bind(None, None).arguments
    except (TypeError, ValueError):
        raise ValueError("its function must take two arguments, the run and the payload") from None
    if not isinstance(timeout, timedelta) or not timedelta(0) < timeout <= timedelta(days=365):
        raise ValueError("timeout must be a timedelta, above zero and at most 365 days")
    hints = get_type_hints(getattr(function, "func", function))  # It may be a `partial`.
    milliseconds = round(timeout.total_seconds() * 1000)
    try:
        key = _KEY_TEMPLATE.validate_python(options.concurrency_key)
    except ValidationError as error:
        raise ValueError(f"concurrency_key: {error.errors()[0]['msg']}") from None
    return Handler(function, hints.get(payload, Any), hints.get("return", Any), milliseconds, key)


def _validate(schema: dict[str, Any], payload: Any) -> None:
    # Most gateways never need it.
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped]

    if fault := first_fault(Draft202012Validator(schema), payload):
        raise fault
