"""What commands print, and how they end."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Any


class Exit(IntEnum):
    FAILED = 1
    USAGE = 2
    CANCELED = 3
    REFUSED = 4
    UNREACHABLE = 5


class CommandError(Exception):
    def __init__(self, message: str, status: Exit = Exit.FAILED) -> None:
        super().__init__(message)
        self.status = status


def complain(message: str) -> None:
    print(printable(message), file=sys.stderr)


def printable(value: object) -> str:
    """Callers' text must not steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def print_json(value: Any) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    print("".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, show_header=any(columns))
    for column in columns:
        # An ID is no use unless it can be copied whole.
        table.add_column(column, overflow="fold", no_wrap=column in ("ID", "Token", "Code"))
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    console.print(table if table.row_count else Text(empty))


def print_record(record: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(record)
    else:
        print_table(
            ("", ""), ((name, v) for name, v in record.items() if v not in (None, "", [], {}))
        )


@contextmanager
def spinner(text: str) -> Iterator[None]:
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(printable(text))):
        yield


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "\n".join(map(_cell, value))
    if isinstance(value, dict):
        shown = {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in value.items()}
        return printable("  ".join(f"{k}={v}" for k, v in shown.items() if v is not None))
    return "" if value is None else printable(value)
