"""Which letters have the same reason."""

import re
from collections import Counter
from collections.abc import Mapping

_ERROR_ID = re.compile(r" ?\(?error ID [0-9a-f]{12}\)?")
_LONGEST = 300


def general(reason: str) -> str:
    """Without what differs from one occurrence to the next, and fit for a URL or a form."""
    text = "".join(c if c.isprintable() else " " for c in _ERROR_ID.sub("", reason)[:_LONGEST])
    return " ".join(text.split()) or "No reason given"


def commonest(counts: Mapping[str, int], limit: int) -> list[tuple[str, int]]:
    together: Counter[str] = Counter()
    for reason, count in counts.items():
        together[general(reason)] += count
    return together.most_common(limit)
