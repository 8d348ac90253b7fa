"""`webhook`."""

import time
import uuid
from typing import Annotated

from typer import Argument, Option, Typer

from nexusgw.cli.api import DEFAULT_URL, Api, Url, require_success
from nexusgw.cli.files import read_bytes
from nexusgw.cli.output import CommandError, Exit
from nexusgw.client.paths import segment

commands = Typer(name="webhook", help="Try a webhook.", no_args_is_help=True)


@commands.command()
def send(
    name: Annotated[str, Argument(metavar="[ENDPOINT/]NAME")],
    file: Annotated[str, Argument(help="The event's body, or - for standard input.")],
    event_id: Annotated[
        str | None, Option("--id", help="For an ID that goes in a header. Default: random.")
    ] = None,
    event_type: Annotated[
        str | None, Option("--type", help="For a type that goes in a header.")
    ] = None,
    content_type: Annotated[str, Option()] = "application/json",
    url: Url = DEFAULT_URL,
) -> None:
    """Sign a sample event as its provider would, and post it to the gateway.

    The webhook's secret is read here, from the variable or file that its declaration names.
    """
    from nexusgw.base.sections import SetupError
    from nexusgw.base.webhooks import InHeader, Webhook
    from nexusgw.server.webhooks.signatures import sign

    api, body = Api(url), read_bytes(file)
    endpoint, name = ["main", *name.split("/", 1)][-2:]
    declared = api.json("GET", f"/admin/endpoints/{segment(endpoint)}").get("webhooks", {})
    if name not in declared:
        known = ", ".join(declared) or "none"
        raise CommandError(f"Unknown webhook {name!r}. Those of {endpoint}: {known}.", Exit.USAGE)
    webhook, headers = Webhook.model_validate(declared[name]), {"content-type": content_type}

    if isinstance(webhook.signed_id_place, InHeader):
        headers[webhook.signed_id_place.header] = str(uuid.uuid4())
    for flag, text, place in (
        ("--id", event_id, webhook.id_place),
        ("--type", event_type, webhook.type_place),
    ):
        if isinstance(place, InHeader) and (text or flag == "--id"):
            headers[place.header] = text or str(uuid.uuid4())
        elif text:
            raise CommandError(f"Leave out {flag}, and set {place!r} in the file.", Exit.USAGE)
    try:
        headers |= sign(webhook, headers, body, time.time())
    except SetupError as error:
        raise CommandError(f"{error} This command needs it too.", Exit.USAGE) from None

    answer = api.post(f"/webhooks/{segment(endpoint)}/{segment(name)}", body, headers)
    if answer.status == 401:
        raise CommandError(
            "The gateway refused the signature. Is its secret this one?", Exit.REFUSED
        )
    require_success(answer)
    print("Accepted. See what came of it with: nexusgw operation list")
