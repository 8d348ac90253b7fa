"""What the author of a pipeline may have it do. A pipeline gives nobody more than they had."""

from nexusrpc import HandlerError

from nexusgw.extension.protocol import bad_request, quoted, unauthorized
from nexusgw.extension.service import Host
from nexusgw_services.pipeline.contract import Definition
from nexusgw_services.pipeline.settings import PipelineSettings
from nexusgw_services.pipeline.targets import Http, Nexus, PipelineTarget, Slack
from nexusgw_services.pipeline.versions import Version


def with_own_key(host: Host, definition: Definition) -> Definition:
    """A `nexus` target that names no key calls as its author."""
    author = host.principal()
    if author.name is None or author.caller.claims:
        return definition
    targets = {
        name: target | {"key": author.name}
        if target.get("type") == "nexus" and target.get("key") is None
        else target
        for name, target in definition.targets.items()
    }
    return definition.model_copy(update={"targets": targets})


def check_targets(host: Host, version: Version) -> None:
    for name, target in version.targets.items():
        try:
            _check_address(host, target)
            _check_rights(host, target, version.definition.organisation_id)
        except HandlerError as error:
            raise HandlerError(f"Target {quoted(name)}: {error.message}", type=error.type) from None


def _check_address(host: Host, target: PipelineTarget) -> None:
    if isinstance(target, Http):
        host.outbound.check(target.url, "URL")
    if isinstance(target, Slack):
        host.outbound.check(
            host.settings_of(PipelineSettings).pipeline.slack_url, "address of Slack"
        )
        if target.token is None:
            raise bad_request("Give a token. Connectors are only for pipelines in MongoDB.")


def _check_rights(host: Host, target: PipelineTarget, organisation: str) -> None:
    author = host.principal()
    # A JWT expires, and nothing would tell the pipeline that its author has left the company.
    if author.caller.claims and isinstance(target, Nexus) and not (author.admin and target.key):
        raise unauthorized(
            "It cannot call as a JWT's holder. An admin may name an API key in `key`."
        )
    if author.admin:
        return
    if isinstance(target, Nexus) and target.key != author.name:
        raise unauthorized(f"Only an admin may name another API key than {author.name!r}.")
    lent = host.settings_of(PipelineSettings).pipeline.secrets.get(organisation, ())
    if any(secret not in lent for secret in target.secrets()):
        raise unauthorized(
            "Its secret is not one of this organisation's. "
            "Ask the gateway's operator to add it to pipeline.secrets."
        )
