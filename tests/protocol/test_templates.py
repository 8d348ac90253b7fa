import pytest
from nexusrpc import HandlerError
from pydantic import TypeAdapter, ValidationError

from nexusgw.protocol.content import BYTES, json_payload, make_payload
from nexusgw.protocol.templates import FieldPath, Template, fill_in, paths_in, text_at, value_at

ORDER = {"order": {"id": 7, "shop": "é/{x}", "paid": True, "note": "a\nb", "tags": []}}


def test_a_template_takes_text_and_integers_from_the_input():
    assert paths_in("{order.shop}-{order.id}") == ["order.shop", "order.id"]
    assert fill_in("{order.shop}-{order.id}", json_payload(ORDER), "the key") == "é/{x}-7"


def test_a_template_without_paths_needs_no_json():
    assert fill_in("fixed", make_payload(BYTES, b"\xff"), "the key") == "fixed"


@pytest.mark.parametrize("path", ["order.paid", "order.note", "order.tags", "order.id.x", "none"])
def test_anything_else_is_refused_by_its_path(path):
    assert text_at(ORDER, path) is None
    with pytest.raises(HandlerError, match=f"Invalid input: {path}: the key is made from"):
        fill_in(f"{{{path}}}", json_payload(ORDER), "the key")


def test_a_path_reads_any_value():
    assert value_at(ORDER, "order.paid") is True
    assert value_at([ORDER], "order") is None


def test_a_name_is_bounded():
    with pytest.raises(HandlerError, match="the key longer than 1000 bytes"):
        fill_in("{id}", json_payload({"id": "é" * 501}), "the key")


@pytest.mark.parametrize(
    ("kind", "text"),
    [(Template, "{"), (Template, "a-{}"), (Template, ""), (FieldPath, "{a}"), (FieldPath, "a..b")],
)
def test_a_malformed_declaration_is_refused(kind, text):
    with pytest.raises(ValidationError):
        TypeAdapter(kind).validate_python(text)
