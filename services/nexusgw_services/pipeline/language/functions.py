"""What a `transformation` node can do. Each class is a function, and its fields the parameters."""

import hashlib
import json
import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Any, Literal

from nexusrpc import HandlerError
from pydantic import BeforeValidator, Field

from nexusgw.extension import limits
from nexusgw.extension.protocol import check_value, parse_json, quoted
from nexusgw.extension.settings import Section
from nexusgw_services.pipeline.language.values import (
    MISSING,
    Data,
    NodeError,
    Path,
    as_string,
    compile_pattern,
    kind_of,
    read,
    shown,
    to_json,
    with_value,
    without,
)

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


class Function(Section):
    def apply(self, data: Data) -> Iterable[Data]:
        raise NotImplementedError


class AddKey(Function):
    key: Path
    value: Any

    def apply(self, data: Data) -> Iterable[Data]:
        yield with_value(data, self.key, self.value)


class Default(AddKey):
    def apply(self, data: Data) -> Iterable[Data]:
        return super().apply(data) if read(data, self.key) is None else [data]


class RemoveKey(Function):
    key: Path

    def apply(self, data: Data) -> Iterable[Data]:
        yield without(data, self.key)


class Rename(Function):
    key: Path
    to: Path

    def apply(self, data: Data) -> Iterable[Data]:
        value = read(data, self.key, MISSING)
        yield data if value is MISSING else with_value(without(data, self.key), self.to, value)


class Copy(Function):
    key: Path
    to: Path

    def apply(self, data: Data) -> Iterable[Data]:
        if (value := read(data, self.key, MISSING)) is not MISSING:
            data = with_value(data, self.to, value)
            # Each of a chain of copies can double an event.
            if len(to_json(data)) > limits.BODY_BYTES:
                raise NodeError(f"The copy would make the event over {limits.BODY_BYTES} bytes.")
        yield data


class Pick(Function):
    keys: list[Path] = Field(min_length=1)

    def apply(self, data: Data) -> Iterable[Data]:
        picked: Data = {}
        for key in self.keys:
            if (value := read(data, key, MISSING)) is not MISSING:
                picked = with_value(picked, key, value)
        yield picked


class Split(Function):
    key: Path

    def apply(self, data: Data) -> Iterable[Data]:
        if not isinstance(items := read(data, self.key), list):
            raise NodeError(f"{shown(self.key)} is {kind_of(items)}, and split needs an array.")
        return (with_value(data, self.key, item) for item in items)


class _Rewrite(Function):
    """Replaces one value, unless that is missing or null."""

    key: Path

    def apply(self, data: Data) -> Iterable[Data]:
        value = read(data, self.key)
        yield data if value is None else with_value(data, self.key, self.rewrite(value))

    def rewrite(self, value: Any) -> Any:
        raise NotImplementedError


class Cast(_Rewrite):
    to: Literal["string", "integer", "number", "boolean"]

    def rewrite(self, value: Any) -> Any:
        text = as_string(value)
        if self.to == "string":
            return text
        text = text.strip().lower()
        if self.to == "boolean" and text in _BOOLEANS:
            return _BOOLEANS[text]
        if self.to != "boolean" and len(text) <= 1000 and _NUMBER.fullmatch(text):
            number = Decimal(text)
            if number == int(number):
                return int(number)
            if self.to == "number" and math.isfinite(number):
                return float(number)
        raise NodeError(f"{shown(self.key)} is {kind_of(value)} that is no exact {self.to}.")


class ParseJson(_Rewrite):
    def rewrite(self, value: Any) -> Any:
        if not isinstance(value, str):
            raise NodeError(f"{shown(self.key)} is {kind_of(value)}, not JSON text.")
        try:
            check_value(parsed := parse_json(value.removeprefix("\ufeff").encode()))
        except HandlerError:
            raise NodeError(f"{shown(self.key)} does not hold valid JSON.") from None
        return parsed


class Redact(_Rewrite):
    pattern: Annotated[Any, BeforeValidator(compile_pattern)] = None
    replacement: str = Field("[REDACTED]", max_length=100)

    def rewrite(self, value: Any) -> Any:
        return self.replacement if self.pattern is None else self._within(value)

    def _within(self, value: Any) -> Any:
        """A card number is hidden wherever it stands, and also if it came as a number."""
        if isinstance(value, dict):
            return {key: self._within(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._within(item) for item in value]
        text, count = self.pattern.subn(lambda _: self.replacement, as_string(value))
        if count and len(text) > limits.BODY_BYTES:
            raise NodeError(f"Redacting would make the event over {limits.BODY_BYTES} bytes.")
        return text if count else value


class Hash(_Rewrite):
    def rewrite(self, value: Any) -> Any:
        if not isinstance(value, str):
            value = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return hashlib.sha256(value.encode(errors="surrogatepass")).hexdigest()


_FUNCTIONS: dict[str, type[Function]] = {
    "add_key": AddKey,
    "remove_key": RemoveKey,
    "rename": Rename,
    "copy": Copy,
    "pick": Pick,
    "default": Default,
    "cast": Cast,
    "parse_json": ParseJson,
    "redact": Redact,
    "hash": Hash,
    "split": Split,
}


def compile_function(name: str, parameters: Data) -> Function:
    function = _FUNCTIONS.get(name.removeprefix("Transformation.").removeprefix("JSON."))
    if function is None:
        raise ValueError(f"unknown function {quoted(name)}. Known: {', '.join(_FUNCTIONS)}")
    return function.model_validate(parameters)
