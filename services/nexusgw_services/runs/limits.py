"""What a run may hold."""

from nexusgw import FinalError
from nexusgw.extension import limits

BODY_BYTES = limits.MIB  # A payload, an event, a step's result, a checkpoint or the run's result.
DETAILS_BYTES = 64 * limits.KIB  # A progress report, or a line of the log.
ARTIFACT_BYTES = 16 * limits.MIB
INLINE_ARTIFACT_BYTES = 64 * limits.KIB
PAGE_BYTES = limits.MIB  # Half of what Temporal takes as a result.
NAME_CHARACTERS = 200
ERROR_CHARACTERS = 4096
TAGS = 32
UNREAD_EVENTS = 1000
ATTEMPTS = 100
INTERRUPTIONS = 10
LONGEST_DAYS = 3650


class TooLarge(FinalError):
    pass


def check_size(what: str, data: bytes, limit: int) -> None:
    if len(data) > limit:
        named = (
            f"{limit // limits.MIB} MiB" if limit >= limits.MIB else f"{limit // limits.KIB} KiB"
        )
        raise TooLarge(f"{what} has {len(data):,} bytes, and the limit is {named}.")


def check_name(name: str) -> str:
    if not (isinstance(name, str) and 0 < len(name) <= NAME_CHARACTERS and name.isprintable()):
        raise ValueError(f"must be 1 to {NAME_CHARACTERS} printable characters")
    return name
