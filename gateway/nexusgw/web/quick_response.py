"""A reply that skips aiohttp's general preparation, which is a tenth of a recorded call."""

from aiohttp import HttpVersion11, web
from aiohttp.abc import AbstractStreamWriter
from aiohttp.helpers import rfc822_formatted_time


class QuickResponse(web.Response):
    """Bytes, with no cookies or compression. Only the usual exchange takes the short way."""

    async def prepare(self, request: web.BaseRequest) -> AbstractStreamWriter | None:
        if (
            not (request.keep_alive and request.version == HttpVersion11)
            or request.method == "HEAD"
        ):
            return await super().prepare(request)
        body, headers, writer = self._body, self._headers, request.writer
        assert isinstance(body, bytes)
        headers["Content-Length"], headers["Date"] = str(len(body)), rfc822_formatted_time()
        self._keep_alive = self._eof_sent = True  # So `write_eof` has nothing left to do.
        await writer.write_headers(f"HTTP/1.1 {self._status} {self._reason}", headers)
        await writer.write_eof(body)
        return writer
