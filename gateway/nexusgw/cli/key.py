"""`key`."""

from typing import Annotated, Any

from typer import Option, Typer

from nexusgw.cli.api import DEFAULT_URL, Api, AsJson, Url
from nexusgw.cli.output import CommandError, Exit, complain, print_json, print_table
from nexusgw.client.paths import segment

commands = Typer(name="key", help="Manage API keys.", no_args_is_help=True)


@commands.command()
def create(
    name: str,
    allow: Annotated[
        list[str] | None, Option(metavar="ENDPOINT/SERVICE/OPERATION", help="Any part may be *.")
    ] = None,
    organisation: Annotated[list[str] | None, Option(metavar="ID", help="For pipelines.")] = None,
    role: Annotated[str | None, Option(help="viewer, operator or admin.")] = None,
    admin: Annotated[bool, Option("--admin", help="Allow everything, as --role admin.")] = False,
    temporal: Annotated[
        bool, Option("--temporal", help="A Temporal cluster will hold it.")
    ] = False,
    database: Annotated[
        str | None, Option(metavar="URL", help="Write straight to this database, with no gateway.")
    ] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Create an API key, and print its secret."""
    spec = {
        "name": name,
        "allow": allow or [],
        "organisations": organisation or [],
        "admin": admin,
        "temporal": temporal,
    } | ({} if role is None else {"role": role})
    import asyncio

    if database is None:
        _print_secret(Api(url).json("POST", "/admin/keys", spec), as_json)
    else:
        _print_secret({**spec, "secret": asyncio.run(_create_in(database, spec))}, as_json)


@commands.command("list")
def list_(url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """List API keys and what they allow."""
    keys = list(Api(url).items("/admin/keys"))
    if as_json:
        return print_json(keys)
    fields = ("name", "active", "admin", "role", "temporal", "allow", "organisations")
    rows = ([key.get(field) for field in fields] for key in keys)
    return print_table([field.capitalize() for field in fields], rows, "There are no API keys.")


@commands.command()
def rotate(
    name: str,
    overlap: Annotated[str, Option(help="How long the old secret still works.")] = "24h",
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Give an API key a new secret. It keeps its operations and request IDs."""
    path = f"/admin/keys/{segment(name)}/rotate"
    _print_secret(Api(url).json("POST", path, {"overlap": overlap}), as_json)


@commands.command()
def revoke(name: str, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Stop all of an API key's secrets from working."""
    key = Api(url).json("DELETE", f"/admin/keys/{segment(name)}")
    if as_json:
        print_json(key)
    else:
        print(f"Revoked {key['name']}.")


def _print_secret(key: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(key)
    else:
        complain(f"The secret of {key['name']}. Store it now: it is not shown again.")
        print(key["secret"])


async def _create_in(database: str, fields: dict[str, Any]) -> str:
    from nexusrpc import HandlerError
    from pydantic import ValidationError

    from nexusgw.base.settings import SetupError
    from nexusgw.base.tasks import Outage
    from nexusgw.protocol.errors import describe_invalid
    from nexusgw.registry.keyring import Keyring
    from nexusgw.registry.keys import KeySpec
    from nexusgw.registry.registry import Registry
    from nexusgw.store.connect import open_database

    try:
        spec = KeySpec(**fields)
        opened = await open_database(database)
        try:
            registry = Registry(opened)
            await registry.ensure_built_in()
            _, secret = await Keyring(opened, registry).create(spec, "(database)")
        finally:
            await opened.close()
    except ValidationError as error:
        raise CommandError(f"{describe_invalid(error)}.", Exit.USAGE) from None
    except (HandlerError, Outage, SetupError) as error:
        raise CommandError(str(error), Exit.REFUSED) from None
    return secret
