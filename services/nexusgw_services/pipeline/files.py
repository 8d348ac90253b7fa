"""Files of definitions and of events. A fault in one is named by its line."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from nexusgw.extension.commands import CommandError, Exit, parse_document, read_text

# Files that were joined have a byte order mark in the middle, and DOS ends one with Ctrl-Z.
_BETWEEN_EVENTS = re.compile(r"[\s,\ufeff\x1a]*")
_SECTIONS = {"nodes": "Node", "targets": "Target"}


class DefinitionFile:
    def __init__(self, file: str) -> None:
        self._file, self._text = file, read_text(file)
        self.definition = parse_document(self._text, file)
        if not isinstance(self.definition, dict):
            raise CommandError(f"{file} must hold one pipeline, as a mapping.", Exit.USAGE)
        try:
            json.dumps(self.definition, allow_nan=False)
        except (TypeError, ValueError):
            raise CommandError(
                f"{file} holds a value that has no form in JSON.", Exit.USAGE
            ) from None

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """To a refusal that names a node or a target, add where that is in the file."""
        try:
            yield
        except CommandError as error:
            for subject, line in self._subjects():
                if str(error).startswith(subject):
                    message = f"{self._file}, line {line}: {error}"
                    raise CommandError(message, error.status) from None
            raise

    def _subjects(self) -> Iterator[tuple[str, int]]:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        from nexusgw.extension.protocol import quoted

        with suppress(YAMLError, AttributeError, TypeError, ValueError):
            for name, section in YAML(typ="safe", pure=True).compose(self._text).value:
                for key, _ in section.value if name.value in _SECTIONS else ():
                    yield f"{_SECTIONS[name.value]} {quoted(key.value)}:", key.start_mark.line + 1


class EventInFile(NamedTuple):
    line: int
    data: dict[str, Any]
    metadata: dict[str, Any]
    """Empty, unless the event was written as `ingest` takes it."""


def read_events(file: str) -> list[EventInFile]:
    """JSON objects one after another or in an array, on however many lines."""
    text = read_text(file).replace("\r\n", "\n").replace("\r", "\n")
    events = [_event(file, line, value) for line, value in _values(file, text)]
    if not events:
        raise CommandError(f"{file} holds no events.", Exit.USAGE)
    return events


def bad_line(file: str, line: int, problem: str) -> CommandError:
    return CommandError(f"{file}, line {line}: {problem}.", Exit.USAGE)


def _values(file: str, text: str) -> Iterator[tuple[int, Any]]:
    decode, line, at, end = json.JSONDecoder().raw_decode, 1, 0, 0
    array_line = None
    while gap := _BETWEEN_EVENTS.match(text, end):
        line, at = line + text.count("\n", at, gap.end()), gap.end()
        if at == len(text):
            break
        if text[at] == ("]" if array_line else "["):
            array_line, end = None if array_line else line, at + 1
            continue
        try:
            value, end = decode(text, at)
        except json.JSONDecodeError as error:
            # The decoder notices a line that was cut short only on the next one.
            is_spread = text[at:].partition("\n")[0].strip() == "{"
            problem = f"not valid JSON ({error.msg})"
            raise bad_line(file, error.lineno if is_spread else line, problem) from None
        except (ValueError, RecursionError):
            raise bad_line(file, line, "a number is too long, or the nesting too deep") from None
        yield line, value
    if array_line:
        raise bad_line(file, array_line, "the array that begins here has no end")


def _event(file: str, line: int, value: Any) -> EventInFile:
    from nexusrpc import HandlerError

    from nexusgw.extension.protocol import check_value

    if not isinstance(value, dict):
        raise bad_line(file, line, "an event is a JSON object")
    data, metadata = value.get("log_data"), value.get("metadata")
    if not (len(value) == 2 and isinstance(data, dict) and isinstance(metadata, dict)):
        data, metadata = value, {}
    try:
        check_value([[data]])  # As deep as it will be in a batch.
    except HandlerError:
        problem = "the event holds NaN or an infinity, or is nested too deep"
        raise bad_line(file, line, problem) from None
    return EventInFile(line, data, metadata)
