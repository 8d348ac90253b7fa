"""What a path selects, and that a function touches nothing else."""

import copy
import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.pipelines import check, end, hook, step
from nexusgw_services.pipeline.contract import Definition
from nexusgw_services.pipeline.language.evaluate import evaluate
from nexusgw_services.pipeline.language.filters import compile_filter
from nexusgw_services.pipeline.language.graph import compile_graph
from nexusgw_services.pipeline.language.templates import render
from nexusgw_services.pipeline.sources import OwnTables
from nexusgw_services.pipeline.versions import Version

CUT = "thanks \ud83d"
X = "[REDACTED]"
USERS = {"users": [{"email": "a@x", "age": 17}, {"age": 30}, {"email": "c@y", "age": 40}]}


def through(function, data, **parameters):
    nodes = {"a": step(function, "z", **parameters), "z": end("t")}
    return evaluate(compile_graph("a", nodes, {"t"}), data)


def after(function, data, **parameters):
    result = through(function, data, **parameters)
    assert result.faults == []
    [output] = result.outputs
    return json.loads(output.json)


@pytest.mark.parametrize(
    ("key", "emails"),
    [
        ("$.users[*].email", [X, None, X]),
        ("$.users.*.email", [X, None, X]),
        ("$..email", [X, None, X]),
        ("$['users'][0][\"email\"]", [X, None, "c@y"]),
        ("$.users[-1].email", ["a@x", None, X]),
        ("$.users[1:].email", ["a@x", None, X]),
        ("$.users[0,0,7].email", [X, None, "c@y"]),
        ("$.users[?@.age < 18].email", [X, None, "c@y"]),
        ("$.users[?search(@.email, 'y')].email", ["a@x", None, X]),
        ("$.users[?match(@.email, 'a|c@.')].email", ["a@x", None, X]),
        ("$.users[0].email[*]", ["a@x", None, "c@y"]),
        ("$.users[0].email[0]", ["a@x", None, "c@y"]),
    ],
)
def test_a_query_selects_what_the_rfc_says(key, emails):
    assert [user.get("email") for user in after("redact", USERS, key=key)["users"]] == emails


@pytest.mark.parametrize(
    ("key", "keys"),
    [
        ("$.attrs['user.email']", ["attrs", "user.email"]),
        ("$['a b']", ["a b"]),
        ("$.headers.user-agent", ["headers", "user-agent"]),
        ("$.@timestamp", ["@timestamp"]),
        ("$.years.2024", ["years", "2024"]),
        ("$.Amount (€)", ["Amount (€)"]),
        ("$.form.items[0]", ["form", "items[0]"]),
        ("$.form.user[email]", ["form", "user[email]"]),
        ("user.email", ["user.email"]),
        ("tags[]", ["tags[]"]),
        ("$ref", ["$ref"]),
        ("$", ["$"]),
    ],
)
def test_a_path_finds_a_key_of_any_characters(key, keys):
    def nested(value):
        for name in reversed(keys):
            value = {name: value, "other": 1}
        return value

    assert after("redact", nested("secret"), key=key) == nested(X)


def test_an_index_is_no_key_of_an_object():
    assert after("redact", {"a": {"0": 1}}, key="$.a[0]") == {"a": {"0": 1}}


def test_a_key_that_is_spelled_like_the_query_hides_nothing_from_it():
    data = {"a[*]": 1, "a": [2]}

    assert after("redact", data, key="$.a[*]") == {"a[*]": X, "a": [X]}


@pytest.mark.parametrize(
    ("function", "parameters", "before", "expected"),
    [
        ("remove_key", {"key": "$.a[0,2]"}, [1, 2, 3, 4], [2, 4]),
        ("pick", {"keys": ["$.a[*].x"]}, [{"x": 1, "y": 2}, {}, {"x": 3}], [{"x": 1}, {"x": 3}]),
        ("add_key", {"key": "$.a[*].x", "value": 1}, [{}, {"x": 2}], [{"x": 1}, {"x": 1}]),
        ("default", {"key": "$.a[*].x", "value": 1}, [{}, {"x": 2}], [{"x": 1}, {"x": 2}]),
        ("add_key", {"key": "$.a.x", "value": 1}, None, {"x": 1}),
        ("rename", {"key": "$.a[0]", "to": "$.a[1].x"}, [1, {}, {}], [{"x": 1}, {}]),
        ("rename", {"key": "$.a[0]", "to": "$.a[0].x"}, [1, 2], [{"x": 1}, 2]),
        ("rename", {"key": "a", "to": "a"}, 1, 1),
        ("copy", {"key": "$.a[0]", "to": "$.a[1]"}, [1, 2], [1, 1]),
        ("split", {"key": "$.a[1]"}, [1, [2]], [1, 2]),
        ("cast", {"key": "$.a[*]", "to": "integer"}, ["1", None], [1, None]),
        ("parse_json", {"key": "a"}, "[1e23]", [1e23]),
        ("parse_json", {"key": "a"}, f'"{CUT}"', CUT),
        ("redact", {"key": "a", "pattern": "[a-z]+"}, [None, True, "b"], [None, True, X]),
        ("redact", {"key": "a", "pattern": r"\d*"}, ["né 12", "né"], [f"né {X}", "né"]),
        ("redact", {"key": "a", "pattern": r"\d+"}, [CUT, f"{CUT}1"], [CUT, CUT + X]),
        ("redact", {"key": "a", "pattern": "s.*"}, CUT, f"thank{X}"),
    ],
)
def test_a_function_changes_only_what_it_is_asked_to(function, parameters, before, expected):
    assert after(function, {"a": before}, **parameters) == {"a": expected}


