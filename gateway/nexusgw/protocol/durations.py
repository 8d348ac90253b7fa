"""Durations as text. Nexus has `ms`, `s` and `m`; settings also need `h` and `d`."""

import re

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) ?(ms|s|m|h|d)", re.IGNORECASE)
_LONGEST = 100 * 365 * 86400  # Anything longer means "never", and would overflow a date.


def parse_duration(text: str) -> float:
    """Return the seconds in a duration such as `500ms` or `1.5m`."""
    match = _DURATION.fullmatch(text.strip())
    if match is None:
        raise ValueError("expected a number and a unit (ms, s, m, h or d), such as 30s")
    return min(float(match[1]) * _SECONDS[match[2].lower()], _LONGEST)


def format_duration(seconds: float) -> str:
    """Write a duration in the largest unit that keeps it whole."""
    for unit in "dhms":
        if seconds >= _SECONDS[unit] and seconds % _SECONDS[unit] == 0:
            return f"{int(seconds // _SECONDS[unit])}{unit}"
    return f"{round(seconds * 1000)}ms"
