import json

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct, Value
from google.protobuf.wrappers_pb2 import BytesValue, UInt64Value
from google.rpc.status_pb2 import Status
from jsonschema import Draft202012Validator, validate
from temporalio.api.failure.v1 import Failure
from temporalio.api.workflowservice.v1 import StartWorkflowExecutionRequest
from temporalio.converter import DataConverter

from nexusgw.payloads.json_types import convert
from nexusgw.server.catalogue.documents import Definitions
from nexusgw.server.catalogue.examples import example_of
from nexusgw.server.catalogue.schemas import schema_of
from tests.server.catalogue import kinds

HINTS = [kinds.Everything, kinds.Bounded, kinds.Tree, kinds.Point, kinds.Pair, kinds.Either]
MESSAGES = [StartWorkflowExecutionRequest, Failure, FileDescriptorProto, Status]


def example_for(kind):
    schema = schema_of(kind, "validation")
    Draft202012Validator.check_schema(schema)
    validate(example := example_of(schema), schema)
    return example


@pytest.mark.filterwarnings("ignore:.*[Pp]ydantic")
@pytest.mark.parametrize("hint", [*HINTS, list[kinds.Colour], int | None])
def test_an_example_is_accepted_and_what_comes_back_fits_the_output_schema(hint):
    example = example_for(hint)
    assert example
    result = DataConverter.default.payload_converter.to_payload(convert(hint, example))
    validate(json.loads(result.data), schema_of(hint, "serialization"))


@pytest.mark.parametrize("message", [*MESSAGES, Struct, Value, BytesValue, UInt64Value])
def test_protobuf_reads_an_example_and_writes_what_the_schema_says(message):
    parsed = ParseDict(example_for(message.DESCRIPTOR), message())
    assert parsed.ByteSize() or message is Struct
    validate(MessageToDict(parsed), schema_of(message, "serialization"))


def test_a_type_without_a_schema_allows_anything():
    assert schema_of(Definitions, "validation") == {}


def test_two_types_of_one_name_stay_apart():
    definitions = Definitions()
    hints = (kinds.Tree, kinds.OtherTree, kinds.Tree)
    roots = [definitions.add(schema_of(hint, "validation"))["$ref"] for hint in hints]
    assert roots == ["#/$defs/Tree", "#/$defs/Tree2", "#/$defs/Tree"]
    assert definitions.by_name["Tree2"]["required"] == ["height"]
