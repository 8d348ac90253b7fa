"""What is kept of an exception that ended an attempt, and who may read it."""

from typing import Self

from nexusrpc import OperationError
from temporalio.exceptions import ApplicationError

from nexusgw import FinalError
from nexusgw.extension.service import log_fault
from nexusgw.extension.storage import Record
from nexusgw_services.runs import limits


class Error(Record, frozen=True):
    type: str
    message: str
    """For the caller."""
    final: bool = False
    step: str | None = None
    text: str | None = None
    """An unexpected exception's own words, which only an operator may read."""

    @classmethod
    def of(cls, error: BaseException, step: str | None = None) -> Self:
        name = type(error).__name__
        match error:
            case FinalError() | OperationError():
                return cls(name, _storable(str(error)), True, step)
            case ApplicationError():
                name = _storable(error.type or name)
                return cls(name, _storable(error.message), error.non_retryable, step)
        reference = log_fault("A run raised an unexpected exception", error)
        return cls(
            name, f"The run raised {name} ({reference}).", False, step, _storable(str(error))
        )


def foremost(error: BaseException) -> BaseException:
    """The one that stands for a group: its first final error, or else its first."""
    while isinstance(error, BaseExceptionGroup):
        error = (error.subgroup(FinalError) or error).exceptions[0]
    return error


def _storable(text: str) -> str:
    return text[: limits.ERROR_CHARACTERS].encode(errors="backslashreplace").decode()
