"""The role that a page needs."""

from dataclasses import dataclass

from aiohttp import web

from nexusgw.base.roles import Role
from nexusgw.server.console.visit import Page, Visit


@dataclass(frozen=True, slots=True)
class GuardedPage:
    role: Role
    page: Page

    async def __call__(self, visit: Visit) -> web.Response:
        visit.principal.require(self.role)
        return await self.page(visit)


def needs(role: Role, page: Page) -> Page:
    """A page for those who have this role, or a higher one."""
    return GuardedPage(role, page)
