"""What a `transformation` node can do. Each class is a function, and its fields the parameters."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal

from nexusrpc import HandlerError
from pydantic import BeforeValidator, Field

from nexusgw.extension import limits
from nexusgw.extension.protocol import check_value, quoted
from nexusgw.extension.settings import Section
from nexusgw_services.pipeline.language.paths import AnyPath, Path, SingularPath
from nexusgw_services.pipeline.language.values import (
    MISSING,
    Data,
    Location,
    NodeError,
    NoObject,
    as_string,
    compile_pattern,
    edited,
    kind_of,
    picked,
    read,
    to_bytes,
    to_json,
)

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


class Function(Section):
    def apply(self, data: Data) -> Iterable[Data]:
        raise NotImplementedError

    def paths(self) -> Iterator[Path]:
        for _, value in self:
            yield from (
                v for v in (value if isinstance(value, list) else [value]) if isinstance(v, Path)
            )


class AddKey(Function):
    key: AnyPath
    value: Any

    def apply(self, data: Data) -> Iterable[Data]:
        places = self.places(data)
        if len(places) > 1 and len(places) * len(to_json(self.value)) > limits.BODY_BYTES:
            raise NodeError(f"The values would make the event over {limits.BODY_BYTES} bytes.")
        yield _put(data, self.key, places, self.value)

    def places(self, data: Data) -> list[Location]:
        return _destinations(data, self.key)


class DataNadhiAddKey(AddKey):
    """Data Nadhi defines its `JSON.add_key` to replace a parent that is no object."""

    def apply(self, data: Data) -> Iterable[Data]:
        keys = self.key.keys if self.key.query is None else ()
        for parent in (keys[:end] for end in range(1, len(keys))):
            if not isinstance(read(data, parent), dict):
                data = edited(data, [parent], lambda _: {})
        return super().apply(data)


class Default(AddKey):
    def places(self, data: Data) -> list[Location]:
        return [place for place in super().places(data) if read(data, place) is None]


class RemoveKey(Function):
    key: AnyPath

    def apply(self, data: Data) -> Iterable[Data]:
        yield edited(data, self.key.find(data), _removed)


class Rename(Function):
    key: SingularPath
    to: SingularPath

    def apply(self, data: Data) -> Iterable[Data]:
        for source in self.key.find(data)[:1]:
            value, [to] = read(data, source), _destinations(data, self.to)
            if to[: len(source)] == source:
                data = _put(edited(data, [source], lambda _: None), self.to, [to], value)
            else:
                # Removed last, since that moves the later items of an array.
                data = _put(data, self.to, [to], value)
                data = data if source[: len(to)] == to else edited(data, [source], _removed)
        yield data


class Copy(Function):
    key: SingularPath
    to: SingularPath

    def apply(self, data: Data) -> Iterable[Data]:
        if (value := self.key.read(data, MISSING)) is not MISSING:
            data = _put(data, self.to, _destinations(data, self.to), value)
            # Each of a chain of copies can double an event.
            if len(to_json(data)) > limits.BODY_BYTES:
                raise NodeError(f"The copy would make the event over {limits.BODY_BYTES} bytes.")
        yield data


class Pick(Function):
    keys: list[AnyPath] = Field(min_length=1)

    def apply(self, data: Data) -> Iterable[Data]:
        yield picked(data, [place for key in self.keys for place in key.find(data)])


class Split(Function):
    key: SingularPath

    def apply(self, data: Data) -> Iterable[Data]:
        places = self.key.find(data)[:1]
        if not isinstance(items := read(data, places[0]) if places else None, list):
            raise NodeError(f"{self.key} is {kind_of(items)}, and split needs an array.")
        return (_put(data, self.key, places, item) for item in items)


class _Rewrite(Function):
    """Replaces each value that the key selects, unless that is null."""

    key: AnyPath

    def apply(self, data: Data) -> Iterable[Data]:
        yield edited(data, self.key.find(data), lambda v: None if v is None else self.rewrite(v))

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
            if self.to == "number" and Decimal(repr(float(number))) == number:
                return float(number)
        raise NodeError(f"{self.key} is {kind_of(value)} that is no exact {self.to}.")


class ParseJson(_Rewrite):
    def rewrite(self, value: Any) -> Any:
        if not isinstance(value, str):
            raise NodeError(f"{self.key} is {kind_of(value)}, not JSON text.")
        try:
            check_value(parsed := json.loads(value.removeprefix("\ufeff")))
        except (HandlerError, ValueError, RecursionError):
            raise NodeError(f"{self.key} does not hold valid JSON.") from None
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
        if value is None or isinstance(value, bool):
            return value
        text, kept, end = to_bytes(as_string(value)), [], 0
        for match in self.pattern.finditer(text):
            if match.end() > match.start():  # A pattern such as `\d*` also matches nothing.
                kept.append(text[end : match.start()])
                end = match.end()
        if not kept:
            return value
        hidden = to_bytes(self.replacement).join([*kept, text[end:]])
        if len(hidden) > limits.BODY_BYTES:
            raise NodeError(f"Redacting would make the event over {limits.BODY_BYTES} bytes.")
        return hidden.decode(errors="surrogatepass")


class Hash(_Rewrite):
    def rewrite(self, value: Any) -> Any:
        if not isinstance(value, str):
            value = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return hashlib.sha256(to_bytes(value)).hexdigest()


def _destinations(data: Data, path: Path) -> list[Location]:
    places = path.places(data)
    if path.query is None or not path.query.is_singular:
        return places
    if not places:
        raise NodeError(f"{path} cannot be set, since the event has no such item of an array.")
    return places[:1]


def _put(data: Data, path: Path, places: list[Location], value: Any) -> Data:
    try:
        changed: Data = edited(data, places, lambda _: value)
    except NoObject as error:
        raise NodeError(f"Setting {path} would replace {error} with an object.") from None
    return changed


def _removed(_: Any) -> Any:
    return MISSING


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
    if function is AddKey and "JSON." in name:
        function = DataNadhiAddKey
    return function.model_validate(parameters)
