"""A search for operations, as the API and the console both take it."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal

from nexusgw.ledger.records import Operation
from nexusgw.ledger.tables.search import Filter
from nexusgw.server.gateway import Gateway
from nexusgw.server.http.paging import Paged

# An ID as copied from a log or a message: with its field's name, in quotes, or before a comma.
_PASTED = re.compile(r"""(?:"?\w+_id(?:=|": ?))?["'`“‘]?(.+?)["'`”’]?[,.]?""")  # noqa: RUF001


class Search(Paged):
    q: str | None = None
    request_id: str | None = None
    workflow_id: str | None = None
    endpoint: str | None = None
    caller: str | None = None
    state: Literal["running", "succeeded", "failed", "canceled"] | None = None
    waiting: bool = False
    since: datetime | None = None
    until: datetime | None = None

    @property
    def text(self) -> str | None:
        return (self.q or "").strip() or None

    async def run(self, gateway: Gateway) -> list[Operation]:
        """One more than the limit, if there is another page."""
        registry, endpoint = gateway.registry, None
        if name := self.endpoint:  # A deleted endpoint's operations are still found by its ID.
            endpoint = await registry.find(name) or await registry.resolve(name)
        filter = Filter(
            text=self.text,
            request_id=self.request_id or None,
            workflow_id=self.workflow_id or None,
            endpoint_id=endpoint.id if endpoint else None,
            caller=(self.caller or "").strip() or None,
            state=self.state,
            waiting=self.waiting,
            since=_milliseconds(self.since),
            until=_milliseconds(self.until),
        )
        search = gateway.ledger.operations.search
        found = await search(filter, self.before_id, self.limit + 1)
        if not found and (pasted := _PASTED.fullmatch(self.text or "")) and pasted[1] != self.text:
            found = await search(replace(filter, text=pasted[1]), self.before_id, self.limit + 1)
        return found


def _milliseconds(time: datetime | None) -> int | None:
    """A time with no zone is UTC, as all that the gateway shows."""
    return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000) if time else None
