"""Moments as text: RFC 3339, in UTC, to the millisecond."""

from datetime import UTC, datetime


def format_time(milliseconds: int) -> str:
    moment = datetime.fromtimestamp(milliseconds / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
