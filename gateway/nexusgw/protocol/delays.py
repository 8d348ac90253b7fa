"""A start that is put off, by `Nexusgw-Delay` or `Nexusgw-Start-At`."""

from datetime import datetime

from msgspec import Struct

from nexusgw.protocol.durations import parse_duration
from nexusgw.protocol.errors import bad_request, quoted
from nexusgw.protocol.headers import Headers

DELAY, START_AT = "Nexusgw-Delay", "Nexusgw-Start-At"
_LONGEST_DAYS = 366


class Delay(Struct, frozen=True):
    header: str
    milliseconds: int
    """Its length for `DELAY`, and a time since the epoch for `START_AT`."""

    def ends_at(self, now: int) -> int:
        """A time that has passed means now."""
        at = now + self.milliseconds if self.header == DELAY else max(self.milliseconds, now)
        if at - now > _LONGEST_DAYS * 86_400_000:
            raise bad_request(f"{self.header} may be at most {_LONGEST_DAYS} days from now.")
        return at


def read_delay(headers: Headers) -> Delay | None:
    delay, start_at = headers.get("nexusgw-delay"), headers.get("nexusgw-start-at")
    if delay is not None and start_at is not None:
        raise bad_request(f"Send either {DELAY} or {START_AT}, and not both.")
    try:
        if delay is not None:
            return Delay(DELAY, round(parse_duration(delay) * 1000))
        if start_at is not None:
            return Delay(START_AT, round(parse_time(start_at).timestamp() * 1000))
    except ValueError as error:
        name = START_AT if delay is None else DELAY
        raise bad_request(f"{name} is {quoted(delay or start_at or '')}: {error}.") from None
    return None


def parse_time(text: str) -> datetime:
    """A payment must not go out hours early on a guess, so the time zone is required."""
    try:
        time = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        time = None
    if time is None or time.tzinfo is None:
        raise ValueError("expected a date and time with its zone, such as 2030-01-31T09:00:00Z")
    return time
