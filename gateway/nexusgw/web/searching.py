"""A search for operations, as the API and the console both take it."""

from datetime import UTC, datetime
from typing import Literal

from nexusgw.gateway import Gateway
from nexusgw.ledger.records import Operation
from nexusgw.store.search import Filter
from nexusgw.web.paging import Paged


class Search(Paged):
    q: str | None = None
    request_id: str | None = None
    workflow_id: str | None = None
    endpoint: str | None = None
    caller: str | None = None
    state: Literal["running", "succeeded", "failed", "canceled"] | None = None
    since: datetime | None = None
    until: datetime | None = None

    @property
    def text(self) -> str | None:
        """`q`, without the spaces and quotes that come along when it is pasted from a log."""
        return (self.q or "").strip().strip('"') or None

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
            since=_milliseconds(self.since),
            until=_milliseconds(self.until),
        )
        return await gateway.store.operations.search(filter, self.before_id, self.limit + 1)


def _milliseconds(time: datetime | None) -> int | None:
    """A time with no zone is UTC, as all that the gateway shows."""
    return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000) if time else None
