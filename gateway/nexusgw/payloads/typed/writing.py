"""Writing a value as JSON."""

import dataclasses
import json
import math
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from enum import Enum
from functools import lru_cache
from typing import Any

import msgspec
from pydantic import BaseModel, RootModel, Secret, SecretBytes, SecretStr
from pydantic.fields import FieldInfo

from nexusgw.payloads.typed.digits import write_with_digits
from nexusgw.payloads.typed.leaves import BASES, adapter_of

_SECRETS = (Secret, SecretStr, SecretBytes)
_NATIVE = (str, int, float, type(None))


class Writer:
    """Raises `TypeError`, `ValueError` or `RecursionError` for a value with no form in JSON."""

    def __init__(self, *, as_sdk: bool = False, typed: bool = False, masked: bool = False) -> None:
        """`as_sdk` spells things as the SDK's converter does: sorted keys, bytes as arrays.

        `typed` is for what the gateway will itself read back into the same type.
        `masked` is for what is only shown, and hides pydantic's secrets.
        """
        self._as_sdk, self._typed, self._masked = as_sdk, typed, masked
        self._encode = json.JSONEncoder(
            check_circular=False,  # A cycle is a RecursionError.
            separators=(",", ":"),
            sort_keys=as_sdk,
            ensure_ascii=as_sdk,
            default=self._simpler,
        ).encode

    def write(self, value: Any) -> bytes:
        try:
            text = self._encode(value)
        except TypeError:  # `json` offers no hook for keys, and cannot sort keys of two types.
            text = self._encode(self.plain(value))
        return _utf8(text)

    def write_as_read(self, value: Any) -> bytes:
        """JSON that a model which `KeepsDigits` has carried."""
        return _utf8(write_with_digits(value, self._encode))

    def plain(self, value: Any) -> Any:
        """The value in JSON's own types."""
        if isinstance(value, _NATIVE):
            return value
        if isinstance(value, dict):
            plain = {self._key(key): self.plain(item) for key, item in value.items()}
            if len(plain) < len(value):
                raise ValueError("two keys of a dictionary are the same in JSON")
            return plain
        if isinstance(value, list | tuple | Iterator):
            return [self.plain(item) for item in value]
        return self.plain(self._simpler(value))

    def _key(self, key: Any) -> str:
        plain = self.plain(key)
        return plain if isinstance(plain, str) else self._encode(plain)

    def _simpler(self, value: Any) -> Any:
        """One step from a value that `json` does not know towards one that it does."""
        if (names := _field_names(value.__class__)) is not None:
            fields = {}
            for name in names:  # A comprehension would cost one more call for each record.
                fields[name] = getattr(value, name)
            return fields
        if self._as_sdk and _has_own_dict(value):
            return value.dict()
        match value:
            case BaseModel():
                return self._model(value)
            case Enum():
                return value.value
            case datetime():
                text = value.isoformat()
                return text if self._as_sdk or value.utcoffset() else text.replace("+00:00", "Z")
            case bytes() | bytearray() | memoryview() if self._as_sdk:
                return list(value)
            case Secret() | SecretStr() | SecretBytes():
                return str(value) if self._masked else value.get_secret_value()
            case set() | frozenset() | deque():
                return list(value)
            case Iterator():
                raise TypeError("it can be read only once, so that is left to `plain`")
        with suppress(TypeError):  # Dates, decimals, and the classes of msgspec and attrs.
            return msgspec.to_builtins(value, enc_hook=self._other)
        return self._other(value)

    def _other(self, value: Any) -> Any:
        kind: Any = type(value)
        if base := next((base for base in BASES if isinstance(value, base)), None):
            return self.plain(BASES[base](value))
        if isinstance(value, (BaseModel, *_SECRETS)):
            return self.plain(value)
        if _has_own_dict(value):
            return self.plain(value.dict())
        if isinstance(value, Mapping):
            return self.plain(dict(value))
        adapter = adapter_of(kind)
        if adapter is not None and kind is not object and not isinstance(value, Collection):
            return adapter.dump_python(value, mode="json")
        if isinstance(value, Iterable):
            return self.plain(list(value))
        raise TypeError(f"it holds a {kind.__name__}")

    def _model(self, model: BaseModel) -> Any:
        # The SDK leaves it to the model whether its aliases are written.
        options: dict[str, Any] = {} if self._as_sdk else {"by_alias": True}
        try:
            dumped = model.model_dump(mode="json", round_trip=self._typed, **options)
        except (TypeError, ValueError):  # Bytes that are not UTF-8, or a type of the app's own.
            dumped = model.model_dump(round_trip=self._typed, **options)
        return self._mended(dumped, model)

    def _mended(self, dumped: Any, value: Any) -> Any:
        """Put back what pydantic masks, drops or renames when it dumps a model."""
        if isinstance(value, _SECRETS):
            return value if dumped == str(value) else dumped
        if isinstance(value, RootModel):
            return self._mended(dumped, value.root)
        if dumped is None and isinstance(value, float):
            return dumped if math.isfinite(value) else value
        if isinstance(dumped, bytes):
            return list(dumped)  # A model would take base64 for the bytes themselves.
        if isinstance(dumped, dict):
            return self._mended_object(dumped, value)
        if isinstance(dumped, list) and isinstance(value, Collection) and len(value) == len(dumped):
            return list(map(self._mended, dumped, value))
        return dumped

    def _mended_object(self, dumped: dict[Any, Any], value: Any) -> dict[Any, Any]:
        if isinstance(value, Mapping) and len(value) == len(dumped):
            return dict(self._mended_items(dumped, value))
        for name in _field_names(value.__class__) or ():
            if name in dumped:
                dumped[name] = self._mended(dumped[name], getattr(value, name))
        if not isinstance(value, BaseModel):
            return dumped
        fields, renamed = type(value).model_fields, {}
        for name, item in (vars(value) | (value.model_extra or {})).items():
            field = fields.get(name) or FieldInfo()
            key = field.serialization_alias if field.serialization_alias in dumped else name
            if key in dumped:
                dumped[key] = self._mended(dumped[key], item)
            if self._typed and (key in dumped or field.exclude):
                renamed[name_read(type(value), name, field)] = dumped.pop(key, item)
        return dumped | renamed

    def _mended_items(self, dumped: dict[Any, Any], value: Mapping[Any, Any]) -> Iterator[Any]:
        for (key, item), own in zip(dumped.items(), value, strict=True):
            if key in value:
                own = key  # A serializer may have put them in another order.
            elif isinstance(own, str) and "\ufffd" in key:
                key = own  # It held half an emoji.
            yield key, self._mended(item, value[own])


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # Half an emoji, as JSON escapes it.


def _has_own_dict(value: Any) -> bool:
    """As a model of pydantic 1 has, or one that overrides the method to hide a field."""
    method = getattr(type(value), "dict", None)
    return callable(method) and method is not BaseModel.dict


def name_read(model: type[BaseModel], name: str, field: FieldInfo) -> str:
    """A key under which the model reads this field."""
    alias = field.validation_alias if model.model_config.get("validate_by_alias", True) else None
    choices = getattr(alias, "choices", [alias])
    return next((choice for choice in choices if isinstance(choice, str)), name)


@lru_cache(maxsize=1024)
def _field_names(kind: type) -> list[str] | None:
    return [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else None


AS_SDK = Writer(as_sdk=True)
