"""The load balancer that compose.yaml uses."""

from harness.children import Child
from harness.gateways import ROOT, environment
from harness.names import accepts
from nexusgw.base.programs import conda_prefix

CADDY = "caddy=2.11"


class Proxy(Child):
    @classmethod
    async def create(cls, folder, port, gateway_ports):
        caddy = await conda_prefix(CADDY) / "bin" / "caddy"
        gateways = " ".join(f"127.0.0.1:{port}" for port in gateway_ports)
        env = {"HOST": "127.0.0.1", "PORT": str(port), "GATEWAYS": gateways}
        proxy = cls(
            [caddy, "run", "--config", ROOT / "deploy" / "Caddyfile"],
            folder / "proxy.log",
            env=environment() | env | {"XDG_DATA_HOME": str(folder)},
        )
        proxy.port = port
        return proxy

    async def ready(self):
        return accepts(self.port)
