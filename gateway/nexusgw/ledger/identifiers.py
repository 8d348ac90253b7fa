"""Keys, row IDs, tokens and the request ID that targets see.

The digests are BLAKE2, which Python has built in. On so few bytes, a trip through OpenSSL for
SHA-256 costs more than the hashing.
"""

import hmac
import itertools
import os
import re
import secrets
from hashlib import blake2b

import msgspec

from nexusgw.app.caller import Caller, is_webhook
from nexusgw.ledger.records import Operation, Route

LAST_ID = 2**63 - 1

_PREFIX_BYTES, _HASH_BYTES = 6, 16
_SEQUENCE_BITS = 20
_sequence = itertools.count(secrets.randbits(_SEQUENCE_BITS))
_TOKEN = re.compile(r"([0-7][0-9a-f]{15})[0-9a-f]{32}")


def idempotency_key(route: Route, caller: Caller, request_id: str) -> bytes:
    """It begins with a hash of the request ID alone, so that its index also serves a search."""
    # A namespace that is only claimed must never reach the operations of one that was proved.
    namespace = ("claimed", caller.claimed_namespace) if caller.polled else caller.namespace
    # An event is the same event, whichever operation its type leads to by the time it is repeated.
    name = (None, None) if is_webhook(caller) else (route.service, route.operation)
    parts = (route.endpoint_id, caller.key, namespace, *name)
    whole = blake2b(msgspec.json.encode((*parts, request_id))).digest()
    return _prefix(request_id) + whole[:_HASH_BYTES]


def unique_key(request_id: str) -> bytes:
    """For a request ID that finds no duplicates, but is still found by a search."""
    return _prefix(request_id) + os.urandom(_HASH_BYTES)


def keys_of(request_id: str) -> tuple[bytes, bytes]:
    """The range that holds every key with this request ID."""
    prefix = _prefix(request_id)
    return prefix, prefix + b"\xff" * _HASH_BYTES


def first_id_at(time: int) -> int:
    return min(max(time, 0) << _SEQUENCE_BITS, LAST_ID)


def time_of(operation_id: int) -> int:
    return operation_id >> _SEQUENCE_BITS


def new_id(now: int) -> int:
    """A row ID that rises with time, so inserts append. If two replicas clash, one tries again."""
    return (now << _SEQUENCE_BITS) | (next(_sequence) % (1 << _SEQUENCE_BITS))


def new_secrets(operation_id: int) -> tuple[str, str]:
    """A row's token and its inbox. These unguessable names carry its ID, so they need no index."""
    row, random = operation_id.to_bytes(8).hex(), os.urandom(32).hex()
    return row + random[:32], row + random[32:]


def id_in(token: str) -> int | None:
    match = _TOKEN.fullmatch(token)
    return int(match[1], 16) if match else None


def same_secret(ours: str, theirs: str) -> bool:
    return hmac.compare_digest(ours.encode(), theirs.encode())


def downstream_id(operation: Operation) -> str:
    """The same on every attempt, and different for two callers who chose the same request ID."""
    d = blake2b(operation.key + operation.token.encode()).hexdigest()
    return f"{d[:8]}-{d[8:12]}-4{d[13:16]}-8{d[17:20]}-{d[20:32]}"  # In the form of a UUID.


def _prefix(request_id: str) -> bytes:
    return blake2b(request_id.encode()).digest()[:_PREFIX_BYTES]
