"""What the built-in services add to the console."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from aiohttp import web

from nexusgw.base import services
from nexusgw.base.roles import Role
from nexusgw.ledger.records import Operation

if TYPE_CHECKING:
    from nexusgw.server.console.visit import Visit

PageHandler = Callable[["Visit"], Awaitable[web.Response]]
Page = tuple[str, str, Role, PageHandler]
"""An HTTP method, a path, the least role that may ask for it, and its handler."""


class ConsoleSection(NamedTuple):
    """A service's entry in the console's menu, which leads to `/console/{path}`."""

    path: str
    title: str
    pages: Sequence[Page]
    """Their paths continue the section's. The menu leads to the first."""
    categories: Mapping[str, tuple[str, str]] = {}
    """For each category of the service's dead letters, a title and what to do about one."""
    find: Callable[["Visit", str], Awaitable[Mapping[str, str]]] | None = None
    """The service's pages for an ID from the search box, as addresses by label."""
    links: Callable[[Operation], Mapping[str, str]] = lambda _: {}
    """The service's pages about an operation on the built-in endpoint, likewise."""

    @property
    def role(self) -> Role:
        """Who sees it in the menu."""
        _, _, role, _ = self.pages[0]
        return role


@cache
def sections() -> Sequence[ConsoleSection]:
    return services.parts("pages", "SECTION")
