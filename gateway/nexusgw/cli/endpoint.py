"""`endpoint`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from nexusgw.cli.api import DEFAULT_URL, Api, AsJson, Url
from nexusgw.cli.catalogue import print_operations
from nexusgw.cli.files import read_document, read_text
from nexusgw.cli.output import CommandError, Exit, complain, print_json, print_record, print_table
from nexusgw.cli.target_flags import (
    Credential,
    DescriptorSet,
    OpenApi,
    TargetFlags,
    TargetGrpc,
    TargetHttp,
    TargetUrl,
    Tls,
    embed_files,
)
from nexusgw.client.paths import segment

commands = Typer(name="endpoint", help="Manage endpoints.", no_args_is_help=True)

Description = Annotated[str | None, Option()]
Policy = Annotated[
    list[str] | None,
    Option(metavar="SERVICE/OPERATION:FIELD=VALUE", help="Such as payments/*:retention=30d."),
]
Poll = Annotated[
    str | None, Option(metavar="QUEUE", help="Also take calls from this task queue. '' stops that.")
]
PollKey = Annotated[
    str | None, Option(metavar="NAME", help="The API key that polled calls act as.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would change, and change nothing.")]

_DECLARED = ("name", "description", "target", "policies", "webhooks")


@commands.command("list")
def list_(url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """List endpoints."""
    found = list(Api(url).items("/admin/endpoints"))
    if as_json:
        return print_json(found)
    rows = (
        (e["name"], e["id"], e["version"], e["target"]["type"], e["description"]) for e in found
    )
    return print_table(("Name", "ID", "Version", "Target", "Description"), rows)


@commands.command()
def show(name: str, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Show an endpoint, with an example input for each operation."""
    api = Api(url)
    _print_endpoint(api.json("GET", _path(name)), as_json)
    if not as_json:
        print_operations(api, name)


