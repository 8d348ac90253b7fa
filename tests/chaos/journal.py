"""What handlers, workflows, callers and receivers write down, and the checker reads.

All processes append to one file. An entry is one `write`, so it is whole and survives `kill -9`.
Operations go by the names that the plan gave them.
"""

import os
import re

import msgspec

PATH_VARIABLE = "CHAOS_JOURNAL"
UNKNOWN = "unknown"
"""The outcome that the gateway gives when it cannot tell whether the work was done."""


class Entry(msgspec.Struct, tag=True, frozen=True):
    pass


class Submitted(Entry):
    operation: str
    at_most_once: bool


class Began(Entry):
    """A handler was called. `run` is new each time, and is part of any outcome that it gives."""

    operation: str
    run: str
    pid: int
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


class Disabled(Entry):
    """A gateway process could not renew its leases: it was dead, paused or starved."""

    pid: int
    since: float
    until: float


class Journal:
    def __init__(self, path):
        self.path = path
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        self._entries, self._offset = [], 0

    def write(self, entry):
        os.write(self._file, msgspec.json.encode(entry) + b"\n")

    def entries(self):
        """All that any process has written so far."""
        with open(self.path, "rb") as file:
            file.seek(self._offset)
            whole, newline, _ = file.read().rpartition(b"\n")
        self._offset += len(whole + newline)
        self._entries += _decoder.decode_lines(whole)
        return self._entries

    def of(self, kind):
        return [entry for entry in self.entries() if isinstance(entry, kind)]

    def close(self):
        os.close(self._file)


def outcome_in(state, text):
    """The same for every form of an outcome: its state and the run that gave it."""
    if run := re.search(r"\brun-[0-9a-f-]+", text):
        return f"{state} {run.group()}"
    return UNKNOWN if state == "failed" and "outcome is unknown" in text else f"{state} {text!r}"


_decoder = msgspec.json.Decoder(
    Submitted
    | Began
    | AskedForRetry
    | Raised
    | WorkflowRan
    | Read
    | Promised
    | Arrived
    | DeadLettered
    | Disabled
)
