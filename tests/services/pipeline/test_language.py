import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.pipelines import check, end, fork, step
from nexusgw.store.objects import object_key
from nexusgw_services.pipeline.language.evaluate import evaluate
from nexusgw_services.pipeline.language.filters import compile_filter
from nexusgw_services.pipeline.language.graph import InvalidPipeline, compile_graph
from nexusgw_services.pipeline.language.templates import render
from nexusgw_services.pipeline.names import Address, workflow_id

BIG = 2**70 + 1
CARD = r"\d{16}"


def run(nodes, data):
    return evaluate(compile_graph(next(iter(nodes)), nodes, {"t"}), data)


def through(function, parameters, data):
    return run({"a": step(function, "z", **parameters), "z": end("t")}, data)


@pytest.mark.parametrize(
    ("function", "parameters", "before", "after"),
    [
        ("Transformation.JSON.add_key", {"key": "$.a.b", "value": 1}, {"a": 5}, {"a": {"b": 1}}),
        ("JSON.add_key", {"key": "a.b", "value": "$.x"}, {"x": 1}, {"x": 1, "a.b": "$.x"}),
        ("remove_key", {"key": "$.a.b"}, {"a": {"b": 1, "c": BIG}}, {"a": {"c": BIG}}),
        ("remove_key", {"key": "$.a.b"}, {"a": [1]}, {"a": [1]}),
        ("rename", {"key": "a", "to": "$.a.b"}, {"a": None}, {"a": {"b": None}}),
        ("rename", {"key": "a", "to": "b"}, {"b": 1}, {"b": 1}),
        ("copy", {"key": "a", "to": "b"}, {"a": [BIG]}, {"a": [BIG], "b": [BIG]}),
        ("pick", {"keys": ["$.a.b", "x"]}, {"a": {"b": 1, "c": 2}, "d": 3}, {"a": {"b": 1}}),
        ("default", {"key": "a", "value": 1}, {"a": None}, {"a": 1}),
        ("default", {"key": "a", "value": 1}, {"a": 0}, {"a": 0}),
        ("cast", {"key": "a", "to": "integer"}, {"a": f" {BIG} "}, {"a": BIG}),
        ("cast", {"key": "a", "to": "number"}, {"a": f"{BIG}.0"}, {"a": BIG}),
        ("cast", {"key": "a", "to": "number"}, {"a": "1.5"}, {"a": 1.5}),
        ("cast", {"key": "a", "to": "boolean"}, {"a": "False"}, {"a": False}),
        ("cast", {"key": "a", "to": "string"}, {"a": True}, {"a": "true"}),
        ("cast", {"key": "a", "to": "string"}, {}, {}),
        ("parse_json", {"key": "a"}, {"a": f'{{"n": {BIG}}}'}, {"a": {"n": BIG}}),
        ("redact", {"key": "a"}, {"a": {"b": 1}}, {"a": "[REDACTED]"}),
        (
            "redact",
            {"key": "a", "pattern": CARD, "replacement": r"\1"},
            {"a": {"b": ["é 4111111111111111 y", 4111111111111111, 7]}},
            {"a": {"b": [r"é \1 y", r"\1", 7]}},
        ),
        ("hash", {"key": "a"}, {"a": "é"}, {"a": hashlib.sha256("é".encode()).hexdigest()}),
    ],
)
def test_each_function_changes_a_copy(function, parameters, before, after):
    untouched = json.dumps(before)

    [output] = through(function, parameters, before).outputs

    assert json.loads(output.json) == after
    assert json.dumps(before) == untouched


@pytest.mark.parametrize(
    ("function", "parameters", "value"),
    [
        *(("cast", {"to": "integer"}, v) for v in ("1.5", 1.5, "1,000", "1_0", True, "secret")),
        *(("cast", {"to": "number"}, v) for v in ("NaN", "1e99999999", [1])),
        ("cast", {"to": "boolean"}, "secret"),
        *(("parse_json", {}, v) for v in ("{secret", "NaN", "[" * 5000, 5)),
        ("split", {}, "secret"),
    ],
)
def test_a_value_that_does_not_fit_fails_the_node_and_is_not_quoted(function, parameters, value):
    result = through(function, {"key": "a"} | parameters, {"a": value})

    [fault] = result.faults
    assert (fault.node, result.outputs) == ("a", [])
    assert "$.a" in str(fault.error)
    assert "secret" not in str(fault.error)


def test_split_makes_an_event_of_each_item():
    outputs = through("split", {"key": "a"}, {"a": [1, 2], "b": 0}).outputs

    assert [json.loads(o.json) for o in outputs] == [{"a": 1, "b": 0}, {"a": 2, "b": 0}]


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (check("n", "et", BIG), True),
        (check("n", "et", BIG - 1), False),
        (check("yes", "et", 1), True),
        (check("n", "ne", "$.n"), False),
        (check("n", "gt", "$.yes"), True),
        (check("n", "gte", BIG), True),
        (check("n", "lt", BIG), False),
        (check("n", "lte", BIG), True),
        (check("null", "lt", 1), False),
        (check("null", "exists"), False),
        (check("$.text.x", "not_exists"), True),
        (check("text", "in", ["a", "disk full"]), True),
        (check("text", "in", "$.tags"), False),
        (check("text", "contains", "sk f"), True),
        (check("tags", "contains", "a"), True),
        (check("n", "contains", "1"), False),
        (check("text", "matches", "(?i)FULL$"), True),
        (check("long", "matches", "(a+)+$"), False),
        (check("n", "matches", "."), False),
        ({"not": check("n", "exists")}, False),
        ({"and": [check("n", "exists"), check("x", "exists")]}, False),
        ({"or": [check("n", "exists"), check("x", "exists")]}, True),
        ({"and": []}, True),
        ({"or": []}, True),
        ({}, False),
        (None, False),
    ],
)
def test_filters(tree, expected):
    data = {"n": BIG, "yes": True, "null": None, "text": "disk full", "tags": ["a"]}

    assert compile_filter(tree)(data | {"long": "a" * 5000 + "!"}) is expected


