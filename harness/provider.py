"""npm's `oidc-provider`, and the proxy that ends TLS in front of it and of gateways."""

import asyncio
import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import platformdirs
import trustme

from harness.children import Child
from harness.gateways import environment
from harness.names import accepts, free_port
from harness.proxy import CADDY
from nexusgw.base.programs import conda_prefix

_SOURCE = Path(__file__).with_name("oidc_provider")
_OPTIONS = """{
    admin off
    auto_https off
    persist_config off
    servers {
        protocols h1 h2
    }
}
"""


class OidcProvider(Child):
    @classmethod
    async def create(cls, folder, issuer, client, accounts):
        """`accounts` holds the claims of each name that may sign in."""
        script, port = await asyncio.to_thread(_installed) / "provider.mjs", free_port()
        given = {"issuer": issuer, "port": port, "client": client, "accounts": accounts}
        provider = cls(["node", script, json.dumps(given)], folder / "provider.log")
        provider.port = port
        return provider

    async def ready(self):
        return accepts(self.port)


def _installed():
    """In the user's cache, on first use."""
    digest = hashlib.sha256((_SOURCE / "package-lock.json").read_bytes()).hexdigest()[:12]
    prefix = platformdirs.user_cache_path("nexusgw") / f"oidc-provider-{digest}"
    shutil.copytree(_SOURCE, prefix, dirs_exist_ok=True)
    if not (prefix / "node_modules" / ".package-lock.json").exists():
        subprocess.run(["npm", "ci", "--ignore-scripts", "--silent"], cwd=prefix, check=True)
    return prefix


class TlsProxy(Child):
    @classmethod
    async def create(cls, folder, upstreams):
        """`upstreams` holds, for each port to listen on, the ports that take turns behind it."""
        authority, pem, config = trustme.CA(), folder / "proxy.pem", folder / "Caddyfile"
        issued = authority.issue_cert("127.0.0.1", "console.localhost")
        issued.private_key_and_cert_chain_pem.write_to_path(pem)
        sites = [
            f"https://:{port} {{\n bind 127.0.0.1\n tls {pem} {pem}\n reverse_proxy "
            f"{' '.join(f'127.0.0.1:{n}' for n in behind)} {{\n lb_policy round_robin\n }}\n}}\n"
            for port, behind in upstreams.items()
        ]
        config.write_text(_OPTIONS + "".join(sites))
        caddy = await conda_prefix(CADDY) / "bin" / "caddy"
        env = environment() | {"XDG_DATA_HOME": str(folder)}
        proxy = cls([caddy, "run", "--config", config], folder / "tls-proxy.log", env=env)
        proxy.ports, proxy.ca_file = list(upstreams), folder / "ca.pem"
        authority.cert_pem.write_to_path(proxy.ca_file)
        return proxy

    async def ready(self):
        return all(map(accepts, self.ports))
