"""Values on their way into a column."""

import hashlib
from collections.abc import Sized

import msgspec

_encode = msgspec.json.Encoder().encode


def as_json(record: object) -> str:
    """JSON escapes NUL, so any text that a record holds can be stored exactly."""
    return _encode(record).decode()


def as_text(text: str) -> str:
    """A searchable copy. PostgreSQL has no NUL in text, and no index entry over about 2.7 kB.

    A copy that has lost something ends in a digest, so that different texts stay different.
    """
    copy = text[:600].replace("\0", "\ufffd")
    return copy if copy == text else f"{copy} {hashlib.sha256(text.encode()).hexdigest()}"


def marks_for(values: Sized) -> str:
    """A parameter for each, as `IN (...)` takes them."""
    return ", ".join(f"${n + 1}" for n in range(len(values)))