def test_every_matching_branch_fires_but_only_the_first_route():
    ends = {name: end("t") for name in "xyz"}
    ways = [{"filter": check("n", "gt", n), "next": [to]} for n, to in ((1, "x"), (0, "y"))]
    filters = {"p": ways[0], "q": ways[1], "always": {"next": ["z"]}}
    condition = {"a": {"type": "condition-branching", "filters": filters}, **ends}
    route = {"a": {"type": "route", "routes": ways, "default": ["z"]}, **ends}

    def reached(nodes, n):
        return "".join(output.node for output in run(nodes, {"n": n}).outputs)

    assert [reached(condition, n) for n in (2, 1, 0)] == ["xyz", "yz", "z"]
    assert [reached(route, n) for n in (2, 1, 0)] == ["x", "y", "z"]


def test_a_failed_node_ends_only_its_branch_and_a_diamond_delivers_twice():
    compare = {"type": "route", "routes": [{"filter": check("n", "gt", 1), "next": ["z"]}]}
    nodes = {"a": fork("b", "c", "z"), "b": compare, "c": fork("z"), "z": end("t")}

    result = run(nodes, {"n": "1"})

    assert [output.node for output in result.outputs] == ["z", "z"]
    assert [str(fault.error) for fault in result.faults] == [
        "$.n is a string, which gt cannot compare with a number."
    ]


@pytest.mark.parametrize(
    "node", [lambda n, to: fork(to, to), lambda n, to: step("copy", to, key="a", to=f"$.a.{n}")]
)
def test_an_event_that_doubles_at_each_node_is_stopped(node):
    nodes = {str(n): node(n, str(n + 1)) for n in range(60)} | {"60": end("t")}

    result = run(nodes, {"a": {"text": "x" * 1000}})

    assert (result.outputs, len(result.faults)) == ([], 1)


@pytest.mark.parametrize(
    ("node", "said"),
    [
        (fork("nowhere"), "'nowhere', does not exist"),
        (fork("bad"), "cycle"),
        (step("remove_kye", key="a"), "unknown function 'remove_kye'"),
        (step("remove_key", kye="a"), "kye: unknown name"),
        (step("redact", key="a", pattern="(a)\\1"), "not an RE2 pattern"),
        ({"type": "route", "routes": [{"filter": check("a", "eq", 1)}]}, "unknown operator 'eq'"),
        ({"type": "route", "routes": [{"filter": check("a", "gt")}]}, "needs a value"),
        ({"type": "route", "routes": [{"filter": {"xor": []}}]}, "a filter is one of"),
        (end("elsewhere"), "unknown target 'elsewhere'"),
        ({"type": "end"}, "target_id"),
        ({"type": "join"}, "unknown type 'join'"),
        (fork() | {"nxet": []}, "nxet: unknown name"),
    ],
)
def test_a_refusal_names_the_node(node, said):
    with pytest.raises(InvalidPipeline, match=r"^Node 'bad': ") as refusal:
        run({"a": fork("bad"), "bad": node}, {})

    assert said in str(refusal.value)


def test_a_template_escapes_values_and_leaves_the_rest():
    data = {"a": {"b": "{{ $.n }}"}, "n": [BIG], "null": None}

    text = render(r"{{$.a.b}} {{ $.n }} {{ $.null }} {{ \$.n }} x", data, str.upper, 1000)

    assert text == f"{{{{ $.N }}}} [{BIG}] {{{{ $.null }}}} {{{{ $.n }}}} x"


_PIECES = ["-", "a", "/", "\0", "%2D", "^2F", "transform", ".", "é" * 60]
_IDS = st.tuples(*[st.lists(st.sampled_from(_PIECES), max_size=2).map("".join)] * 4)


@given(st.sets(_IDS, min_size=2, max_size=30))
def test_no_two_events_share_a_workflow_id_or_a_folder(events):
    events |= {("a-a", "a", "a", "a"), ("a", "a-a", "a", "a"), ("a", "a", "a", "a-a")}
    events |= {("a", "a", "a", "a"), ("a", "a", "a", "a-transform")}
    parents = {workflow_id(Address(*ids[:3]), ids[3]) for ids in events}
    names = parents | {f"{parent}-transform" for parent in parents}
    folders = {object_key(*ids) for ids in events}

    assert (len(names), len(folders)) == (2 * len(events), len(events))
    assert max(map(len, names)) <= 255
    assert all(folder.count("/") == 3 and len(folder) < 700 for folder in folders)
