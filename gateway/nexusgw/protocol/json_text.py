"""JSON as people send it."""

import codecs
import json
import math
import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from nexusgw.protocol import limits
from nexusgw.protocol.errors import bad_request, quoted

TOO_DEEP = f"The body is nested more than {limits.JSON_DEPTH} levels deep."
# Python decodes these too, some in quadratic time, but no text is saved in them.
_NOT_CHARSETS = frozenset({"idna", "punycode", "unicode-escape", "raw-unicode-escape"})
_NEXT_LINE = re.compile(rb"\}[ \t]*[\r\n]\s*\{")  # No JSON text holds this.
_VALUE_BEGINS = re.compile(r"[^\s\ufeff]")
_MANY_VALUES = 100_000
_FLOAT_DIGITS = 15  # A float keeps every number that has no more.
_CONTAINERS = frozenset({dict, list})
_SCALARS = frozenset({str, int, bool, type(None), bytes, datetime})


def to_utf8(data: bytes, charset: str | None = None) -> bytes:
    """Return the same text as UTF-8 with no byte order mark."""
    if charset is None and data.isascii() and b"\0" not in data:
        return data
    charset = charset or json.detect_encoding(data)
    try:
        if codecs.lookup(charset).name in _NOT_CHARSETS:
            raise LookupError
        return data.decode(charset).removeprefix("\ufeff").encode()
    except LookupError:
        raise bad_request(f"The charset {quoted(charset)} is unknown. Send UTF-8.") from None
    except ValueError:
        raise bad_request(
            f"The body is not valid {charset}. Send UTF-8, or name its charset in Content-Type."
        ) from None


def parse_json(data: bytes, *, exact: bool = False) -> Any:
    """Parse UTF-8 JSON, reading `1.0` as `1` so that equal numbers look the same.

    With `exact`, for comparing, a number that a float would round is kept as its text.
    """
    decoder = _EXACT_DECODER if exact else _DECODER
    if _has_many_values(data):
        decoder = _yielding(decoder)
    try:
        value = decoder.decode(data.decode())
    except RecursionError:
        raise bad_request(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        advice = " Send JSON Lines as application/x-ndjson." if error.msg == "Extra data" else ""
        raise bad_request(f"The body is not valid JSON: {error.msg} at {where}.{advice}") from None
    except ValueError:
        raise bad_request("The JSON is not UTF-8, or holds a number of over 4300 digits.") from None
    check_depth(data, value)
    return value


def _has_many_values(data: bytes) -> bool:
    """Whether to read or write it in one call of C code would stop other threads for too long."""
    return len(data) > _MANY_VALUES and sum(map(data.count, b",[{")) > _MANY_VALUES


def _yielding(decoder: json.JSONDecoder) -> json.JSONDecoder:
    """Other threads get their turn whenever the parser calls Python code."""
    return json.JSONDecoder(parse_float=decoder.parse_float, parse_int=_integer, object_hook=_same)


def _integer(text: str) -> int:
    return int(text)


def _same(value: object) -> object:
    return value


def is_json_lines(data: bytes) -> bool:
    return _NEXT_LINE.search(data) is not None


def lines_to_array(data: bytes) -> bytes:
    """JSON Lines as one array. Each value keeps its own text, so no number is rounded."""
    text, values, end = data.decode(), [], 0
    # `curl -d` takes the line breaks out, so a value ends wherever its JSON does.
    while found := _VALUE_BEGINS.search(text, end):
        try:
            _, end = _DECODER.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "a number is too long, or the nesting too deep")
            line = text.count("\n", 0, found.start()) + 1
            raise bad_request(f"Line {line} is not valid JSON: {problem}.") from None
        values.append(text[found.start() : end])
    return f"[{','.join(values)}]".encode()


def refuse_nan(data: bytes) -> None:
    """`parse_json` reads NaN and Infinity, which are not JSON, since Python's SDK writes them."""
    if b"NaN" in data or b"Infinity" in data:
        check_value(parse_json(data))


def check_value(value: Any, path: tuple[object, ...] = ()) -> None:
    """Refuse, by its path, whatever JSON has no form for."""
    if type(value) in _CONTAINERS:
        if len(path) == limits.JSON_DEPTH:
            raise bad_request(TOO_DEEP)
        is_map = type(value) is dict
        for step, item in value.items() if is_map else enumerate(value):
            if is_map and type(step) is not str:
                raise _no_form(path, "a key that is not a string")
            if type(item) not in _SCALARS:
                check_value(item, (*path, step))
    elif type(value) is float:
        if not math.isfinite(value):
            raise _no_form(path, "NaN or an infinity")
    elif type(value) not in _SCALARS:
        raise _no_form(path, "a msgpack extension")


def _no_form(path: tuple[object, ...], what: str) -> Exception:
    where = ".".join(map(str, path))[:120] or "the top level"
    return bad_request(f"Invalid input: {where}: {what} has no form in JSON.")


def check_depth(data: bytes, value: Any) -> None:
    """`value` was parsed from `data`."""
    unseen = data.count(b"[") + data.count(b"{")  # There are no more containers than brackets.
    level: list[Any] = [[value]]
    depth = 0
    while level and depth + unseen > limits.JSON_DEPTH:
        if depth > limits.JSON_DEPTH:
            raise bad_request(TOO_DEEP)
        level = [
            child
            for item in level
            for child in (item.values() if isinstance(item, dict) else item)
            if type(child) in _CONTAINERS
        ]
        depth, unseen = depth + 1, unseen - len(level)


def _number(text: str) -> float:
    number = float(text)
    if math.isinf(number):
        raise bad_request("The JSON holds a number that is too large for a 64-bit float.")
    return int(number) if number.is_integer() else number


def exact_number(text: str) -> float | str:
    number = _number(text)
    if len(text) <= _FLOAT_DIGITS and "e" not in text.lower():
        return number
    with suppress(InvalidOperation):
        if Decimal(repr(float(text))) == Decimal(text):
            return number
    return f"\0{text}"  # Marked, to differ from the same digits in a string.


_DECODER = json.JSONDecoder(parse_float=_number)
_EXACT_DECODER = json.JSONDecoder(parse_float=exact_number)
