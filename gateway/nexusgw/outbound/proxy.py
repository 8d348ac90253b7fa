"""The forward proxy that `outbound.proxy` names."""

from yarl import URL

from nexusgw.base.settings import Proxy, SetupError
from nexusgw.outbound.urls import basic
from nexusgw.protocol.allow import AllowRule


class ForwardProxy:
    def __init__(self, declared: Proxy) -> None:
        self.url = URL(declared.url)
        self._credential = declared.credential
        self._exceptions = [AllowRule.parse(rule) for rule in declared.exceptions]
        self._pair()  # A bad secret stops the start, not the first call.

    def serves(self, url: URL) -> bool:
        return not any(rule.matches(url) for rule in self._exceptions)

    def authorization(self) -> str | None:
        pair = self._pair()
        return pair and basic(pair.encode())

    def url_with_credential(self) -> URL:
        """Only in this form does aiohttp present it both for plain HTTP and for a tunnel."""
        if (pair := self._pair()) is None:
            return self.url
        user, _, password = pair.encode().decode("latin-1").partition(":")  # As aiohttp encodes it.
        return self.url.with_user(user).with_password(password)

    def _pair(self) -> str | None:
        pair = self._credential.read() if self._credential else None
        if pair is not None and ":" not in pair:
            raise SetupError("The secret of outbound.proxy.credential must hold USER:PASSWORD.")
        return pair
