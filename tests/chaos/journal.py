"""What handlers, workflows, callers and receivers write down, and the checker reads.

All processes append to one file. An entry is one `write`, so it is whole and survives `kill -9`.
Operations go by the names that the plan gave them.
"""

import hashlib
import os
import re
from functools import cache
from typing import Union

import msgspec

PATH_VARIABLE, BREAK_VARIABLE = "CHAOS_JOURNAL", "CHAOS_BREAK"
UNKNOWN = "unknown"
"""The outcome that the gateway gives when it cannot tell whether the work was done."""
TIMED_OUT, CANCELED = "timed out", "canceled"
"""Outcomes that no handler has signed."""


class Entry(msgspec.Struct, tag=True, frozen=True):
    pass


class Submitted(Entry):
    operation: str
    at_most_once: bool = False
    at: float = 0
    cancels: bool = False
    """Whether a caller is going to ask for a cancel."""
    has_deadline: bool = False
    polled: bool = False
    """Whether it comes from a workflow, by way of a task queue."""
    account: str | None = None
    """Set if it takes turns, by this key and under the cap."""


class Accepted(Entry):
    """A start that takes turns was answered 201, so it was in its line by then."""

    operation: str
    at: float


class Began(Entry):
    """A handler was called. `run` is new each time, and is part of any outcome that it gives."""

    operation: str
    run: str
    pid: int
    at: float


class Returned(Entry):
    """A handler is no longer running, however it ended."""

    run: str
    at: float


class AskedForRetry(Entry):
    """The handler raised its own retryable error."""

    run: str


class Raised(Entry):
    """The handler raised something else. Only the default policy takes that as retryable."""

    run: str


class WorkflowRan(Entry):
    operation: str
    run: str


class Ended(Entry):
    """A handler or a workflow came to its end. Only `succeeded` means that the work was done."""

    run: str
    state: str


class Read(Entry):
    """A reader was told an outcome, as `outcome_in` puts it."""

    operation: str
    reader: str
    outcome: str


class Promised(Entry):
    """A start with this callback was answered 201."""

    callback: str


class Arrived(Entry):
    """The receiver accepted this callback."""

    callback: str


class DeadLettered(Entry):
    operation: str
    category: str
    callback: str | None = None
    at: float = 0


class Disabled(Entry):
    """A gateway process could not renew its leases: it was dead, paused or starved."""

    pid: int
    since: float
    until: float


class Struck(Entry):
    """A fault began."""

    fault: str
    at: float


class Flooded(Entry):
    """How many of the neighbour's calls were let in, and how many got 429."""

    admitted: int
    refused: int


class Journal:
    def __init__(self, path):
        self.path = path
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)

    def write(self, entry):
        os.write(self._file, msgspec.json.encode(entry) + b"\n")

    def from_start(self):
        return Tail(self.path, 0)

    def from_now(self):
        return Tail(self.path, os.lseek(self._file, 0, os.SEEK_END))

    def close(self):
        os.close(self._file)


class Tail:
    """Reads each entry once, whichever process wrote it."""

    def __init__(self, path, offset):
        self._path, self._offset = path, offset

    def new_entries(self):
        with open(self._path, "rb") as file:
            file.seek(self._offset)
            while (line := file.readline()).endswith(b"\n"):
                self._offset += len(line)
                yield _decoder.decode(line)


@cache
def ballast(size):
    """Text that makes a payload large. It names its size, so a reader can tell if it is whole."""
    return f"ballast-{size}:{hashlib.shake_128(b'%d' % size).hexdigest(size // 2)}." if size else ""


def outcome_in(state, text):
    """The same for every form of an outcome: its state and the run that gave it."""
    if (size := re.search(r"ballast-(\d+)", text)) and ballast(int(size[1])) not in text:
        return "damaged"
    if run := re.search(r"\brun-[0-9a-f-]+", text):
        return f"{state} {run.group()}"
    if state == "failed" and "outcome is unknown" in text:
        return UNKNOWN
    if state == "failed" and "OperationTimeout" in text:
        return TIMED_OUT
    return CANCELED if state == "canceled" else f"{state} {text!r}"


_decoder = msgspec.json.Decoder(Union[*Entry.__subclasses__()])
