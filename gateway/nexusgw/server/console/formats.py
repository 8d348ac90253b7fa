"""Times, JSON and URLs, as pages write them."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

import msgspec

from nexusgw.protocol.times import format_time
from nexusgw.server.wording import Time, counted, milliseconds, relative, span

_SHOWN_CHARACTERS = 200_000
_ESCAPES = re.compile(r"(?:\\\\|\\u[0-9a-fA-F]{4})+")


def url(path: str, /, **query: object) -> str:
    """A page of the console. Empty parameters are left out."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"/console{path}?{given}" if given else f"/console{path}"


def workflow_url(ui: str, namespace: str, workflow_id: str, run_id: str | None) -> str:
    """A workflow in Temporal's UI."""
    run = (run_id, "history") if run_id else ()
    parts = ("namespaces", namespace, "workflows", workflow_id, *run)
    return "/".join((ui, *(quote(part, safe="") for part in parts)))


def clock(time: Time, now: int) -> str:
    """In UTC, with the date unless that is today's."""
    date, _, rest = format_time(milliseconds(time)).removesuffix("Z").partition("T")
    return rest if date == str(datetime.fromtimestamp(now / 1000, UTC).date()) else f"{date} {rest}"


def form_time(time: datetime | None) -> str:
    """The only form that a browser's field keeps: UTC with no zone, to the millisecond at most."""
    if time is None:
        return ""
    utc = time.astimezone(UTC) if time.tzinfo else time
    return utc.replace(tzinfo=None).isoformat(timespec="milliseconds").removesuffix(".000")


def indented(text: str) -> str:
    """JSON text, laid out. It is never parsed, so no number is rounded."""
    if len(text) > _SHOWN_CHARACTERS:
        left = counted(len(text) - _SHOWN_CHARACTERS, "more character")
        return f"{text[:_SHOWN_CHARACTERS]}\n… and {left}, which the API gives."
    with suppress(ValueError, RecursionError):  # Python's SDK writes NaN.
        text = msgspec.json.format(text, indent=2)
    return _ESCAPES.sub(_unescaped, text)


def _unescaped(found: re.Match[str]) -> str:
    """What cannot be seen, or would end the string, stays an escape."""
    characters = json.loads(f'"{found[0]}"')
    return "".join(
        c if c.isprintable() and c not in '"\\' else json.dumps(c)[1:-1] for c in characters
    )


def as_json(value: object) -> str:
    return indented(json.dumps(value, ensure_ascii=False))


FILTERS: dict[str, Callable[..., Any]] = {
    "iso": lambda time: format_time(milliseconds(time)),
    "form_time": form_time,
    "number": lambda number: f"{int(number):,}",
    **{f.__name__: f for f in (milliseconds, span, relative, clock, counted, indented, as_json)},
}
