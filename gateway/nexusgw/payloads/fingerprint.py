"""What makes two inputs the same.

Fingerprints are stored, so the canonical form of JSON is fixed: it is what `json.dumps` writes
for `parse_json(exact=True)`, with sorted keys and no spaces.
"""

import json
import re
import sys
from hashlib import blake2b
from io import StringIO

import msgspec
from temporalio.api.common.v1 import Payload

from nexusgw.protocol.content import JSON, NULL, PROTO_JSON, encoding_of
from nexusgw.protocol.json_text import check_depth, exact_number, parse_json

_BEYOND_ASCII = re.compile("[\x7f-\U0010ffff]+")
_FLOAT_DIGITS = sys.float_info.dig
_LEAST_WITHOUT_EXPONENT = 1e-4  # Below it, msgspec spells a float otherwise than `json` does.


def fingerprint(decoded: Payload) -> bytes:
    """JSON counts by value and the rest by its bytes. Broken JSON is refused here."""
    encoding, data = encoding_of(decoded), decoded.data
    if encoding in (JSON, PROTO_JSON):
        encoding, data = JSON, _canonical_form(data)
    elif encoding == NULL:
        encoding, data = JSON, b"null"
    return blake2b(encoding.encode() + b"\0" + data).digest()[:16]


def _canonical_form(data: bytes) -> bytes:
    try:
        value = _decode(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        # Only the slower `json` takes NaN or half an emoji, and says where a mistake is.
        text = StringIO()
        text.writelines(_in_pieces(parse_json(data, exact=True)))  # So that other threads can run.
        return text.getvalue().encode()
    check_depth(data, value)
    form = _encode(value)
    if form.isascii() and b"\x7f" not in form:
        return form
    return _BEYOND_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], form.decode()).encode()


def _number(text: str) -> object:
    number = _read_float(text)
    is_usual = abs(number) >= _LEAST_WITHOUT_EXPONENT and not number.is_integer()
    if is_usual and (len(text) <= _FLOAT_DIGITS or _encode(number) == text.encode()):
        return number  # The float has lost no digit.
    value = exact_number(text)
    return msgspec.Raw(repr(value)) if isinstance(value, float) else value


_read_float = msgspec.json.Decoder(float).decode  # Five times as quick as `float`.
_decode = msgspec.json.Decoder(float_hook=_number).decode
_encode = msgspec.json.Encoder(order="sorted").encode
_in_pieces = json.JSONEncoder(separators=(",", ":"), sort_keys=True).iterencode
