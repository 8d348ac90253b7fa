"""What a service declares the role of a console page with."""

from nexusgw.server.console.roles import needs
