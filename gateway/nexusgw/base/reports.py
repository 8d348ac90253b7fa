"""What a check tells the doctor."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["ok", "warning", "blocker"]


@dataclass(frozen=True, slots=True)
class Code:
    """Its name is fixed, so that scripts can match on it."""

    name: str
    severity: Severity
    remedy: str = ""


@dataclass(frozen=True, slots=True)
class Report:
    code: Code
    message: str
    """Only the gateway's own words, names and counts: never a secret or an exception's text."""


def ok(message: str) -> Report:
    return Report(Code("OK", "ok"), message)
