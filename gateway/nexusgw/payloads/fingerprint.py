"""What makes two inputs the same."""

from hashlib import blake2b

from temporalio.api.common.v1 import Payload

from nexusgw.protocol.content import JSON, NULL, PROTO_JSON, encoding_of
from nexusgw.protocol.json_text import compact_writer, parse_json

_canonical = compact_writer()


def fingerprint(decoded: Payload) -> bytes:
    """JSON counts by value and the rest by its bytes. Broken JSON is refused here."""
    encoding, data = encoding_of(decoded), decoded.data
    if encoding in (JSON, PROTO_JSON):
        encoding, data = JSON, _canonical(parse_json(data, exact=True))
    elif encoding == NULL:
        encoding, data = JSON, b"null"
    return blake2b(encoding.encode() + b"\0" + data).digest()[:16]
