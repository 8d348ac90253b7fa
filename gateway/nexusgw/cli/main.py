"""The command tree."""

import sys

import typer

from nexusgw.base import services
from nexusgw.cli import call, catalogue, doctor, endpoint, key, operation, servers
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
    doctor.doctor,
):
    cli.command()(command)
endpoint.commands.command()(catalogue.export)
for group in (endpoint, operation, key):
    cli.add_typer(group.commands)
for commands in services.parts("commands", "commands"):
    cli.add_typer(commands)


def main() -> None:
    try:
        cli(prog_name="nexusgw")
    except CommandError as error:
        complain(str(error))
        sys.exit(error.status)
