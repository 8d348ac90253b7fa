"""The public surface, one promise to a line. `python -m tests.released.surface` records it."""

import asyncio
import dataclasses
import hashlib
import inspect
import re
import tempfile
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Literal, get_args, get_origin
from unittest.mock import patch

import typer
from nexusrpc import HandlerError, HandlerErrorType
from prometheus_client import Counter, Histogram
from pydantic import BaseModel
from temporalio import activity, workflow

import nexusgw
from harness.gateways import ROOT, in_process
from nexusgw.base.settings import _NOT_SETTINGS, all_settings
from nexusgw.cli.main import cli
from nexusgw.ledger.records import ClosedState
from nexusgw.protocol.headers import _FOR_THE_GATEWAY, NOTICE
from nexusgw.registry.endpoints import EndpointSpec
from nexusgw.registry.keys import KeySpec
from nexusgw.registry.targets import TargetSpec
from nexusgw.server.catalogue.documents import resolve
from nexusgw.server.catalogue.listing import services_of
from nexusgw.server.console.routes import ConsoleRoutes
from nexusgw.server.http import admin_endpoints, admin_erasures, admin_keys, admin_recovery
from nexusgw.server.http.paging import Paged
from nexusgw.server.http.searching import Search
from nexusgw.server.http.server import application
from nexusgw.server.story.settling import Settlement
from nexusgw.telemetry import metrics as counted
from nexusgw.temporal.completions import _TYPE_PREFIX
from nexusgw.temporal.workflows import COMPLETION_QUEUE
from tests.released import scenario
from tests.released.replies import reply_fields

RECORD = Path(__file__).with_name("surface.txt")

# Of the other classes, users only get instances, so their constructors may change.
_MADE_BY_USERS = ("App", "BlockingClient", "Caller", "Client", "RunHandler")
_HANDLER_ERROR = HandlerError("", type=HandlerErrorType.INTERNAL)
_CONSOLE_PARTS = (
    "/console/chart",
    "/console/runs/artifact",
    "/console/runs/of/{token}",
    "/console/sign-in",
    "/console/sign-in/start",
    "/console/static/{name}",
    "/console/{rest}",
)
_ADMIN_REQUESTS = {
    "DELETE /admin/endpoints/{endpoint}": admin_endpoints._Versioned,
    "GET /admin/audit": Paged,
    "GET /admin/callbacks": admin_recovery._Owed,
    "POST /admin/apply": admin_endpoints._Apply,
    "POST /admin/callbacks/send": admin_recovery._ToSend,
    "POST /admin/endpoints/{endpoint}/pause": admin_endpoints._Paused,
    "POST /admin/erasures": admin_erasures._ErasureRequest,
    "POST /admin/keys": KeySpec,
    "POST /admin/keys/{name}/rotate": admin_keys._Rotation,
    "POST /admin/operations/{token}/settle": Settlement,
    "POST /admin/sync": admin_endpoints._Sync,
    "PUT /admin/endpoints/{endpoint}": admin_endpoints._Update,
}


def python_api():
    kit = [f"testing.{name}" for name in nexusgw.testing.__all__]
    for name in [*nexusgw.__all__, *kit]:
        member = attrgetter(name)(nexusgw)
        yield f"python {name}"
        if name in _MADE_BY_USERS or inspect.isfunction(member):
            yield from _parameters(name, member)
        if inspect.isclass(member):
            yield from _members(name, member)


def _members(name, cls):
    if issubclass(cls, Exception):
        yield f"python {name} is {cls.__base__.__name__}"
        attributes = {*vars(cls), *vars(cls("")).keys() - vars(_HANDLER_ERROR)}
        yield from (f"python {name}.{each}" for each in attributes if not each.startswith("_"))
    if dataclasses.is_dataclass(cls):
        yield from (f"python {name}.{field.name}" for field in dataclasses.fields(cls))
    for attribute, value in vars(cls).items():
        if not attribute.startswith("_") and inspect.isfunction(value):
            yield f"python {name}.{attribute}"
            yield from _parameters(f"{name}.{attribute}", value)
        elif isinstance(value, property):
            yield f"python {name}.{attribute}"


def _parameters(name, function):
    for position, p in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if p.kind is p.KEYWORD_ONLY else f"position {position}"
        if p.kind is p.VAR_KEYWORD:
            for options in get_args(p.annotation):  # The TypedDict in an `Unpack`.
                yield from (f"python {name}({each}) keyword" for each in options.__annotations__)
        elif p.name != "self":
            yield f"python {name}({p.name}) {place}"
        if p.default is not p.empty:
            yield f"python {name}({p.name}) optional"


def fixtures():
    source = inspect.getsource(import_module("nexusgw.testing.fixtures"))
    return (f"fixture {name}" for name in re.findall(r"\.fixture\n(?:async )?def (\w+)", source))


