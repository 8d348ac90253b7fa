"""Pipelines, through the `pipeline` service."""

from typing import Any

from aiohttp import web
from nexusrpc import HandlerError

from nexusgw.extension.pages import ConsoleSection, Visit, status_and_message
from nexusgw.extension.protocol import Refusal
from nexusgw_services.pipeline.diagram import boxes_of, edges_along, edges_of
from nexusgw_services.pipeline.failures import DELIVERY_LETTER, EVENT_LETTER
from nexusgw_services.pipeline.language.graph import compile_graph
from nexusgw_services.pipeline.layout import lay_out
from nexusgw_services.pipeline.names import ID_FIELDS, Address

_DRAWN_BOXES = 600
_EXAMPLE = '{\n  "level": "error",\n  "message": "text"\n}'


async def listing(visit: Visit) -> web.Response:
    page = await visit.read("pipeline", "list", {"pageToken": visit.query.get("cursor", "")})
    found = sorted(page["pipelines"], key=Address.of)
    return visit.page("pipeline/pipelines", pipelines=found, cursor=page.get("nextPageToken"))


async def drawing(visit: Visit) -> web.Response:
    return await _page(visit)


async def trial(visit: Visit) -> web.Response:
    """Nothing is delivered or stored. It is a POST only to keep the event out of the URL."""
    try:
        event = {"metadata": _address(visit), "log_data": visit.json_field("event")}
        result = await visit.read("pipeline", "test", event)
    except (HandlerError, Refusal) as error:
        status, message = status_and_message(error)
        return await _page(visit, status=status, refusal=message)
    return await _page(visit, result)


def _address(visit: Visit) -> dict[str, str]:
    return {part: visit.required(part) for part in ID_FIELDS}


async def _page(
    visit: Visit, result: dict[str, Any] | None = None, status: int = 200, refusal: str = ""
) -> web.Response:
    address, path = _address(visit), result["path"] if result else []
    version = {"version": result["version"]} if result else {}
    pipeline = await visit.read("pipeline", "get", address | version)
    graph = compile_graph(pipeline["startNodeId"], pipeline["nodes"], pipeline["targets"])
    boxes, taken = boxes_of(graph, pipeline), set(edges_along(path))
    return visit.page(
        "pipeline/pipeline",
        status,
        address=address,
        pipeline=pipeline,
        boxes=boxes,
        drawing=lay_out(boxes, edges_of(graph)) if len(boxes) <= _DRAWN_BOXES else None,
        event=visit.form.get("event", _EXAMPLE),
        result=result,
        refusal=refusal,
        visited=dict.fromkeys(step["to"] for step in path),
        taken=taken,
        reached={box for edge in taken for box in edge},
        failed={error.get("nodeId") for error in result["errors"]} if result else (),
    )


SECTION = ConsoleSection(
    "pipelines",
    "Pipelines",
    [
        ("GET", "", "admin", listing),
        ("GET", "/graph", "admin", drawing),
        ("POST", "/graph", "admin", trial),
    ],
    categories={
        EVENT_LETTER: ("Pipeline events that failed", "Mend the pipeline, then send again."),
        DELIVERY_LETTER: (
            "Pipeline deliveries that failed",
            "Mend the destination, then send again. No other delivery is repeated.",
        ),
    },
)
