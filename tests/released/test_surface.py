"""What has been released keeps working, and nothing becomes public by accident."""

import re

import pytest

from harness.gateways import ROOT
from tests.released.surface import RECORD, surface

RECORDED = set(RECORD.read_text().splitlines())


@pytest.fixture(scope="module")
async def present(tmp_path_factory):
    return await surface(tmp_path_factory.mktemp("surface"))


def test_nothing_that_was_released_is_gone(present):
    assert not RECORDED - present, "Programs rely on these. Put them back."


def test_all_that_is_public_is_recorded(present):
    assert not present - RECORDED, "If these are meant, run: python -m tests.released.surface"


def test_the_manual_names_all_that_is_public(present):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/**/*.md"))
    words = set(re.findall(r"(?:--?)?\w[\w-]*", manual))
    words |= {word.removesuffix("_total") for word in words}
    in_the_proto = ("input dlq/", "output dlq/")
    skipped = ("route ", "workflow ", "activity ", "migration ", *in_the_proto)
    lines = [line.split(")")[0] for line in present if not line.startswith(skipped)]
    unnamed = {
        line for line in lines if "<" not in line and re.split("[ ./(]", line)[-1] not in words
    }
    assert lines
    assert not unnamed
