"""JSON as people send it."""

import json
from typing import Any

from nexusgw.protocol import limits
from nexusgw.protocol.errors import bad_request, quoted

_TOO_DEEP = f"The JSON is nested more than {limits.JSON_DEPTH} levels deep."


def to_utf8(data: bytes, charset: str | None = None) -> bytes:
    """Return the same text as UTF-8 with no byte order mark."""
    charset = charset or json.detect_encoding(data)
    try:
        return data.decode(charset).removeprefix("\ufeff").encode()
    except LookupError:
        raise bad_request(f"The charset {quoted(charset)} is unknown. Send UTF-8.") from None
    except ValueError:
        raise bad_request(
            f"The body is not valid {charset}. Send UTF-8, or name its charset in Content-Type."
        ) from None


def parse_json(data: bytes) -> Any:
    """Parse UTF-8 JSON, reading `1.0` as `1` so that equal numbers look the same."""
    try:
        value = _DECODER.decode(data.decode())
    except RecursionError:
        raise bad_request(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise bad_request(
            f"The body is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}."
        ) from None
    except ValueError:
        raise bad_request("The JSON is not UTF-8, or holds a number of over 4300 digits.") from None
    if data.count(b"[") + data.count(b"{") > limits.JSON_DEPTH:
        _check_depth(value)
    return value


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [
            child
            for item in containers
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    raise bad_request(_TOO_DEEP)


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


_DECODER = json.JSONDecoder(parse_float=_number)
