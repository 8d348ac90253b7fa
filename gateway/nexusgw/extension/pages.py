"""What a service writes its console pages with."""

from nexusgw.server.console.formats import url
from nexusgw.server.console.rendering import failure_of, redirect
from nexusgw.server.console.visit import ConsoleSection, Visit
