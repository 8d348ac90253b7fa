"""`endpoint create --target-http`, and `webhook send`."""

import json

import pytest

from harness.waiting import eventually
from tests.targets.http.store import serving, store

DOCUMENT = """\
openapi: 3.1.0
paths:
  /orders/{id}:
    get: {operationId: NAME}
    put: {summary: It has no name.}
"""


@pytest.fixture(scope="module")
async def service():
    async with serving(store()) as service:
        yield service


async def test_a_service_is_fronted_by_its_url_alone(cli, service):
    created = await cli("endpoint", "create", "shop", "--target-http", f"{service.url}/")
    assert "document=stored" in created.out
    assert (await cli("call", "shop/orders/get", '{"id": "7"}')).json["id"] == "7"

    missing = await cli("endpoint", "create", "other", "--target-http", f"{service.url}/v2")
    assert (missing.status, "/v2/openapi.json" in missing.err) == (4, True)


async def test_a_local_document_is_sent_and_can_be_replaced(cli, service, tmp_path):
    (file := tmp_path / "shop.yaml").write_text(DOCUMENT.replace("NAME", "first"))
    made = await cli("endpoint", "create", "shop", "--target-http", service.url, "--openapi", file)
    assert made.err == "shop leaves out PUT /orders/{id}, because it has no operationId.\n"
    file.unlink()
    await cli("endpoint", "update", "shop", "--description", "It keeps its document.")
    assert (await cli("call", "shop/api/first", '{"id": 7}')).json["id"] == "7"

    await cli("endpoint", "update", "shop", "--openapi", f"{service.url}/openapi.json")
    assert (await cli("call", "shop/api/first", '{"id": 7}')).status == 4
    assert (await cli("call", "shop/orders/get", '{"id": "7"}')).status == 0


async def test_apply_reads_the_document_beside_its_file(cli, service, tmp_path):
    target = {"type": "http", "url": service.url, "openapi": "shop.yaml"}
    (file := tmp_path / "all.json").write_text(
        json.dumps({"endpoints": [{"name": "shop", "target": target}]})
    )
    for name, action in [("first", "create"), ("first", "none"), ("second", "update")]:
        (tmp_path / "shop.yaml").write_text(DOCUMENT.replace("NAME", name))
        [step] = (await cli("endpoint", "apply", file, "--json")).json["endpoints"]
        assert (step["action"], list(step["left_out"])) == (action, ["PUT /orders/{id}"])


@pytest.fixture
async def hooks(gateway, receiver, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", "whsec_" + "c2VjcmV0" * 4)
    common = {"secret": {"env": "HOOK_SECRET"}, "by_type": {"paid": "api/do"}}
    target = {"type": "http", "url": receiver.url}
    spec = {
        "name": "hooks",
        "target": target | {"operations": {"api/do": {"method": "POST", "path": "/do"}}},
        "webhooks": {name: common | {"verify": name} for name in ("stripe", "github", "standard")},
    }
    assert (await gateway.post("/admin/endpoints", spec)).status == 201


@pytest.mark.parametrize("words", ["stripe", "standard", "github --type paid --id 7"])
async def test_a_sample_is_signed_and_posted(cli, hooks, receiver, words):
    await cli("endpoint", "update", "hooks", "--description", "It keeps its webhooks.")
    sample, (name, *flags) = b'{"id": "evt_1", "type": "paid"}', words.split()
    sent = await cli("webhook", "send", f"hooks/{name}", "-", *flags, stdin=sample)
    assert sent.status == 0, sent
    assert [got.body for got in await eventually(lambda: receiver.requests)] == [sample]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("hooks/strpe -", "stripe, github, standard"),
        ("hooks/stripe - --id 7", "set 'id' in the file"),
        ("hooks/github -", "no type in the x-github-event header"),
    ],
)
async def test_a_sample_that_cannot_be_sent_says_why(cli, hooks, words, said):
    sent = await cli("webhook", "send", *words.split(), stdin=b"{}")
    assert (sent.status > 0, said in sent.err) == (True, True), sent
