"""A FastAPI service that knows nothing of Nexus."""

import asyncio
import itertools
from contextlib import asynccontextmanager, nullcontext
from typing import Annotated, Literal

import uvicorn
from fastapi import FastAPI, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from harness.names import free_port
from harness.waiting import eventually


class Line(BaseModel):
    sku: str = Field(pattern="^[A-Z]+$")
    count: int = Field(gt=0)


class Order(BaseModel):
    customer: str
    lines: list[Line]
    speed: Literal["slow", "fast"] | None = None


class Report(BaseModel):
    month: str
    callback_url: str


def store():
    app, numbers = FastAPI(), itertools.count(1)
    seen, jobs = app.state.seen, app.state.jobs = [], {}

    @app.post("/orders", tags=["orders"], operation_id="place", status_code=201)
    async def place(order: Order, request: Request, gift: bool = False) -> Order:
        """Place an order."""
        seen.append(request)
        if order.customer == "barred":
            raise HTTPException(422, {"reason": "barred"})
        return order

    @app.get("/orders/{id:path}", tags=["orders"], operation_id="get")
    async def get(id: str, request: Request, tag: Annotated[list[str], Query()] = ()):
        return {"id": id, "tag": tag, "raw_path": request.scope["raw_path"].decode()}

    @app.delete("/orders/{id}", tags=["orders"], operation_id="drop", status_code=204)
    async def drop(id: int):
        pass

    @app.put("/labels", operation_id="label", status_code=202)
    async def label(labels: list[str]):
        return labels

    @app.post("/reports", tags=["reports"], operation_id="build", status_code=202)
    async def build(report: Report):
        jobs[report.month] = {"status": "queued", "callback_url": report.callback_url}
        return {"id": report.month}

    @app.post("/exports", tags=["exports"], operation_id="run", status_code=202)
    async def export(response: Response):
        jobs[id := str(next(numbers))] = {"status": "running", "polls": 0}
        response.headers["Location"] = f"jobs/{id}"

    @app.get("/jobs/{id}", include_in_schema=False)
    async def job(id: str):
        jobs[id]["polls"] += 1
        return {"status": jobs[id]["status"], "id": id}

    @app.delete("/jobs/{id}", include_in_schema=False)
    async def stop(id: str):
        jobs[id]["status"] = "stopped"

    return app


@asynccontextmanager
async def serving(app):
    port = free_port()
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_config=None, lifespan="off"))
    server.capture_signals = nullcontext
    running = asyncio.create_task(server.serve())
    try:
        await eventually(lambda: server.started)
        app.state.url = f"http://127.0.0.1:{port}"
        yield app.state
    finally:
        server.should_exit = True
        await running


_STATES = {"state": "status", "succeeded": ["done"], "failed": ["error"], "canceled": ["stopped"]}
LASTING = {
    "reports/build": {
        "callback": {"field": "callback_url", **_STATES},
        "cancel": {"path": "/jobs/{id}"},
    },
    "exports/run": {"poll": {"every": "100ms", **_STATES}, "cancel": {}},
}
