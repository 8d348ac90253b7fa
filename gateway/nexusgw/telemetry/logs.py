"""How log records are written: a line for people, or a JSON object for machines.

Records come from handlers and libraries too, so secrets are taken out here, whoever wrote them.
"""

import json
import logging
import math
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any

from temporalio import activity
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig

from nexusgw.telemetry import tracing
from nexusgw.telemetry.log_context import describe, log_context

_SECRET = re.compile(
    r"""
      ngw_[0-9a-f]{64}                                   # An API key.
    | (?<![\w-]) eyJ[\w-]+ \. eyJ[\w-]+ \. [\w-]*        # A JWT.
    | (?<![0-9a-f]) [0-7][0-9a-f]{47} (?![0-9a-f])       # A token, or an inbox's secret.
    | (?<=://) [^\s/:@]* : [^\s/]+ (?=@)                 # A URL's user and password.
    | (?<=Bearer[ ]) [\w.~+/=-]{16,}
    | (?<=input_value=) .{0,200}? (?=,[ ]input_type=)    # What pydantic quotes of a payload.
    """,
    re.VERBOSE,
)
_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "message", "asctime", "temporal_log"}
# The other fields of the SDK core's records hold task tokens, and failures with their payloads.
_CORE_FIELDS = ("error", "namespace", "task_queue", "workflow_id", "run_id")
_DEPTH = 8
_BARE = re.compile(r"[\w./:@+-]+")
_COLOURS = {"WARNING": 33, "ERROR": 31, "CRITICAL": 31}


class _Formatter(logging.Formatter):
    def entry(self, record: logging.LogRecord) -> dict[str, Any]:
        """The record's fields. What its author added cannot replace the gateway's own."""
        entry: dict[str, Any] = {"message": record.getMessage()}
        if about := log_context.get():
            entry |= describe(about)
        if activity.in_activity():  # The console finds an operation by its workflow too.
            entry["workflow_id"] = activity.info().workflow_id
        if tracing.tracer is not None:
            entry |= tracing.tracer.ids()
        extra = {name: value for name, value in vars(record).items() if name not in _NOT_EXTRA}
        if core := getattr(record, "temporal_log", None):
            extra |= {name: core.fields[name] for name in _CORE_FIELDS if name in core.fields}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        elif record.stack_info:
            entry["exception"] = record.stack_info
        return {name: _clean(value) for name, value in (entry | extra | entry).items()}


class JsonFormatter(_Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {
            "time": moment.replace("+00:00", "Z"),
            "level": record.levelname,
            "logger": record.name,
            "pid": record.process,
        }
        return json.dumps(head | self.entry(record) | head)


class TerminalFormatter(_Formatter):
    """Only a record's first line begins at the margin, so no text can pass for another record."""

    def __init__(self, *, colour: bool) -> None:
        super().__init__()
        self._colour = colour

    def format(self, record: logging.LogRecord) -> str:
        entry = self.entry(record)
        message, exception = entry.pop("message"), entry.pop("exception", None)
        entry.pop("span_id", None)
        # The SDK's loggers add a mapping of what their messages already say.
        pairs = [f"{k}={_quoted(v)}" for k, v in entry.items() if not isinstance(v, dict)]
        parts = [
            self._paint(self.formatTime(record, "%H:%M:%S") + f".{record.msecs:03.0f}", 2),
            self._paint(f"{record.levelname:<7}", _COLOURS.get(record.levelname, 0)),
            _printable(message if record.name == "nexusgw" else f"{record.name}: {message}"),
        ]
        if pairs:
            parts.append(self._paint(" " + _printable(" ".join(pairs)), 2))
        return " ".join(parts) + (_printable(f"\n{exception}") if exception else "")

    def _paint(self, text: str, code: int) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self._colour and code else text


def configure_logging() -> None:
    handler = logging.StreamHandler()
    if sys.stderr.isatty():
        handler.setFormatter(TerminalFormatter(colour=not os.getenv("NO_COLOR")))
    else:
        handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.captureWarnings(True)


@cache
def forward_core_logs() -> None:
    """The SDK's core would print in a format of its own. An app that set a runtime keeps it."""
    if any(isinstance(handler.formatter, _Formatter) for handler in logging.root.handlers):
        forwarding = LogForwardingConfig(
            logging.getLogger("temporalio.core"),
            append_target_to_name=False,
            append_log_fields_to_message=False,
        )
        config = LoggingConfig(LoggingConfig.default.filter, forwarding)
        with suppress(RuntimeError):
            Runtime.set_default(Runtime(telemetry=TelemetryConfig(logging=config)))


def _clean(value: object, depth: int = _DEPTH) -> Any:
    """As JSON can hold it, and without secrets."""
    if isinstance(value, int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, Mapping) and depth:
        return {_clean(str(key)): _clean(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple) and depth:
        return [_clean(item, depth - 1) for item in value]
    return _SECRET.sub("[redacted]", str(value))


def _quoted(value: object) -> str:
    bare = isinstance(value, str) and _BARE.fullmatch(value)
    return str(value) if bare else json.dumps(value, ensure_ascii=False)


def _printable(text: str) -> str:
    return "\n    ".join(
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in text.split("\n")
    )