@pytest.mark.parametrize(
    ("function", "parameters", "said"),
    [
        ("add_key", {"key": "$.text.x", "value": 1}, "would replace a string with an object"),
        ("default", {"key": "$.list.x", "value": 1}, "would replace an array with an object"),
        ("copy", {"key": "list", "to": "$.text.x"}, "would replace a string"),
        ("rename", {"key": "text", "to": "$.list.x"}, "would replace an array"),
        ("rename", {"key": "text", "to": "$.list[5]"}, "no such item"),
        ("cast", {"key": "text", "to": "number"}, "no exact number"),
        ("redact", {"key": "$[?match(@, '(')]"}, "no RE2 pattern"),
        ("redact", {"key": "$.many[*][*]"}, "over 100000 values"),
    ],
)
def test_a_node_fails_where_it_would_lose_data(function, parameters, said):
    data = {"text": "12345678901234567.89", "list": [1], "many": [[0] * 400] * 400}

    [fault] = through(function, data, **parameters).faults

    assert said in str(fault.error)


def test_filters_and_templates_follow_queries():
    data = USERS | {"a.b": 17, "text": CUT}

    assert compile_filter(check("$.users[0].age", "et", "$['a.b']"))(data)
    assert compile_filter(check("$.users[?@.age > 35]", "exists"))(data)
    assert compile_filter(check("$.users[?@.age > 45]", "not_exists"))(data)
    assert compile_filter(check("text", "matches", "^thanks .$"))(data)
    assert render("{{ $.users[-1].email }} {{$['a.b']}}", data, str, 99) == "c@y 17"


_KEYS = st.sampled_from(["a", "b", "a.b", "0", "", "é", "*", "it's"])
_SCALARS = st.sampled_from([None, True, False, 0, 12, 2**70, 0.1, 1e23, "", "12", "x1", "[1]", CUT])
_VALUES = st.recursive(
    _SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3)
)
_EVENTS = st.dictionaries(_KEYS, _VALUES, min_size=1, max_size=4)
_SEEDED = settings(derandomize=True, max_examples=300, deadline=None)


def locations(value, at=()):
    steps = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for name in steps:
        yield (*at, name)
        yield from locations(value[name], (*at, name))


def written(location):
    return "$" + "".join(f"[{json.dumps(name)}]" for name in location)


def parent_of(data, location):
    for name in location[:-1]:
        data = data[name]
    return data


