"""What a service writes its console pages with."""

from nexusgw.server.console.formats import url
from nexusgw.server.console.rendering import redirect, status_and_message
from nexusgw.server.console.sections import ConsoleSection
from nexusgw.server.console.visit import Visit
