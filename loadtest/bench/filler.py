"""A large ledger, quickly: the store writes 1,000 operations, and SQL copies them.

Each copy is 100 s later than the one before, with IDs, tokens, request IDs and workflow IDs of its
own. It can be found and shown like any operation, but not replayed.
"""

import asyncio
import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

import asyncpg
from msgspec.structs import replace

from loadtest.bench.wrk import BODY
from nexusgw.app.caller import Caller
from nexusgw.base.policy import Policy
from nexusgw.ledger import identifiers, outcomes
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import Change, Input, Note, Operation, Outcome, Route, Terms, Workflow
from nexusgw.protocol.callbacks import Callback, Reader
from nexusgw.protocol.content import json_payload
from nexusgw.protocol.failures import application_failure
from nexusgw.protocol.links import WorkflowRun
from nexusgw.registry.endpoints import Endpoint, EndpointSpec
from nexusgw.registry.registry import Registry
from nexusgw.store.connect import sqlite_path

ORIGINALS = 1000
OPEN, OWED, DEAD, UNKNOWN = 100, 201, 211, 213
"""One original of each rare kind. 1% of all are open, and 0.5% are of each of the others."""
HOOK = "http://127.0.0.1:9/done"
"""Nothing is sent to it: no callback is due for a day."""

_STEP_MS, _WINDOW_MS, _DAY_MS = 90, 100_000, 86_400_000
_TABLES = ("operations", "inputs", "outbox", "dead_letters")

Original = Callable[[int, int, Sequence[Endpoint], int], Change]
"""Makes one of the 1,000 from its number, its time, the endpoints and the time now."""


class _Dialect(NamedTuple):
    hex: str
    bytes: str


_SQLITE = _Dialect("printf('%016x', {})", "X'{}'")
_POSTGRES = _Dialect("lpad(to_hex({}), 16, '0')", "decode('{}', 'hex')")


def name(kind: str, number: int, copy: int = 0) -> str:
    """An `order` is a request ID. A `checkout` is a calling workflow, a `capture` a backing one."""
    return f"{kind}-copy{copy}-{number}"


