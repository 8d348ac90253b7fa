"""Where HTTP callers' callbacks go."""

from aiohttp import web

from tests.chaos.journal import Arrived, Read, outcome_in

CALLBACK_HEADER = "Chaos-Callback"
"""Holds `OPERATION/COPY`."""


class Receivers:
    def __init__(self, receiver, journal):
        self.down = False
        self._receiver, self._journal = receiver, journal
        self._failed = set()
        receiver.answers = dict.fromkeys(["/accepts", "/fails-once", "/refuses"], self._answer)

    def url_that(self, behaviour):
        return f"{self._receiver.url}/{behaviour.replace(' ', '-')}"

    async def _answer(self, request):
        self._receiver.requests.clear()  # The journal has what matters, and bodies can be large.
        callback, state = request.headers[CALLBACK_HEADER], request.headers["Nexus-Operation-State"]
        name = callback.partition("/")[0]
        self._journal.write(Read(name, "callback", outcome_in(state, request.body.decode())))
        if self.down or (request.path == "/fails-once" and callback not in self._failed):
            self._failed.add(callback)
            return web.Response(status=503)
        if request.path == "/refuses":
            return web.Response(status=410)
        self._journal.write(Arrived(callback))
        return web.Response()
