"""What settings and declarations are made of."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def _header_name(name: str) -> str:
    if not _HEADER_NAME.fullmatch(name.strip()):
        raise ValueError("not a header name")
    return name.strip().lower()


def _operation_name(name: str) -> str:
    if not all(name.partition("/")):
        raise ValueError("expected SERVICE/OPERATION")
    return name


HeaderName = Annotated[str, AfterValidator(_header_name)]
OperationName = Annotated[str, AfterValidator(_operation_name)]
File = Annotated[Path, AfterValidator(Path.expanduser)]


class SetupError(Exception):
    """The gateway cannot start as asked. The message is one line that says what to change."""


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Secret(Section):
    """Where a secret is kept. It is read at each use, so a file can be replaced in place."""

    env: str | None = None
    file: File | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_reference(cls, value: Any) -> Any:
        if not isinstance(value, dict) or sum(v is not None for v in value.values()) != 1:
            raise ValueError('a secret is a reference: { env = "NAME" } or { file = "PATH" }')
        return value

    def read(self) -> str:
        try:
            value = self.file.read_text("utf-8-sig") if self.file else os.getenv(self.env or "", "")
        except (OSError, UnicodeError):
            raise SetupError(f"Cannot read the secret in {self.file}.") from None
        if not value.strip():
            raise SetupError(f"The secret in {self.file or '$' + str(self.env)} is not set.")
        return value.strip()
