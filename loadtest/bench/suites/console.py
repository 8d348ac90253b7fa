"""How many times longer the console takes with 1,000,000 operations than with 1,000.

It views every page and each kind of search seven times a round, and divides the medians. The figure
is that of the page that slows most. In both ledgers, 10% of the operations have a workflow and a
callback, 1% are open, 1% have a dead letter and 0.5% are owed a callback.
"""

from functools import partial
from statistics import median
from time import perf_counter
from typing import NamedTuple

import aiohttp

import nexusgw
from harness.client import Http
from harness.names import unique
from loadtest.bench.app import Bench
from loadtest.bench.filler import DEAD, HOOK, OPEN, ORIGINALS, UNKNOWN, fill, name
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import Stage
from nexusgw.server.console.formats import url

BOUNDS = [Bound("highest ratio", store, at_most=10) for store in ("SQLite", "PostgreSQL")]
ROUNDS = 3

_VIEWS = 7


async def _greet(run: nexusgw.Run, name: str) -> str:
    return await run.step("greet", lambda: f"Hello, {name}")


app = nexusgw.App(handlers=[Bench()], runs={"greet": _greet})


class Page(NamedTuple):
    path: str
    shows: str
    """Text in its body, or in the address that it leads to."""


class Site(NamedTuple):
    browser: aiohttp.ClientSession
    """It keeps its connection, as a browser does."""
    pages: dict[str, Page]

    async def milliseconds(self, title: str) -> float:
        page, began = self.pages[title], perf_counter()
        reply = await self.browser.get(page.path, allow_redirects=False)
        body = await reply.read()
        took = perf_counter() - began
        answer = reply.headers.get("Location") or body.decode()
        if reply.status not in (200, 303) or page.shows not in answer:
            raise WrongAnswers(f"{page.path} gave {reply.status}, without {page.shows!r}.")
        return took * 1000


async def contenders(stage: Stage) -> dict[str, Contender]:
    databases = {
        "SQLite": [f"sqlite:///{stage.folder / unique('ledger')}" for _ in range(2)],
        "PostgreSQL": [await stage.postgres() for _ in range(2)],
    }
    return {
        store: partial(compare, await site(stage, small, 1000), await site(stage, large, 1_000_000))
        for store, (small, large) in databases.items()
    }


async def compare(small: Site, large: Site, seconds: int) -> dict[str, float]:
    """A round is a fixed number of views of each page, taken in turns."""
    ratios, slowest = {}, 0.0
    for title in small.pages:
        views = [[await s.milliseconds(title) for s in (small, large)] for _ in range(_VIEWS)]
        before, after = map(median, zip(*views, strict=True))
        ratios[title], slowest = after / before, max(slowest, after)
    return {"highest ratio": max(ratios.values()), "slowest page ms": slowest, **ratios}


async def site(stage: Stage, database: str, size: int) -> Site:
    await fill(database, size)
    cluster = await stage.cluster()
    settings = {"database": database, "task_queue": unique("queue"), **cluster.settings}
    http = (await stage.gateway(f"{__name__}:app", **settings)).http
    pages = await _of_the_ledger(http, size) | await _of_the_services(http)
    return Site(await stage.keep(aiohttp.ClientSession(http.url)), pages)


async def _of_the_ledger(http: Http, size: int) -> dict[str, Page]:
    """What is looked for lies in the middle of the ledger, or nowhere."""
    middle = size // ORIGINALS // 2

    async def find(number: int) -> dict:
        reply = await http.get("/admin/operations", q=name("order", number, middle))
        return reply.json["items"][0]

    def search(shows: str, **query: object) -> Page:
        return Page(url("/operations", **query), shows)

    dead, open, unknown = await find(DEAD), await find(OPEN), await find(UNKNOWN)
    token, nothing, rows = dead["token"], "No operation matches", "bench<span"
    before = name("order", DEAD - 1, middle)
    story = (await http.get(url(f"/operations/{unknown['token']}"))).body.decode()
    letter = story.partition('">See the letter')[0].rpartition('href="')[2].replace("&amp;", "&")
    return {
        "overview": Page(url(""), name("order", 0)),
        "the chart": Page(url("/chart"), "Last day"),
        "doctor": Page(url("/doctor"), f"for a person: {size // 100}."),
        "callbacks": Page(url("/callbacks"), "HTTP 503"),
        "operations": search(rows),
        "an older page": search(before, cursor=int(token[:16], 16)),
        "by request ID": search(token, q=name("order", DEAD, middle)),
        "by token": search(token, q=token),
        "by calling workflow": search(token, q=name("checkout", DEAD, middle)),
        "by backing workflow": search(token, q=name("capture", DEAD, middle)),
        "by an unknown ID": search(nothing, q="unknown"),
        "by endpoint": search(rows, endpoint="billing"),
        "by caller": search(rows, caller="shop-3"),
        "by an unknown caller": search(nothing, caller="unknown"),
        "running": search(rows, state="running"),
        "failed": search(rows, state="failed"),
        "canceled, of which none": search(nothing, state="canceled"),
        "by time": search(before, until=dead["created_at"]),
        "by all four": search(
            rows, endpoint="main", caller="shop-2", state="failed", until=dead["created_at"]
        ),
        "a closed operation": Page(url(f"/operations/{token}"), "HTTP 410"),
        "an open operation": Page(url(f"/operations/{open['token']}"), "It is running"),
        "a payload": Page(url(f"/operations/{token}/input"), "A-1001"),
        "dead letters": Page(url("/dead-letters"), HOOK),
        "an operation's letter": Page(letter, unknown["token"]),
    }


async def _of_the_services(http: Http) -> dict[str, Page]:
    queue = {"category": "callback", "source": "main/bench/echo", "target": HOOK}
    pipeline = {"organisationId": "acme", "projectId": "shop", "pipelineId": "logs"}
    graph = {"startNodeId": "keep", "nodes": {"keep": {"type": "end", "target_id": "archive"}}}
    await http.call("pipeline/put", pipeline | graph | {"targets": {"archive": {"type": "object"}}})
    await http.call("runs/execute", {"handler": "greet", "runId": "first", "payload": "Ada"})
    job = await http.call("dlq/merge", {"key": queue, "dryRun": True, "batchSize": 1000})
    return {
        "endpoints": Page(url("/endpoints"), "billing"),
        "an endpoint": Page(url("/endpoints/main"), "curl -i"),
        "a queue": Page(url("/dead-letters/queue", **queue), "HTTP 410"),
        "a job": Page(url(f"/dead-letters/jobs/{job.token}"), "would be sent again"),
        "pipelines": Page(url("/pipelines"), "logs"),
        "a pipeline": Page(url("/pipelines/graph", **pipeline), "<svg"),
        "runs": Page(url("/runs"), "first"),
        "a run": Page(url("/runs/run", id="first"), "Hello, Ada"),
    }
