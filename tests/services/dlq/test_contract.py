from importlib.resources import files

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from grpc_tools import protoc

from harness.gateways import ROOT
from nexusgw_proto.dlq.v1 import dlq_pb2


def test_the_generated_code_is_what_the_contract_gives(tmp_path):
    """Descriptors are compared, because the code's text depends on the compiler's version."""
    includes = [f"-I{ROOT / 'proto'}", f"-I{files('grpc_tools') / '_proto'}"]
    output = tmp_path / "descriptors"
    assert protoc.main(["protoc", *includes, f"-o{output}", dlq_pb2.DESCRIPTOR.name]) == 0
    [compiled] = FileDescriptorSet.FromString(output.read_bytes()).file
    generated = FileDescriptorProto.FromString(dlq_pb2.DESCRIPTOR.serialized_pb)
    assert without_json_names(generated) == without_json_names(compiled), "Run `make proto`."


def without_json_names(file):
    """Generated code leaves out those that follow from the field's name."""
    return [line for line in str(file).splitlines() if "json_name:" not in line]
