"""A class's name has one meaning in the whole source."""

import ast
from collections import Counter

from harness.gateways import ROOT


def test_no_two_classes_share_a_name():
    files = [*ROOT.glob("gateway/**/*.py"), *ROOT.glob("services/**/*.py")]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text())))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
