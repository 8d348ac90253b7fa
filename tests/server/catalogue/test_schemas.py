import json
from dataclasses import make_dataclass
from typing import Annotated, Any, TypedDict

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct, Value
from google.protobuf.wrappers_pb2 import BytesValue, UInt64Value
from google.rpc.status_pb2 import Status
from jsonschema import Draft202012Validator, validate
from pydantic import Field, create_model
from temporalio.api.failure.v1 import Failure
from temporalio.api.workflowservice.v1 import StartWorkflowExecutionRequest

from nexusgw.payloads.typed.reading import reader_of
from nexusgw.payloads.typed.writing import AS_SDK
from nexusgw.server.catalogue.documents import Definitions
from nexusgw.server.catalogue.examples import accepted_example, example_of
from nexusgw.server.catalogue.schemas import schema_of
from tests.payloads.kinds import LEAVES
from tests.server.catalogue import kinds

HINTS = [kinds.Everything, kinds.Bounded, kinds.Tree, kinds.Point, kinds.Pair, kinds.Either]
MESSAGES = [StartWorkflowExecutionRequest, Failure, FileDescriptorProto, Status]


def example_for(kind):
    schema = schema_of(kind, "validation")
    Draft202012Validator.check_schema(schema)
    validate(example := example_of(schema), schema)
    return example


@pytest.mark.parametrize("hint", [*HINTS, list[kinds.Colour], int | None])
def test_an_example_is_accepted_and_what_comes_back_fits_the_output_schema(hint):
    example = example_for(hint)
    assert example
    result = AS_SDK.write(reader_of(hint).convert(example))
    validate(json.loads(result), schema_of(hint, "serialization"))


@pytest.mark.parametrize("hint", [hint for hint, _ in LEAVES if hint is not Any], ids=str)
def test_every_type_that_crosses_has_an_example(hint):
    for holder in (make_dataclass("Holder", [("held", hint)]), TypedDict("Held", {"held": hint})):
        assert "held" in accepted_example(holder, schema_of(holder, "validation"))


def test_an_example_that_its_type_would_refuse_is_cut_down_or_left_out():
    coded = Annotated[str, Field(pattern="^[A-Z]{3}$")]
    for default, example in [(None, {"cents": 1}), (..., None)]:
        model = create_model("Price", cents=(int, ...), currency=(coded, default))
        assert accepted_example(model, schema_of(model, "validation")) == example


@pytest.mark.parametrize("message", [*MESSAGES, Struct, Value, BytesValue, UInt64Value])
def test_protobuf_reads_an_example_and_writes_what_the_schema_says(message):
    parsed = ParseDict(example_for(message.DESCRIPTOR), message())
    assert parsed.ListFields() or message is Struct
    validate(MessageToDict(parsed), schema_of(message, "serialization"))


def test_a_type_without_a_schema_allows_anything():
    assert schema_of(Definitions, "validation") == {}


def test_two_types_of_one_name_stay_apart():
    definitions = Definitions()
    hints = (kinds.Tree, kinds.OtherTree, kinds.Tree)
    roots = [definitions.add(schema_of(hint, "validation"))["$ref"] for hint in hints]
    assert roots == ["#/$defs/Tree", "#/$defs/Tree2", "#/$defs/Tree"]
    assert definitions.by_name["Tree2"]["required"] == ["height"]
