"""Values on their way into a column."""

import msgspec

_encode = msgspec.json.Encoder().encode


def as_json(record: object) -> str:
    """JSON escapes NUL, so any text that a record holds can be stored exactly."""
    return _encode(record).decode()


def as_text(text: str) -> str:
    """A searchable copy. PostgreSQL has no NUL in text, and no index entry over about 2.7 kB."""
    return text[:600].replace("\0", "\ufffd")
