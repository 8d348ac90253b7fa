"""The public surface, one promise to a line. `python -m tests.released.surface` records it."""

import asyncio
import dataclasses
import hashlib
import inspect
import re
import tempfile
from operator import attrgetter
from pathlib import Path
from typing import get_args

import typer
from pydantic import BaseModel
from temporalio import activity, workflow

import nexusgw
from harness.gateways import ROOT, in_process
from nexusgw.base.settings import _NOT_SETTINGS, all_settings
from nexusgw.cli.main import cli
from nexusgw.server.console.routes import ConsoleRoutes
from nexusgw.server.http.server import application
from tests.released import scenario

RECORD = Path(__file__).with_name("surface.txt")


def python_api():
    kit = [f"testing.{name}" for name in nexusgw.testing.__all__]
    for name in [*nexusgw.__all__, *kit]:
        member = attrgetter(name)(nexusgw)
        yield f"python {name}"
        if inspect.isfunction(member) or dataclasses.is_dataclass(member):
            yield from _parameters(name, member)
        for attribute, value in vars(member).items():
            if not attribute.startswith("_") and inspect.isfunction(value):
                yield f"python {name}.{attribute}"
                yield from _parameters(f"{name}.{attribute}", value)
            elif isinstance(value, property):
                yield f"python {name}.{attribute}"


def _parameters(name, function):
    for position, p in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if p.kind is p.KEYWORD_ONLY else f"position {position}"
        if p.name != "self":
            yield f"python {name}({p.name}) {place}"
        if p.default is not p.empty:
            yield f"python {name}({p.name}) optional"


def commands(command=None, path="nexusgw"):
    command = command or typer.main.get_command(cli)
    yield f"command {path}"
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    yield from (f"command {path} <argument {n}>" for n, _ in enumerate(arguments, 1))
    for option in (p for p in command.params if p not in arguments):
        yield from (f"command {path} {flag}" for flag in (*option.opts, *option.secondary_opts))
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def settings(model, prefix=""):
    for name, field in model.model_fields.items():
        yield f"setting {prefix}{name}"
        for section in _models_in(field.annotation):
            yield from settings(section, f"{prefix}{name}.")


def _models_in(hint):
    if inspect.isclass(hint) and not get_args(hint) and issubclass(hint, BaseModel):
        yield hint
    for argument in get_args(hint):
        yield from _models_in(argument)


def routes(gateway):
    app = application(gateway)
    app.add_routes(ConsoleRoutes(gateway).routes())
    for route in app.router.routes():
        path = route.resource.canonical
        # The console's pages are linked to. Its forms and files are its own business.
        is_page = route.method == "GET" and "/static" not in path
        if route.method != "HEAD" and (is_page or not path.startswith("/console")):
            yield f"route {route.method} {path}"


def temporal_names(gateway):
    """Running workflows name these in their histories."""
    for worker in (worker for service in gateway.services for worker in service.workers):
        for kind in worker.workflows:
            name = workflow._Definition.must_from_class(kind).name
            yield f"workflow {name} on {worker.task_queue}"
        for function in worker.activities:
            name = activity._Definition.must_from_callable(function).name
            yield f"activity {name} on {worker.task_queue}"


async def metrics(gateway):
    for name in re.findall(r"# TYPE (nexusgw_\w+)", (await gateway.get("/metrics")).body.decode()):
        yield f"metric {name}"


def migrations():
    """A database that has run one never runs it again, so its text is fixed."""
    for file in ROOT.glob("[gs]*/nexusgw*/**/migrations/*/*.sql"):
        digest = hashlib.sha256(file.read_text().encode()).hexdigest()[:12]
        yield f"migration {file.relative_to(ROOT).as_posix()} {digest}"


async def surface(folder):
    app = nexusgw.App(runs=scenario.app.runs)
    async with in_process(app, f"sqlite:///{folder}/gateway.db", task_queue="task-q") as gateway:
        parts = gateway.parts
        operations = await parts.targets.of(await parts.registry.resolve("main")).describe()
        return {
            *python_api(),
            *commands(),
            *settings(all_settings()),
            *(f"variable NEXUSGW_{name.upper()}" for name in _NOT_SETTINGS),
            *routes(parts),
            *(f"operation {each.service}/{each.operation}" for each in operations),
            *temporal_names(parts),
            *[line async for line in metrics(gateway)],
            *migrations(),
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        RECORD.write_text("".join(f"{line}\n" for line in sorted(asyncio.run(surface(folder)))))
