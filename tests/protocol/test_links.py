from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nexusrpc import HandlerError, Link

from nexusgw.protocol import limits
from nexusgw.protocol.links import format_links, parse_links, workflow_link


@given(st.lists(st.text(min_size=1), min_size=1, max_size=3))
def test_any_workflow_id_survives_the_header(ids):
    header = format_links(workflow_link("ns", workflow_id, "run") for workflow_id in ids)
    paths = [urlsplit(link.url).path.split("/") for link in parse_links(header)]
    assert [unquote(path[4]) for path in paths] == ids


@given(st.text(min_size=1), st.text(min_size=1) | st.just("a.b"))
def test_a_handlers_link_cannot_break_the_header(url, kind):
    header = format_links([Link(url=url, type=kind)]) or format_links([Link("a://b", "t")])
    assert header.isascii()
    assert header.isprintable()
    assert [header.count(mark) for mark in ',;<>"'] == [0, 1, 1, 1, 2]


@pytest.mark.parametrize(
    "header",
    [
        '<a://b>; type="t", <a://c,d>; type="t"',
        "<a://b>;type=t,<a://c,d>;type=t",
        ' <a://b> ; rel="x"; TYPE = "t" , <a://c,d>; type="t" ',
    ],
)
def test_links_are_read_however_they_are_spaced(header):
    assert parse_links(header) == (Link("a://b", "t"), Link("a://c,d", "t"))


@pytest.mark.parametrize("header", ["a://b", "<a://b>", '<>; type="t"', '<a>; type="t", <b'])
def test_a_malformed_link_is_refused_with_the_right_shape(header):
    with pytest.raises(HandlerError, match="must look like <url>"):
        parse_links(header)


def test_there_is_a_limit_on_links():
    link = '<a://b>; type="t"'
    assert len(parse_links(", ".join([link] * limits.LINKS))) == 10
    with pytest.raises(HandlerError, match="at most 10 links"):
        parse_links(", ".join([link] * (limits.LINKS + 1)))