def commands(command=None, path="nexusgw"):
    command = command or typer.main.get_command(cli)
    yield f"command {path}"
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    yield from (f"command {path} <argument {n}>" for n, _ in enumerate(arguments, 1))
    for option in (p for p in command.params if p not in arguments):
        yield from (f"command {path} {flag}" for flag in (*option.opts, *option.secondary_opts))
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def fields(model, prefix):
    """Each field by its dotted name, with the words that it takes if it takes only some."""
    for name, field in model.model_fields.items():
        yield f"{prefix}{name}"
        for hint in _hints_in(field.annotation):
            if get_origin(hint) is Literal:
                yield from (f"{prefix}{name} = {choice}" for choice in get_args(hint))
            elif _is_model(hint):
                yield from fields(hint, f"{prefix}{name}.")


def _hints_in(hint):
    yield hint
    for argument in get_args(hint):
        yield from _hints_in(argument)


def _is_model(hint):
    return inspect.isclass(hint) and not get_args(hint) and issubclass(hint, BaseModel)


def declarations():
    """An endpoint's policies and webhooks have the same fields as those in the settings."""
    yield from fields(all_settings(), "setting ")
    yield from (f"field endpoint.{name}" for name in EndpointSpec.model_fields)
    for target in filter(_is_model, _hints_in(TargetSpec)):
        yield from fields(target, f"field target.{target.model_fields['type'].default}.")
    yield from fields(Search, "field search.")


def admin_requests():
    """The fields of their bodies and queries."""
    for request, model in _ADMIN_REQUESTS.items():
        yield from (f"request {request} {name}" for name in model.model_fields)


def routes(gateway):
    app = application(gateway)
    app.add_routes(ConsoleRoutes(gateway).routes())
    for route in app.router.routes():
        path = route.resource.canonical
        # The console's pages are linked to. Its forms and parts are its own business.
        is_page = route.method == "GET" and path not in _CONSOLE_PARTS
        if route.method != "HEAD" and (is_page or not path.startswith("/console")):
            yield f"route {route.method} {path}"


def headers():
    """Those that no specification defines."""
    own = (name.title() for name in (*_FOR_THE_GATEWAY, NOTICE))
    return (f"header {name}" for name in own if name.startswith("Nexusgw-"))


async def operations(gateway):
    for service in await services_of(gateway, await gateway.registry.resolve("main")):
        for operation in service["operations"]:
            name = f"{service['name']}/{operation['name']}"
            yield f"operation {name}"
            for side in ("input", "output"):
                for field in resolve(operation[side], operation[side]).get("properties", ()):
                    yield f"{side} {name} {field}"


def doctor_codes():
    for file in ROOT.glob("[gs]*/nexusgw*/**/*.py"):
        yield from (f"finding {code}" for code in re.findall(r'Code\(\s*"(\w+)"', file.read_text()))


def temporal_names(gateway):
    """Running workflows name these in their histories."""
    for state in get_args(ClosedState):
        yield f"workflow {_TYPE_PREFIX}{state} on {COMPLETION_QUEUE}"
    for worker in (worker for service in gateway.services for worker in service.workers):
        for kind in worker.workflows:
            name = workflow._Definition.must_from_class(kind).name
            yield f"workflow {name} on {worker.task_queue}"
        for function in worker.activities:
            name = activity._Definition.must_from_callable(function).name
            yield f"activity {name} on {worker.task_queue}"


async def metrics(gateway):
    """A scrape shows no labels for a metric that has no series yet, so its object is asked."""
    with patch("nexusgw.server.http.metrics.exposition", wraps=counted.exposition) as exposition:
        scraped = (await gateway.get("/metrics")).body.decode()
    labels = {gauge.name: gauge._labelnames for gauge in exposition.call_args.args[0]}
    for each in vars(counted).values():
        if isinstance(each, Counter | Histogram):
            labels[each._name] = each._labelnames
    for name in re.findall(r"# TYPE (nexusgw_\w+)", scraped):
        yield f"metric {name}"
        for label in labels[name.removesuffix("_total")]:
            yield f"metric {name} {label}"


def migrations():
    """A database that has run one never runs it again, so its text is fixed."""
    for file in ROOT.glob("[gs]*/nexusgw*/**/migrations/**/*.sql"):
        digest = hashlib.sha256(file.read_text().encode()).hexdigest()[:12]
        yield f"migration {file.relative_to(ROOT).as_posix()} {digest}"


async def surface(folder):
    app, replies = nexusgw.App(runs=scenario.app.runs), await reply_fields(folder)
    async with in_process(app, f"sqlite:///{folder}/gateway.db", task_queue="task-q") as gateway:
        parts = gateway.parts
        return {
            *python_api(),
            *fixtures(),
            *commands(),
            *declarations(),
            *(f"variable NEXUSGW_{name.upper()}" for name in _NOT_SETTINGS),
            *routes(parts),
            *admin_requests(),
            *replies,
            *headers(),
            *[line async for line in operations(parts)],
            *doctor_codes(),
            *temporal_names(parts),
            *[line async for line in metrics(gateway)],
            *migrations(),
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        RECORD.write_text("".join(f"{line}\n" for line in sorted(asyncio.run(surface(folder)))))
