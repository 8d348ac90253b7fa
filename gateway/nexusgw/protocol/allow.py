"""Which outside addresses the gateway may reach."""

import re
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address
from typing import Self

from yarl import URL

_RULE = re.compile(r"(\w+://)(\*\.)?(\[[^]]+\]|[^/:*@?#]+)(:\*|:[0-9]+)?(/[^*?#]*)?")
_METADATA_V6 = ip_address("fd00:ec2::254")  # The one cloud metadata address that is not link-local.


@dataclass(frozen=True, slots=True)
class AllowRule:
    """`scheme://host[:port][/path]`. The host may begin with `*.`, and the port may be `*`."""

    url: URL
    subdomains: bool
    any_port: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _RULE.fullmatch(text.strip())
        if match is None:
            raise ValueError(
                "expected a URL such as https://hooks.example.com or https://*.example"
            )
        scheme, star, host, port, path = match.groups(default="")
        any_port = port == ":*"
        return cls(URL(f"{scheme}{host}{'' if any_port else port}{path}"), bool(star), any_port)

    def matches(self, url: URL) -> bool:
        host, ours = url.raw_host or "", self.url.raw_host or ""
        prefix = self.url.path.rstrip("/") + "/"
        return (
            url.scheme == self.url.scheme
            and (host.endswith("." + ours) if self.subdomains else host == ours)
            and (self.any_port or url.port == self.url.port)
            and (url.path + "/").startswith(prefix)
            # A server that decodes before it resolves would leave the prefix, if there is one.
            and (prefix == "/" or ".." not in re.split(r"[/\\]", url.path))
        )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def may_resolve_to(address: str, *, loopback: bool) -> bool:
    """Whether an allowed name may stand for this address.

    Private ranges pass, since that is where a company's own hosts are. This machine and the
    cloud's metadata service do not: whoever controls a DNS record must not gain them.
    """
    ip = ip_address(address)
    if isinstance(ip, IPv6Address) and ip.ipv4_mapped:
        ip = ip.ipv4_mapped
    if ip.is_loopback:
        return loopback
    return not (ip.is_link_local or ip.is_multicast or ip.is_unspecified or ip == _METADATA_V6)
