"""What makes two inputs the same."""

import json
from hashlib import blake2b
from io import StringIO

from temporalio.api.common.v1 import Payload

from nexusgw.protocol.content import JSON, NULL, PROTO_JSON, encoding_of
from nexusgw.protocol.json_text import has_many_values, parse_json

_canonical = json.JSONEncoder(separators=(",", ":"), sort_keys=True)


def fingerprint(decoded: Payload) -> bytes:
    """JSON counts by value and the rest by its bytes. Broken JSON is refused here."""
    encoding, data = encoding_of(decoded), decoded.data
    if encoding in (JSON, PROTO_JSON):
        encoding, data = JSON, _canonical_form(data)
    elif encoding == NULL:
        encoding, data = JSON, b"null"
    return blake2b(encoding.encode() + b"\0" + data).digest()[:16]


def _canonical_form(data: bytes) -> bytes:
    value = parse_json(data, exact=True)
    if not has_many_values(data):
        return _canonical.encode(value).encode()
    text = StringIO()
    text.writelines(_canonical.iterencode(value))  # The same text, and other threads can run.
    return text.getvalue().encode()