async def fill(url: str, operations: int, original: Original | None = None) -> None:
    """Fill a new database that no gateway has open, with a multiple of 1,000 operations."""
    original = original or _original
    copies, store = operations // ORIGINALS, await Ledger.open(url)
    try:
        registry = Registry(store.database)
        await registry.ensure_built_in()
        endpoints = [await registry.resolve("main")]
        endpoints.append(await registry.create(EndpointSpec(name="billing"), "filler"))
        start = (store.now() // _WINDOW_MS - copies) * _WINDOW_MS
        changes = (
            original(n, start + _STEP_MS * n, endpoints, store.now()) for n in range(ORIGINALS)
        )
        assert all(await asyncio.gather(*map(store.operations.insert, changes)))
    finally:
        await store.close()
    if path := sqlite_path(url):
        await asyncio.to_thread(_copy_in_sqlite, str(path), start, copies)
    else:
        await _copy_in_postgres(url, start, copies)


def _original(n: int, at: int, endpoints: Sequence[Endpoint], now: int) -> Change:
    """One in ten is backed by a workflow and has a callback. One in twenty fails."""
    endpoint, id = endpoints[n % 3 == 0], identifiers.new_id(at)
    route, caller = Route(endpoint.id, endpoint.name, "bench", "echo"), Caller(f"shop-{n % 7}")
    token, inbox = identifiers.new_secrets(id)
    operation = Operation(
        id=id,
        key=identifiers.idempotency_key(route, caller, name("order", n)),
        token=token,
        inbox=inbox,
        route=route,
        caller=caller,
        request_id=name("order", n),
        fingerprint=hashlib.sha256(BODY).digest(),
        terms=Terms.of(Policy()),
        created_at=at,
    )
    payload = json_payload(BODY.decode())
    if n % 200 == UNKNOWN % 200:
        return outcomes.close_unknown(operation, at + 2, "its gateway died")
    if n % 20 == 2:
        failure = application_failure("Declined", "The card was declined.")
        return outcomes.close(operation, at + 2, Outcome.of_failure(failure))
    if n % 100 != 0 and n % 10 != 1:
        return outcomes.close(operation, at + 2, Outcome.success(payload))

    input, callback = Input(payload.SerializeToString(), {}, ()), Callback(HOOK, {}, Reader())
    operation = replace(
        operation, has_input=True, accepted_at=at + 1, target_token="t", callbacks=(callback,)
    )
    if n % 100 == 0:
        return Change(operation, input)
    backing = Workflow("gateway", name("capture", n), at, "run", "run", started_here=True)
    origin = WorkflowRun("default", name("checkout", n), "run")
    operation = replace(operation, workflow=backing, origin=origin, completed=True)
    change = outcomes.close(operation, at + 2, Outcome.success(payload))
    kinds = {OWED % 200: ("pending", "HTTP 503"), DEAD % 200: ("dead", "HTTP 410")}
    state, answer = kinds.get(n % 200, ("delivered", "HTTP 200"))
    delivery = replace(
        change.deliveries[0],
        state=state,
        tries=1,
        answers=(Note(at + 3, answer),),
        due_at=now + _DAY_MS if state == "pending" else None,
    )
    letter = outcomes.dead_letter(change.operation, at + 3, "callback", answer, callback=callback)
    letters = (letter,) if state == "dead" else ()
    return replace(change, input=input, deliveries=(delivery,), letters=letters)


def _copy_in_sqlite(path: str, start: int, copies: int) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA cache_size = -200000; PRAGMA journal_mode = DELETE")
        columns = {
            table: [c[0] for c in connection.execute(f"SELECT * FROM {table} LIMIT 0").description]
            for table in _TABLES
        }
        with connection:
            for statement in _statements(_SQLITE, columns, start, copies):
                connection.execute(statement)


async def _copy_in_postgres(url: str, start: int, copies: int) -> None:
    connection = await asyncpg.connect(url)
    try:
        columns = {}
        for table in _TABLES:
            prepared = await connection.prepare(f"SELECT * FROM {table}")
            columns[table] = [attribute.name for attribute in prepared.get_attributes()]
        await connection.execute("SET synchronous_commit = off; SET enable_seqscan = off")
        for statement in _statements(_POSTGRES, columns, start, copies):
            await connection.execute(statement)
        # A ledger that grew by calls has had both, and neither should fall into a measurement.
        await connection.execute("VACUUM ANALYZE")
        with suppress(asyncpg.InsufficientPrivilegeError):
            await connection.execute("CHECKPOINT")
    finally:
        await connection.close()


def _statements(
    dialect: _Dialect, columns: dict[str, list[str]], start: int, copies: int
) -> Iterator[str]:
    """Rows go in by time with their indexes in place, so those get their natural shape."""
    end = identifiers.first_id_at(start + _WINDOW_MS)
    for copy in range(1, copies):
        key = _key(dialect, start, copy)
        for table, names in columns.items():
            id = "id" if table == "operations" else "operation_id"
            changed = _changed(dialect, id, start, copy) | {"key": key}
            given = [column for column in names if column != "id" or id == "id"]
            values = ", ".join(changed.get(column, column) for column in given)
            yield (
                f"INSERT INTO {table} ({', '.join(given)}) "
                f"SELECT {values} FROM {table} WHERE {id} < {end} ORDER BY {id}"
            )
    yield f"UPDATE tallies SET count = count * {copies}"


def _key(dialect: _Dialect, start: int, copy: int) -> str:
    """SQL cannot make a key, so each row picks its own from those of the whole copy."""
    route, caller = Route("", "", "", ""), Caller(None)
    request_ids = (name("order", n, copy) for n in range(ORIGINALS))
    keys = [identifiers.idempotency_key(route, caller, each) for each in request_ids]
    first, step, size = *map(identifiers.first_id_at, (start, _STEP_MS)), len(keys[0])
    n = f"CAST((id - {first}) / {step} AS INTEGER)"
    return f"substr({dialect.bytes.format(b''.join(keys).hex())}, {n} * {size} + 1, {size})"


def _changed(dialect: _Dialect, id: str, start: int, copy: int) -> dict[str, str]:
    """The SQL for each column that differs in a copy."""

    def renamed(column: str) -> str:
        return f"replace({column}, '-copy0-', '-copy{copy}-')"

    later, window = copy * _WINDOW_MS, start // _WINDOW_MS
    new_id = f"({id} + {identifiers.first_id_at(later)})"
    record = renamed("record")
    for old, new in [
        (f"CAST({id} AS TEXT)", f"CAST({new_id} AS TEXT)"),
        (dialect.hex.format(id), dialect.hex.format(new_id)),  # In a token.
        (f"'at\":{window}'", f"'at\":{window + copy}'"),  # A window's times begin alike.
    ]:
        record = f"replace({record}, {old}, {new})"
    return {
        id: new_id,
        "record": record,
        "ref": f"ref || '-{copy}'",
        **{name: renamed(name) for name in ("request_id", "workflow_id", "caller_workflow_id")},
        **{name: f"{name} + {later}" for name in ("created_at", "expires_at", "owed_since")},
    }
