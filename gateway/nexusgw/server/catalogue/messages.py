"""The JSON Schema of a protobuf message, as protobuf's own JSON mapping writes it."""

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from nexusgw.payloads.protobuf import has_own_json, is_repeated
from nexusgw.server.catalogue.documents import DEFS, MESSAGE, ONEOF, Schema

_SCALARS: dict[int, Schema] = {
    FieldDescriptor.CPPTYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.CPPTYPE_STRING: {"type": "string"},
    FieldDescriptor.CPPTYPE_FLOAT: {"type": "number"},
    FieldDescriptor.CPPTYPE_DOUBLE: {"type": "number"},
    FieldDescriptor.CPPTYPE_INT32: {"type": "integer", "minimum": -(2**31), "maximum": 2**31 - 1},
    FieldDescriptor.CPPTYPE_UINT32: {"type": "integer", "minimum": 0, "maximum": 2**32 - 1},
    FieldDescriptor.CPPTYPE_INT64: {"type": "string", "pattern": "^-?[0-9]+$", "examples": ["1"]},
    FieldDescriptor.CPPTYPE_UINT64: {"type": "string", "pattern": "^[0-9]+$", "examples": ["1"]},
}
_WELL_KNOWN: dict[str, Schema] = {
    "Any": {"type": "object", "properties": {"@type": {"type": "string"}}, "examples": [{}]},
    "Duration": {"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?s$", "examples": ["1s"]},
    "FieldMask": {"type": "string"},
    "ListValue": {"type": "array"},
    "Struct": {"type": "object"},
    "Timestamp": {"type": "string", "format": "date-time"},
    "Value": {},
}


def message_schema(descriptor: Descriptor) -> Schema:
    definitions: dict[str, Schema] = {}
    root = {**_message(descriptor, definitions), MESSAGE: descriptor.full_name}
    return {**root, "$defs": definitions} if definitions else root


def _message(descriptor: Descriptor, definitions: dict[str, Schema]) -> Schema:
    if descriptor.GetOptions().map_entry:
        values = _element(descriptor.fields_by_name["value"], definitions)
        return {"type": "object", "additionalProperties": values}
    if has_own_json(descriptor):
        if descriptor.name in _WELL_KNOWN:
            return _WELL_KNOWN[descriptor.name]
        return _element(descriptor.fields_by_name["value"], definitions)  # A wrapper.
    if descriptor.full_name not in definitions:
        # Entered before its fields are, since one of them may lead back here.
        schema = definitions[descriptor.full_name] = {"type": "object"}
        schema["properties"] = {f.json_name: _field(f, definitions) for f in descriptor.fields}
    return {"$ref": DEFS + descriptor.full_name}


def _field(field: FieldDescriptor, definitions: dict[str, Schema]) -> Schema:
    schema = _element(field, definitions)
    if is_repeated(field) and not (
        field.message_type and field.message_type.GetOptions().map_entry
    ):
        return {"type": "array", "items": schema}
    oneof = field.containing_oneof
    return {**schema, ONEOF: oneof.name} if oneof and len(oneof.fields) > 1 else schema


def _element(field: FieldDescriptor, definitions: dict[str, Schema]) -> Schema:
    if field.message_type:
        return _message(field.message_type, definitions)
    if field.enum_type:
        if field.enum_type.full_name == "google.protobuf.NullValue":
            return {"type": "null"}
        return {"type": "string", "enum": [value.name for value in field.enum_type.values]}
    if field.type == FieldDescriptor.TYPE_BYTES:
        return {"type": "string", "contentEncoding": "base64"}
    return _SCALARS[field.cpp_type]
