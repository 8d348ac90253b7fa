"""Lists, a page at a time. A page is `{items, next}`, and `next` is the cursor of the one after."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from aiohttp import web
from pydantic import Field

from nexusgw.base.settings import Section
from nexusgw.protocol.errors import bad_request
from nexusgw.server.http.bodies import json_response

T = TypeVar("T")


class Paged(Section):
    cursor: str = ""
    limit: int = Field(100, ge=1, le=1000)

    @property
    def before_id(self) -> int | None:
        if not self.cursor:
            return None
        if not self.cursor.isdecimal() or len(self.cursor) > 19 or int(self.cursor) >= 2**63:
            raise bad_request("The cursor must be the `next` of an earlier page.")
        return int(self.cursor)

    def response(
        self, found: Sequence[T], cursor_of: Callable[[T], object], view: Callable[[T], Any]
    ) -> web.Response:
        """`found` holds one more than the limit if there is another page."""
        items = found[: self.limit]
        cursor = str(cursor_of(items[-1])) if len(found) > self.limit else None
        return json_response({"items": [view(item) for item in items], "next": cursor})
