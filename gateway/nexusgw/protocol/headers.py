"""Which headers cross the gateway, and which stop at it."""

from collections.abc import Iterable, Mapping

from nexusgw.protocol import limits
from nexusgw.protocol.errors import bad_request

Headers = Mapping[str, str]
"""Lower-case names. Repeated headers are joined with commas."""

NOTICE = "Nexusgw-Notice"
"""Says why a result is not in the form that its reader asked for."""

_CALLBACK_PREFIX = "nexus-callback-"
_CREDENTIALS = frozenset({"authorization", "proxy-authorization", "cookie", "x-api-key"})
_HOP_BY_HOP = frozenset(
    {"connection", "expect", "host", "keep-alive", "proxy-authenticate", "proxy-connection"}
    | {"te", "trailer", "transfer-encoding", "upgrade", "accept-encoding"}
)
_FOR_THE_GATEWAY = {
    "nexus-link",
    "nexus-operation-token",
    "nexusgw-delay",
    "nexusgw-start-at",
    "nexusgw-subject",
}
_NOT_FOR_HANDLERS = _CREDENTIALS | _HOP_BY_HOP | _FOR_THE_GATEWAY

# What the gateway itself writes on a callback, and a caller therefore may not.
_OURS_ON_CALLBACKS = ("content-", "nexus-operation-", "nexus-link", "webhook-")


def read_headers(fields: Iterable[tuple[str, str]]) -> Headers:
    headers: dict[str, str] = {}
    for name, value in fields:
        name = name.lower()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def check_headers(headers: Headers) -> Headers:
    try:
        size = len("".join([*headers, *headers.values()]).encode())
    except UnicodeEncodeError:
        return check_headers({_as_text(name): _as_text(value) for name, value in headers.items()})
    if size > limits.ALL_HEADERS_BYTES:
        raise bad_request(f"Headers may take at most {limits.ALL_HEADERS_BYTES} bytes in all.")
    return headers


def _as_text(received: str) -> str:
    """What is not UTF-8 is Latin-1, which HTTP began with and many clients still send."""
    try:
        received.encode()
    except UnicodeEncodeError:
        return received.encode(errors="surrogateescape").decode("latin-1")
    return received


def for_handler(headers: Headers) -> dict[str, str]:
    """The caller's own headers: all that a handler, a target or the ledger may see."""
    hidden = _NOT_FOR_HANDLERS
    if "connection" in headers:
        hidden = hidden | {name.strip() for name in headers["connection"].lower().split(",")}
    return {
        name: value
        for name, value in headers.items()
        if name not in hidden and not name.startswith(("content-", _CALLBACK_PREFIX))
    }


def for_callback(headers: Headers) -> dict[str, str]:
    """The `Nexus-Callback-*` headers, without their prefix."""
    stripped = {
        name.removeprefix(_CALLBACK_PREFIX): value
        for name, value in headers.items()
        if name.startswith(_CALLBACK_PREFIX)
    }
    return {
        name: value
        for name, value in stripped.items()
        if name and name not in _HOP_BY_HOP and not name.startswith(_OURS_ON_CALLBACKS)
    }