@commands.command()
def create(
    name: str,
    target_url: TargetUrl = None,
    target_http: TargetHttp = None,
    openapi: OpenApi = None,
    target_grpc: TargetGrpc = None,
    descriptor_set: DescriptorSet = None,
    tls: Tls = None,
    credential: Credential = None,
    description: Description = None,
    policy: Policy = None,
    poll: Poll = None,
    poll_key: PollKey = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Create an endpoint. With no target it serves the app's handlers, under its own policies.

    Workflow targets, webhooks and header rules are declared in a file: see `apply`.
    """
    flags = TargetFlags(
        target_url, target_http, openapi, target_grpc, descriptor_set, tls, credential
    )
    target = flags.laid_over({"type": "python"})
    policies = _with_policies({}, policy)
    spec = {"name": name, "description": description or "", "target": target, "policies": policies}
    spec |= _with_polling({}, poll, poll_key)
    _print_endpoint(Api(url).json("POST", "/admin/endpoints", spec), as_json)


@commands.command()
def update(
    name: str,
    new_name: Annotated[str | None, Option("--name", help="Rename it. It keeps its ID.")] = None,
    target_url: TargetUrl = None,
    target_http: TargetHttp = None,
    openapi: OpenApi = None,
    target_grpc: TargetGrpc = None,
    descriptor_set: DescriptorSet = None,
    tls: Tls = None,
    credential: Credential = None,
    description: Description = None,
    policy: Policy = None,
    poll: Poll = None,
    poll_key: PollKey = None,
    version: Annotated[int | None, Option(help="Refuse unless it is at this version.")] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Change an endpoint. A policy field with no value is removed."""
    api = Api(url)
    old = api.json("GET", _path(name))
    changes = {"name": new_name, "description": description, "version": version}
    spec = {field: old[field] for field in (*_DECLARED, "version") if field in old}
    spec |= {field: value for field, value in changes.items() if value is not None}
    spec |= _with_polling(old, poll, poll_key)
    spec["policies"] = _with_policies(old["policies"], policy)
    flags = TargetFlags(
        target_url, target_http, openapi, target_grpc, descriptor_set, tls, credential
    )
    spec["target"] = flags.laid_over(old["target"])
    _print_endpoint(api.json("PUT", _path(old["id"]), spec), as_json)


@commands.command()
def delete(name: str, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Delete an endpoint. Its open operations still finish."""
    api = Api(url)
    old = api.json("GET", _path(name))
    api.json("DELETE", _path(old["id"]), version=old["version"])
    if as_json:
        print_json(old)
    else:
        print(f"Deleted {old['name']}.")


@commands.command()
def apply(
    file: Annotated[str, Argument(help="YAML, JSON or TOML, with a list named `endpoints`.")],
    dry_run: DryRun = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Create or update the endpoints that a file declares. Others are left alone."""
    document = read_document(file)
    if not isinstance(document, dict) or "endpoints" not in document:
        raise CommandError(f"{file} must hold a list named `endpoints`.", Exit.USAGE)
    for declared in document["endpoints"] if isinstance(document["endpoints"], list) else ():
        embed_files(declared, Path(file).parent)
    _print_steps(Api(url).json("POST", "/admin/apply", {**document, "dry_run": dry_run}), as_json)


@commands.command()
def sync(
    names: Annotated[list[str] | None, Argument(help="Default: all endpoints.")] = None,
    dry_run: DryRun = False,
    take_over: Annotated[
        bool, Option("--take-over", help="Repoint Temporal's endpoint of the same name.")
    ] = False,
    temporal_key_file: Annotated[
        str | None, Option(metavar="FILE", help="Put this API key in the URL. - is standard input.")
    ] = None,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Create or update the endpoints in Temporal's registry, so that workflows can call them."""
    request = {
        "endpoints": names or [],
        "dry_run": dry_run,
        "take_over": take_over,
        "temporal_key": read_text(temporal_key_file).strip() if temporal_key_file else None,
    }
    _print_steps(Api(url).json("POST", "/admin/sync", request), as_json)


def _print_steps(report: dict[str, Any], as_json: bool) -> None:
    steps = report["endpoints"]
    if as_json:
        print_json(report)
    else:
        columns = ("Name", "Would do" if report["dry_run"] else "Done", "")
        # A command is no use unless it can be copied whole, so it stands under the table.
        manual = [step for step in steps if step["action"] == "manual"]
        rows = ((s["name"], s["action"], "" if s in manual else s["note"]) for s in steps)
        print_table(columns, rows)
        for step in manual:
            print(f"\n{step['name']}: {step['note']}")
        for step in steps:
            _name_left_out(step)
    if any(step["action"] in ("conflict", "manual") for step in steps):
        raise CommandError("Some endpoints were left as they are.")


def _print_endpoint(endpoint: dict[str, Any], as_json: bool) -> None:
    if as_json:
        return print_json(endpoint)
    target = endpoint["target"]
    target |= dict.fromkeys(target.keys() & {"descriptor_set", "document"}, "stored")
    print_record(endpoint | {"left_out": None}, as_json)
    return _name_left_out(endpoint)


def _name_left_out(endpoint: dict[str, Any]) -> None:
    for operation, reason in endpoint.get("left_out", {}).items():
        complain(f"{endpoint['name']} leaves out {operation}, because {reason}.")


def _with_polling(old: dict[str, Any], poll: str | None, key: str | None) -> dict[str, Any]:
    if poll == "":
        return {}
    fields = {
        "poll": poll or old.get("poll"),
        "poll_key": old.get("poll_key") if key is None else key,
    }
    return {name: value for name, value in fields.items() if value}


def _with_policies(policies: dict[str, Any], edits: list[str] | None) -> dict[str, Any]:
    for edit in edits or ():
        target, equals, value = edit.rpartition("=")
        pattern, colon, field = target.rpartition(":")
        if not equals or not colon:
            raise CommandError(
                f"Write a policy as SERVICE/*:FIELD=VALUE, not {edit!r}.", Exit.USAGE
            )
        field, value = field.strip(), value.strip()
        is_list = field == "allowed_namespaces" and value
        fields = {**policies.get(pattern, {}), field: value.split(",") if is_list else value}
        policies = {**policies, pattern: {name: v for name, v in fields.items() if v != ""}}
    return {pattern: fields for pattern, fields in policies.items() if fields}


def _path(id_or_name: str) -> str:
    return f"/admin/endpoints/{segment(id_or_name)}"
