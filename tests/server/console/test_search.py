"""Filters and paging, on both stores. The page and `/admin/operations` take the same query."""

import html
import re
from urllib.parse import urlencode

import pytest

from harness import shop
from harness.gateways import in_process
from harness.postgres import new_database


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
async def gateway(request, postgres_server, tmp_path_factory):
    async with new_database(postgres_server) as postgres:
        sqlite = f"sqlite:///{tmp_path_factory.mktemp('search')}/gateway.db"
        async with in_process(shop.app, postgres if request.param == "postgres" else sqlite) as g:
            assert "Nothing has been called yet" in (await g.get("/console")).body.decode()
            await g.post("/admin/endpoints", {"name": "other"})
            key = (await g.post("/admin/keys", {"name": "till", "allow": ["*"]})).json["secret"]
            g.tokens = [
                (await reply).token
                for reply in (
                    g.start("shop/echo", 1, id="a"),
                    g.start("trouble/fail", "no", id="b"),
                    g.start("shop/echo", 1, id="a", on="other"),
                    g.using(key).start("shop/echo", 1, id="c"),
                    g.using(key).start("trouble/fail", "no", id="'a'", on="other"),
                )
            ]
            yield g


async def listed(gateway, path):
    """The operations on a page and on those after it."""
    reply = await gateway.get(path)
    assert reply.status == 200, reply
    text = reply.body.decode()
    found = re.findall(r'href="/console/operations/(\w+)"', text)
    older = re.search(r'rel="next" href="([^"]+)"', text)
    return found + (await listed(gateway, html.unescape(older[1])) if older else [])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, [4, 3, 2, 1, 0]),
        ({"q": "a"}, [2, 0]),
        *(({"q": q}, [2, 0]) for q in (' "a",', "`a`", "“a”", "request_id=a", '"request_id": "a"')),
        ({"state": "failed"}, [4, 1]),
        ({"endpoint": "main", "state": "succeeded"}, [3, 0]),
        ({"caller": " till "}, [4, 3]),
        ({"since": "2020-01-01T00:00", "until": "9999-12-31T23:59"}, [4, 3, 2, 1, 0]),
        ({"until": "0001-01-01"}, []),
        ({"q": "\0%_'", "caller": "\0"}, []),
    ],
)
async def test_a_search_paged_to_its_end_finds_what_the_api_does(gateway, query, expected):
    tokens = [gateway.tokens[n] for n in expected]
    form = dict.fromkeys(("q", "endpoint", "state", "caller", "since", "until"), "") | query

    assert await listed(gateway, f"/console/operations?limit=2&{urlencode(form)}") == tokens
    items = (await gateway.get("/admin/operations", **query)).json["items"]
    assert [item["token"] for item in items] == tokens


async def test_an_id_that_has_quotes_of_its_own_is_found_as_it_is(gateway):
    reply = await gateway.get("/console/operations", q="'a'")

    assert reply.headers["Location"] == f"/console/operations/{gateway.tokens[4]}"


async def test_one_hit_leads_straight_to_it_but_a_filter_with_one_row_does_not(gateway):
    reply = await gateway.get("/console/operations", q="c")

    assert reply.headers["Location"] == f"/console/operations/{gateway.tokens[3]}"
    assert await listed(gateway, "/console/operations?caller=till&state=failed") == [
        gateway.tokens[4]
    ]


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/operations?since=yesterday", 400, "since"),
        ("/operations?state=lost", 400, "state"),
        ("/operations?cursor=x", 400, "cursor"),
        ("/operations?endpoint=nope", 404, "Known endpoints: main, other."),
        ("/operations?q=nope", 200, "An ID must be whole and exact."),
        ("/operations/nope", 404, "It may have passed out of retention."),
        ("/operations/{token}/input", 404, "no stored input"),
        ("/dead-letters", 200, "There are no dead letters"),
        ("/dead-letters/queue", 400, "key is required"),
        ("/dead-letters/jobs/{token}", 404, "not a merge or a delete"),
        ("/callbacks", 200, "No callback is waiting"),
        ("/dead-letters/queue?category=run&letter=x", 400, "MessageId"),
        ("/pipelines", 200, "There are no pipelines yet"),
        ("/pipelines/graph?organisationId=a&projectId=b&pipelineId=c", 404, "a/b/c"),
        ("/runs", 200, "There are no runs yet"),
        ("/runs/run?id=nope", 404, "There is no run"),
        ("/runs/run?id=a&cursor=x", 400, "cursor"),
        ("/nope", 404, "no such page"),
    ],
)
async def test_a_dead_end_is_a_page_that_says_why(gateway, path, status, said):
    reply = await gateway.get("/console" + path.format(token=gateway.tokens[0]))

    assert (reply.status, reply.headers["Content-Type"]) == (status, "text/html; charset=utf-8")
    assert said in reply.body.decode()
    assert len(await listed(gateway, "/console/operations")) == 5, "a read left an operation"
