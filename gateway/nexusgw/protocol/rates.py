"""Rates as text, such as `10/s`."""

import re
from typing import NamedTuple

_SECONDS = {"s": 1, "m": 60, "h": 3600}
_RATE = re.compile(r"([0-9]{1,6}) ?/ ?(s|sec|second|m|min|minute|h|hour)")


class Rate(NamedTuple):
    starts: float
    seconds: float


def parse_rate(text: str) -> Rate:
    match = _RATE.fullmatch(text.strip().lower())
    if match is None or not int(match[1]):
        raise ValueError("expected a whole number from 1 to 999999 per s, m or h, such as 10/s")
    return Rate(int(match[1]), _SECONDS[match[2][0]])
