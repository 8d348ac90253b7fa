"""Definitions for `nexgen`. Those tests that run it need it on PATH: `cargo install nexgen`."""

import json
import shutil
import subprocess
from types import NoneType
from typing import Any

import pytest
from google.type.money_pb2 import Money

from nexusgw.server.catalogue.listing import list_services
from nexusgw.server.catalogue.nexgen import export
from nexusgw.targets.target import Signature
from tests.server.catalogue import kinds

INSIDE = [
    Signature("acme.v1.store", "put_all", "Put.\n\nAll.", kinds.Everything, kinds.Everything),
    Signature("acme.v1.store", "put-all", "", kinds.Bounded, kinds.Point),
    Signature("acme.v1.store", "import", "", kinds.Tree, kinds.OtherTree),
    Signature("tree", "2 é", "", NoneType, dict[str, int]),
]
LANGUAGES = {
    "go": [],
    "python": [],
    "typescript": [],
    "java": ["--package-name=com.example.out"],
    "dotnet": ["--namespace=Example"],
}


def test_operations_keep_their_names_on_the_wire():
    document, left_out = export(list_services(INSIDE))
    names = {
        (service["fqn"], operation["fqn"])
        for service in document["services"].values()
        for operation in service["operations"].values()
    }
    assert (names, left_out) == ({(s.service, s.operation) for s in INSIDE}, [])
    members = document["$defs"]["Everything"]["properties"]
    assert members["tree"] == {"oneOf": [{"$ref": "#/$defs/Tree"}, {"type": "null"}]}
    assert members["size"] == {"type": "string", "enum": ["s", "m"]}


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        (Any, "the input is of any type"),
        (str, "the input is not an object"),
        (bytes, "the input is not an object"),
        (Money, "the input is the protobuf message google.type.Money"),
        (kinds.Pair, "Pair.both is a tuple"),
        (kinds.Loose, "an item of Loose.values is of any type"),
    ],
)
def test_a_type_outside_the_subset_is_named_and_its_operation_left_out(kind, reason):
    document, left_out = export(list_services([Signature("s", "o", "", kind, kinds.Tree)]))
    assert left_out == [f"s/o: {reason}"]
    assert (document["services"], "$defs" in document) == ({}, False)


@pytest.mark.skipif(not shutil.which("nexgen"), reason="nexgen is not on PATH")
@pytest.mark.parametrize("language", LANGUAGES)
def test_nexgen_generates_code_from_all_that_is_exported(language, tmp_path):
    definition = tmp_path / "main.nexusrpc.json"
    definition.write_text(json.dumps(export(list_services(INSIDE))[0]))
    command = ["nexgen", language, definition, "--output", tmp_path / "out", *LANGUAGES[language]]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    code = "".join(file.read_text() for file in (tmp_path / "out").rglob("*.*") if file.is_file())
    assert '"put_all"' in code
