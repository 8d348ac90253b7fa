"""gRPC to the outside, under the same rules as HTTP."""

import asyncio
import socket
import time
from pathlib import Path

import grpc
from yarl import URL

from nexusgw.base.settings import SetupError
from nexusgw.base.tasks import Tasks
from nexusgw.outbound.client import TIMEOUT_SECONDS, NotAllowed, OutboundClient, Unreachable
from nexusgw.outbound.proxy import ForwardProxy
from nexusgw.protocol import limits

_RESOLVE_SECONDS = 30
_DRAIN_SECONDS = 3600  # For calls that are still running on a channel that has been replaced.
# More than can be stored, since a reply that gRPC itself refuses looks like a rate limit.
_RECEIVED_BYTES = 4 * limits.BODY_BYTES
_State = grpc.ChannelConnectivity


class Channel:
    """One reused connection. gRPC is given checked addresses, and never resolves a name itself."""

    def __init__(
        self,
        outbound: OutboundClient,
        address: str,
        credentials: grpc.ChannelCredentials | None,
        server_name: str | None,
    ) -> None:
        self._outbound = outbound
        self._url = URL(f"grpc://{address}")
        self._credentials = credentials
        self._options = [
            ("grpc.default_authority", server_name or address),
            ("grpc.enable_http_proxy", 0),
            ("grpc.lb_policy_name", "round_robin"),
            ("grpc.max_receive_message_length", _RECEIVED_BYTES),
            ("grpc.initial_reconnect_backoff_ms", 200),
            ("grpc.max_reconnect_backoff_ms", 2000),
        ]
        self._channel: grpc.aio.Channel | None = None
        self._made_with: object = None
        self._resolve_at = 0.0
        self._draining = Tasks()

    async def connected(self) -> grpc.aio.Channel:
        """If this raises, nothing has been sent."""
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                channel = await self._resolved()
                while (state := channel.get_state(try_to_connect=True)) is not _State.READY:
                    if state in (_State.TRANSIENT_FAILURE, _State.SHUTDOWN):
                        raise ConnectionError
                    await channel.wait_for_state_change(state)
        except SetupError:
            raise Unreachable("the proxy's credential cannot be read") from None
        except OSError:
            self._resolve_at = 0
            raise Unreachable("the connection or its TLS handshake failed") from None
        return channel

    def retire(self) -> None:
        """Close the connection once its calls have ended."""
        if self._channel is not None:
            self._draining.spawn(self._channel.close(_DRAIN_SECONDS))
        self._channel = None

    async def _resolved(self) -> grpc.aio.Channel:
        if self._channel is not None and time.monotonic() < self._resolve_at:
            return self._channel
        if not self._outbound.allows(self._url):
            raise NotAllowed("the address is not in outbound.allow")
        proxy = self._outbound.proxy_for(self._url)
        peer = proxy.url if proxy else self._url
        options = [*self._options, *(_tunnel(proxy, self._url) if proxy else ())]
        found = await self._outbound.resolve(peer.raw_host or "", peer.port or 0)
        # One gRPC target cannot mix the two families.
        v4 = sorted(f"{r['host']}:{r['port']}" for r in found if r["family"] == socket.AF_INET)
        v6 = sorted(f"[{r['host']}]:{r['port']}" for r in found)
        addresses = f"ipv4:{','.join(v4)}" if v4 else f"ipv6:{','.join(v6)}"

        if self._channel is None or (addresses, options) != self._made_with:
            self.retire()
            self._channel = (
                grpc.aio.secure_channel(addresses, self._credentials, options)
                if self._credentials
                else grpc.aio.insecure_channel(addresses, options)
            )
        self._made_with = addresses, options
        self._resolve_at = time.monotonic() + _RESOLVE_SECONDS
        return self._channel


def _tunnel(proxy: ForwardProxy, to: URL) -> list[tuple[str, str]]:
    """gRPC's own `http_proxy` option would also obey the environment's `no_proxy`."""
    options = [("grpc.http_connect_server", to.raw_authority)]
    if authorization := proxy.authorization():
        options.append(("grpc.http_connect_headers", f"Proxy-Authorization:{authorization}"))
    return options


def tls_credentials(
    ca: Path | None, key: Path | None, cert: Path | None
) -> grpc.ChannelCredentials:
    return grpc.ssl_channel_credentials(
        *(file.read_bytes() if file else None for file in (ca, key, cert))
    )
