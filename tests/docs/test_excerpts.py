"""Guides quote programs that are run: those of `make interop`, and the example project."""

import re
from textwrap import indent

import pytest

from harness.gateways import ROOT


def blocks(guide):
    text = (ROOT / "docs/guides" / guide).read_text()
    return re.findall(r"^(?:<!-- (\S+) -->\n)?```(\w+)[^\n]*\n(.*?)^```$", text, re.M | re.S)


BLOCKS = blocks("call-from-any-language.md")
EXCERPTS = [
    pytest.param(path, code, id=path)
    for path, _, code in BLOCKS + blocks("build-and-test.md")
    if path
]


@pytest.mark.parametrize(("path", "code"), EXCERPTS)
def test_an_excerpt_is_verbatim_but_for_its_indentation(path, code):
    source = "\n" + (ROOT / path).read_text()
    margins = set(re.findall(r"^[ \t]*", source, re.MULTILINE))
    assert any("\n" + indent(code, margin) in source for margin in margins)


def test_only_commands_and_the_dotnet_caller_are_not_excerpts():
    assert {language for path, language, _ in BLOCKS if not path} == {"console", "sh", "csharp"}
