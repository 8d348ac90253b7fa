from importlib.resources import files
from pathlib import Path

from grpc_tools import protoc

PROTO = Path(__file__).parents[3] / "proto"


def test_the_generated_code_is_what_the_contract_gives(tmp_path):
    contracts = [file.relative_to(PROTO) for file in PROTO.rglob("*.proto")]
    includes = [f"-I{PROTO}", f"-I{files('grpc_tools') / '_proto'}"]
    outputs = [f"--python_out={tmp_path}", f"--pyi_out={tmp_path}"]
    assert protoc.main(["protoc", *includes, *outputs, *map(str, contracts)]) == 0

    generated = [file.relative_to(tmp_path) for file in tmp_path.rglob("*_pb2.py*")]
    assert len(generated) == 2 * len(contracts) > 0
    for file in generated:
        assert (PROTO / file).read_text() == (tmp_path / file).read_text(), "Run `make proto`."
