"""The command tree."""

import codecs
import io
import json
import sys
from typing import Annotated

import typer

from nexusgw.base import services
from nexusgw.cli import (
    call,
    callback,
    catalogue,
    doctor,
    endpoint,
    erase,
    key,
    operation,
    pausing,
    servers,
    webhook,
)
from nexusgw.cli.output import CommandError, complain

cli = typer.Typer(
    help="A Nexus gateway for Temporal.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    servers.dev,
    servers.serve,
    servers.worker,
    servers.migrate,
    call.call,
    erase.erase,
    doctor.doctor,
):
    cli.command()(command)
operation.commands.command("erase")(erase.erase_operation)
endpoint.commands.command()(catalogue.export)
endpoint.commands.command("pause")(pausing.pause_endpoint)
endpoint.commands.command("resume")(pausing.resume_endpoint)
operation.commands.command("pause")(pausing.pause_operation)
operation.commands.command("resume")(pausing.resume_operation)
for group in (endpoint, operation, callback, key, webhook):
    cli.add_typer(group.commands)
for commands in services.parts("commands", "commands"):
    cli.add_typer(commands)


def _as_json_escapes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


def _print_any_text() -> None:
    """An ASCII locale is one that nobody chose, so it gets UTF-8. Others get escapes if need be."""
    codecs.register_error("json", _as_json_escapes)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_ascii = codecs.lookup(stream.encoding).name == "ascii"
            stream.reconfigure(encoding="utf-8" if is_ascii else None, errors="json")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"nexusgw {version('nexusgw')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    _print_any_text()
    try:
        cli(prog_name="nexusgw")
    except CommandError as error:
        complain(str(error))
        sys.exit(error.status)
