"""Lengths of time and counts, in words for people."""

from datetime import datetime

Time = int | str
"""Milliseconds, as the ledger has them, or RFC 3339, as the services do."""

_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("min", 60_000), ("s", 1000))


def milliseconds(time: Time) -> int:
    return time if isinstance(time, int) else round(datetime.fromisoformat(time).timestamp() * 1000)


def span(length: int) -> str:
    """Milliseconds, in the largest unit that they fill."""
    for unit, size in _UNITS:
        if length >= size:
            return f"{length * 10 // size / 10 if length < 10 * size else length // size:g} {unit}"
    return f"{max(length, 0)} ms"


def relative(time: Time, now: int) -> str:
    ahead = milliseconds(time) - now
    for unit, size in _UNITS:
        if whole := abs(ahead) // size:
            return f"in {whole} {unit}" if ahead > 0 else f"{whole} {unit} ago"
    return "now" if ahead > 0 else "just now"


def counted(number: int | str, noun: str) -> str:
    """Protobuf's JSON writes a 64-bit number as text."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{int(number):,} {noun if int(number) == 1 else plural}"
