"""msgpack, which exists only at the edge: handlers, fingerprints and targets see JSON."""

import msgspec

from nexusgw.protocol.errors import bad_request
from nexusgw.protocol.json_text import TOO_DEEP, check_value


def read_msgpack(data: bytes) -> object:
    """A value that JSON can hold, with bytes as base64 and timestamps as RFC 3339."""
    try:
        value = msgspec.msgpack.decode(data)
    except RecursionError:
        raise bad_request(TOO_DEEP) from None
    except msgspec.DecodeError as error:
        raise bad_request(f"The body is not valid msgpack: {str(error).strip()}.") from None
    check_value(value)
    return value


def json_to_msgpack(data: bytes) -> bytes | None:
    """None if msgpack would change the value, as it would an integer of over 64 bits."""
    try:
        return msgspec.msgpack.encode(msgspec.json.decode(data))
    except (ValueError, OverflowError, RecursionError):
        return None
