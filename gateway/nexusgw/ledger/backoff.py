"""The one retry schedule, for callbacks, cancels and handlers alike."""

import random

RETRY_PERIOD_MS = 24 * 3600 * 1000

_FIRST_MS = 1000
_LONGEST_MS = 10 * 60 * 1000


def backoff_ms(failures: int) -> int:
    """The pause after that many failures in a row: doubling, less up to a fifth as jitter."""
    pause = min(_FIRST_MS << min(max(failures - 1, 0), 20), _LONGEST_MS)
    return round(pause * random.uniform(0.8, 1))


def after_pause(now: int, seconds: float) -> int:
    """The end of a pause that a target has asked for with `Retry-After`."""
    return now + min(round(seconds * 1000), RETRY_PERIOD_MS)
