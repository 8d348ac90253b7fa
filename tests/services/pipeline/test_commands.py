import gzip
import json

import pytest

from harness.pipelines import end, hook, step
from tests.cli.conftest import cli as cli

EVENTS = [{"id": "é", "n": 2**70}, {"id": 2, "n": 1, "text": "a\u2028b"}]
LINES = [json.dumps(event, ensure_ascii=False) for event in EVENTS]


@pytest.fixture
async def stored(pipeline, receiver):
    nodes = {"cast": step("cast", "a", key="n", to="integer"), "a": end("a")}
    await pipeline.put({"a": hook(receiver, "/a")}, nodes)
    return pipeline.name


async def test_however_a_file_is_saved_it_is_the_same_events(cli, stored, receiver):
    forms = [
        "\n".join(LINES).encode(),
        ("\r\n\r\n".join(LINES) + "\r\n").encode("utf-8-sig"),
        "\r\n".join(LINES).encode("utf-16"),
        json.dumps(EVENTS, indent=2).encode(),
        b"".join(gzip.compress(f"{line}\n".encode()) for line in LINES),
        "\n".join(json.dumps(event, indent=2) for event in EVENTS).encode(),
    ]

    said = [(await cli("pipeline", "send", stored, stdin=form)).out for form in forms]

    assert said == [f"Events: 2. Sent before: {n}. Failed: 0.\n" for n in (0, 2, 2, 2, 2, 2)]
    assert sorted((r.json for r in receiver.requests), key=str) == sorted(EVENTS, key=str)


@pytest.mark.parametrize("bad", ['{"n": 1', '{"n": NaN}', "5", "{'n': 1}", '{"n": 1}'])
async def test_a_bad_line_is_named_and_nothing_is_sent(cli, stored, receiver, bad):
    text = "\n".join([LINES[0], "", bad, LINES[1]])

    ran = await cli("pipeline", "send", stored, "--id-key", "id", stdin=text.encode())

    assert (ran.status, "line 3:" in ran.err.lower(), receiver.requests) == (2, True, [])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('[{"id": 1},\n {"id": 2},\n {"id": x}]', 3),
        ('[\n {"id": 1},\n {\n  "n": 2\n }\n]', 3),
        ('[\n {\n  "id": 1,\n  "n": ,\n }\n]', 4),
        ('\n[{"id": 1},\n{"id": 2},', 2),
        ('{"id": 1}\n{"id": 2, "n": 1e999}', 2),
        ('{"id": 1}\n{"id": "%s"}' % ("x" * 129), 2),
        ('{"id": 1}\n{"id": 2, "n": %s}' % ("[" * 98 + "]" * 98), 2),
        ('{"metadata": {"pipelineId": "another"}, "log_data": {"id": 1}}', 1),
    ],
    ids=range(8),
)
async def test_a_fault_is_named_by_its_own_line(cli, text, line):
    ran = await cli("pipeline", "send", "a/b/c", "--id-key", "id", stdin=text.encode())

    assert (ran.status, f"line {line}:" in ran.err) == (2, True), ran.err


@pytest.mark.parametrize("saved", [bytes, gzip.compress, lambda data: b"\xef\xbb\xbf" + data])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
async def test_a_byte_that_is_not_utf_8_is_named_by_its_line(cli, tmp_path, saved, line_end):
    lines = [LINES[0].encode(), b"", b'\xeb{"name": "Zo\xeb"}']
    (file := tmp_path / "events.jsonl.gz").write_bytes(saved(line_end.join(lines)))

    ran = await cli("pipeline", "send", "a/b/c", str(file))

    assert (ran.status, "line 3: the byte 0xEB is not UTF-8" in ran.err) == (2, True), ran.err


async def test_a_gzip_file_that_was_cut_short_sends_nothing(cli, stored, receiver):
    ran = await cli("pipeline", "send", stored, stdin=gzip.compress("\n".join(LINES).encode())[:-4])

    assert (ran.status, "cut short" in ran.err, receiver.requests) == (2, True, [])


async def test_events_written_for_ingest_are_not_wrapped_twice(cli, stored, pipeline, receiver):
    ran = await cli(
        "pipeline", "send", stored, "--json", stdin=json.dumps(pipeline.events(1)).encode()
    )

    assert (ran.json[0]["messageId"], receiver.requests[0].json) == ("m0", {"n": 0})


async def test_a_definition_keeps_its_dates_and_a_fault_has_a_line(cli, pipeline, tmp_path):
    file, nodes = tmp_path / "p.yaml", {"tag": step("add_key", "a", key="at", value="DATE")}
    definition = pipeline.definition({"a": {"type": "object"}}, nodes | {"a": end("a")})
    text = json.dumps(definition, indent=1).replace('"DATE"', "2030-01-31T12:00:00Z")
    file.write_text(text)
    [trial] = (await cli("pipeline", "test", str(file), "--json", stdin=b"{}")).json
    assert trial["deliveries"][0]["log_data"] == {"at": "2030-01-31T12:00:00Z"}

    file.write_text(text.replace("add_key", "add_kye"))
    assert "line 7: Node 'tag': unknown function" in (await cli("pipeline", "put", str(file))).err
    (file := tmp_path / "p.json").write_text('{"nodes": {"a": {}, "a": {}}}')
    assert "'a' is there twice" in (await cli("pipeline", "put", str(file))).err


async def test_an_event_that_fails_is_named_by_its_line(cli, stored):
    for command in ("test", "send"):
        ran = await cli("pipeline", command, stored, stdin=b'{"n": 1}\n{"n": "x"}')

        [row] = [line for line in ran.out.splitlines() if "no exact integer" in line]
        assert (ran.status, row.split()[0]) == (1, "2")


async def test_a_mistyped_name_makes_no_dead_letters(cli, pipeline):
    ran = await cli("pipeline", "send", pipeline.name, stdin=b"{}")

    assert (ran.status, "no pipeline" in ran.err, await pipeline.letters()) == (4, True, [])


async def test_what_show_prints_can_be_put_after_a_delete(cli, stored):
    shown = await cli("pipeline", "show", stored, "--json")
    table = (await cli("pipeline", "show", stored)).out

    assert table.splitlines()[2].split() == ["cast", "transformation", "cast", "a"]
    assert (await cli("pipeline", "delete", stored, "--yes")).status == 0
    assert stored not in (await cli("pipeline", "list", "acme")).out
    assert (
        shown.json["version"] in (await cli("pipeline", "put", "-", stdin=shown.out.encode())).out
    )
    assert ", line 2" in (await cli("pipeline", "put", "-", stdin=b"a: 1\na: 2\n")).err
    pasted = "a:\xa01\nb: 2\n".encode()
    assert "no-break spaces" in (await cli("pipeline", "put", "-", stdin=pasted)).err