def same(one, other):
    """Unlike `==`, this tells `true` from 1."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


@_SEEDED
@given(_EVENTS, st.data())
def test_no_function_touches_a_value_outside_its_key(event, draw):
    at = draw.draw(st.sampled_from([*locations(event)]))
    untouched = copy.deepcopy(event)
    functions = [
        ("add_key", {"value": 5}),
        ("default", {"value": 5}),
        ("parse_json", {}),
        ("redact", {}),
        ("redact", {"pattern": r"\d*"}),
        ("hash", {}),
        ("split", {}),
        *(("cast", {"to": to}) for to in ("string", "integer", "number", "boolean")),
    ]

    for function, parameters in functions:
        result = through(function, event, key=written(at), **parameters)
        for output in (json.loads(output.json) for output in result.outputs):
            parent_of(output, at)[at[-1]] = parent_of(event, at)[at[-1]]
            assert same(output, event), function
        assert [json.loads(fault.json) for fault in result.faults] in ([], [event])
        assert not any(isinstance(fault.error, UnicodeError) for fault in result.faults)

    assert same(event, untouched)
    del parent_of(untouched, at)[at[-1]]
    assert same(after("remove_key", event, key=written(at)), untouched)


@_SEEDED
@given(_EVENTS, st.data())
def test_a_value_set_under_a_new_key_costs_the_event_nothing(event, draw):
    source, parent = (draw.draw(st.sampled_from([*locations(event)])) for _ in range(2))
    value, to = parent_of(event, source)[source[-1]], written((*parent, "new"))
    expected, old = copy.deepcopy(event), parent_of(event, parent)[parent[-1]]
    functions = {
        "copy": {"key": written(source), "to": to},
        "add_key": {"key": to, "value": value},
        "default": {"key": to, "value": value},
    }

    for function, parameters in functions.items():
        if old is None or isinstance(old, dict):
            parent_of(expected, parent)[parent[-1]] = (old or {}) | {"new": value}
            assert same(after(function, event, **parameters), expected)
        else:
            assert len(through(function, event, **parameters).faults) == 1


@_SEEDED
@given(_EVENTS, st.data())
def test_round_trips_give_the_event_back(event, draw):
    at = draw.draw(st.sampled_from([at for at in locations(event) if isinstance(at[-1], str)]))
    moved = after("rename", event, key=written(at), to="$.moved")
    text = {"text": json.dumps(event, ensure_ascii=False)}

    assert same(after("rename", moved, key="$.moved", to=written(at)), event)
    assert same(after("parse_json", text, key="text"), {"text": event})
    assert same(after("pick", event, keys=["$..*"]), event)
    assert same(after("redact", event, key="$..*", pattern="q*|null|true|false"), event)


def test_a_value_that_a_query_selects_twice_is_changed_once():
    once = hashlib.sha256(b'{"a":1}').hexdigest()

    assert after("hash", {"a": {"a": 1}}, key="$..['a','a']") == {"a": once}


def routing(tree):
    return {"type": "route", "routes": [{"filter": {"not": {"or": [tree]}}, "next": ["z"]}]}


FLAWED = [
    "$.users[*.email",
    "$.attrs[user.email]",
    "$.attrs.'user.email'",
    r"$.user\.email",
    "$.user*",
    "$.user.",
    "$.user ",
    " $.user",
    "$",
    "users[*].email",
    "$.users[?@.age >]",
    "$.users[?nonesuch(@)]",
    "$.a[0] | $.b",
]


@pytest.mark.parametrize(
    "node",
    [
        *(step("redact", "z", key=key) for key in FLAWED),
        step("pick", "z", keys=["a", "$.b["]),
        step("rename", "z", key="$.a[*]", to="b"),
        step("copy", "z", key="a", to="$..b"),
        step("split", "z", key="$.a[*].b"),
        routing(check("$.a[*]", "et", 1)),
        routing(check("a", "et", "$.b[")),
    ],
    ids=lambda node: str(node.get("transformation_params") or node["routes"]),
)
async def test_put_refuses_a_path_that_cannot_be_followed(pipeline, node):
    definition = pipeline.definition({"t": {"type": "object"}}, {"bad": node, "z": end("t")})

    put = await pipeline.http.call("pipeline/put", definition)
    tried = await pipeline.http.call("pipeline/test", {"definition": definition, "log_data": {}})

    assert (put.status, tried.status) == (400, 400)
    assert put.message.startswith("Node 'bad': ")
    assert "cannot be followed" in put.message or "one is needed" in put.message


async def test_put_refuses_such_a_path_in_a_template(pipeline):
    target = {"type": "slack", "channel": "a", "token": {"env": "A"}, "template": "{{ $.a[ }}"}

    reply = await pipeline.http.call("pipeline/put", pipeline.definition({"t": target}))

    assert "Target 't': '$.a[' cannot be followed" in reply.message


async def test_a_stored_pipeline_with_such_a_path_goes_on_and_the_doctor_names_it(
    pipeline, gateway, receiver
):
    async def findings():
        found = (await gateway.get("/admin/doctor")).json["findings"]
        return [(f["code"], f["message"]) for f in found if f["check"] == "pipelines"]

    targets = {"t": hook(receiver, "/t")}
    nodes = {"hide": step("redact", "z", key="$.user[email]"), "z": end("t")}
    version = Version.of(Definition.model_validate(pipeline.definition(targets, nodes)))
    await OwnTables(gateway.parts.ledger.database).put(version)

    await pipeline.ingest({"user[email]": "a@x"})

    assert receiver.requests[0].json == {"user[email]": X}
    said = f"Pipeline {pipeline.name} has a path that cannot be followed: Node 'hide'."
    assert await findings() == [("PIPELINE_PATH_INVALID", said)]
    await pipeline.put(targets)
    assert [code for code, _ in await findings()] == ["OK"]


async def test_an_event_arrives_as_it_was_sent_but_for_what_is_redacted(on_each_store, receiver):
    pipeline = on_each_store
    kept = {"note": CUT, CUT: [2**70, 0.1, 1e23, None, True, "\0"]}
    nodes = {
        "hide": step("redact", "cards", key="$.users[*].email"),
        "cards": step("redact", "z", key="note", pattern=r"\d{16}"),
        "z": end("t"),
    }
    await pipeline.put({"t": hook(receiver, "/t")}, nodes)
    event = kept | {"users": [{"email": "a@x"}]}

    reply = await pipeline.ingest(event)
    tried = await pipeline.http.call("pipeline/test", pipeline.event(event))

    expected = kept | {"users": [{"email": X}]}
    assert (reply.status, tried.status) == (200, 200)
    assert receiver.requests[0].json == tried.json["deliveries"][0]["log_data"] == expected
