"""A forward proxy on loopback."""

import re

from harness.children import Child
from harness.names import accepts, free_port


class Tinyproxy(Child):
    def __init__(self, folder, user, password):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        lines = [f"Port {self.port}", "Listen 127.0.0.1", "LogLevel Connect", "Timeout 60"]
        (config := folder / "tinyproxy.conf").write_text(
            "\n".join([*lines, f"BasicAuth {user} {password}", ""])
        )
        super().__init__(["tinyproxy", "-d", "-c", config], folder / "tinyproxy.log")

    async def ready(self):
        return accepts(self.port)

    def asked_for(self, url):
        """The methods of the requests that it has had for that URL's host and port."""
        address = re.escape(url.rpartition("/")[2])
        return re.findall(rf"Request \(.*\): (\w+) (?:http://)?{address}\b", self.output)
