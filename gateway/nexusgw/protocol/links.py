"""The `Nexus-Link` header: `<url>; type="..."`, several to a header."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from nexusrpc import Link

from nexusgw.protocol import limits
from nexusgw.protocol.errors import bad_request, quoted

_WORKFLOW_EVENT = "temporal.api.common.v1.Link.WorkflowEvent"
_LINK = re.compile(r"\s*<([^<>]+)>([^<>]*)")
_RUN = re.compile(r"temporal:///namespaces/([^/]+)/workflows/([^/]+)/([^/]+)/history")
_TYPE = re.compile(r';\s*type\s*=\s*"?([\w./-]+)', re.IGNORECASE)
_SENDABLE_TYPE = re.compile(r"[A-Za-z0-9_./]+")
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_ODD_AUTHORITY = re.compile(r"%[^@]*$|[\[\]].*@")

# Temporal splits the header at every comma and semicolon, even inside <>, so both are escaped.
_LEFT_ALONE = "%/:?#[]@!$&'()*+="


class WorkflowRun(NamedTuple):
    namespace: str
    id: str
    run_id: str


def linked_run(links: Iterable[Link]) -> WorkflowRun | None:
    """The first run of a workflow that a link leads to."""
    for link in links:
        if link.type == _WORKFLOW_EVENT and (path := _RUN.match(link.url)):
            return WorkflowRun(*map(unquote, path.groups()))
    return None


def parse_links(header: str) -> tuple[Link, ...]:
    links: list[Link] = []
    position = 0
    while position < len(header):
        link = _LINK.match(header, position)
        kind = link and _TYPE.search(link[2])
        if not link or not kind:
            raise bad_request(f'Nexus-Link must look like <url>; type="...", not {quoted(header)}.')
        try:
            urlsplit(link[1])
        except ValueError:
            raise bad_request(f"Nexus-Link holds {quoted(link[1])}, which is not a URL.") from None
        links.append(Link(url=link[1], type=kind[1]))
        position = link.end()
    if len(links) > limits.LINKS:
        raise bad_request(f"A request may carry at most {limits.LINKS} links.")
    return tuple(links)


def format_links(links: Iterable[Link]) -> str:
    """Empty if there is none to send."""
    return ", ".join(f'<{link.url}>; type="{link.type}"' for link in sendable(links))


def sendable(links: Iterable[Link]) -> list[Link]:
    """Escaped, and without any that Temporal would refuse: it drops a whole reply for one."""
    escaped = (
        Link(quote(link.url, safe=_LEFT_ALONE, errors="replace"), link.type) for link in links
    )
    return [link for link in escaped if _SENDABLE_TYPE.fullmatch(link.type) and _parses(link.url)]


def _parses(url: str) -> bool:
    """Whether Go's `url.Parse` takes it."""
    try:
        parts = urlsplit(url)
        parts.port  # noqa: B018
    except ValueError:
        return False
    seems_a_scheme = not parts.scheme and ":" in parts.path.partition("/")[0]
    odd_host = _ODD_AUTHORITY.search(parts.netloc)
    return bool(url) and not (seems_a_scheme or odd_host or _BAD_ESCAPE.search(url))


def workflow_link(namespace: str, workflow_id: str, run_id: str) -> Link:
    """A link to the first event of a run."""
    namespace, workflow_id = quote(namespace, safe=""), quote(workflow_id, safe="")
    return Link(
        url=f"temporal:///namespaces/{namespace}/workflows/{workflow_id}/{run_id}/history"
        "?referenceType=EventReference&eventID=1&eventType=WorkflowExecutionStarted",
        type=_WORKFLOW_EVENT,
    )
