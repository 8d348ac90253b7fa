"""Durations as text, such as `30s`. Temporal writes them as Go does: `1m30s`, `88.5µs`."""

import re

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_PART = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) ?([mun]s|s|m|h|d) ?")
_DURATION = re.compile(f"(?:{_PART.pattern}){{1,7}}")
_MICRO = str.maketrans("\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}", "uu")
_LONGEST = 100 * 365 * 86400  # Anything longer means "never", and would overflow a date.


def parse_duration(text: str) -> float:
    """Return the seconds in a duration such as `500ms`, `1.5m` or `1h30m`."""
    text = text.strip().lower().translate(_MICRO)
    if not _DURATION.fullmatch(text):
        raise ValueError("expected a number and a unit (ms, s, m, h or d), such as 30s")
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in _PART.findall(text))
    return min(seconds, _LONGEST)


def format_duration(seconds: float) -> str:
    """Write a duration in the largest unit that keeps it whole."""
    for unit in "dhms":
        if seconds >= _SECONDS[unit] and seconds % _SECONDS[unit] == 0:
            return f"{int(seconds // _SECONDS[unit])}{unit}"
    return f"{round(seconds * 1000)}ms"
