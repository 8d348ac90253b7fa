"""Whether this process should be sent traffic, and if not, why."""

from nexusrpc import HandlerError

from nexusgw.base.log import log
from nexusgw.base.loops import Loop
from nexusgw.base.tasks import Outage
from nexusgw.store.database import Database
from nexusgw.temporal.connection import NamespaceMissing, Temporal

OK = "ok"

_STALLED_SECONDS = 30
_MISSING_NAMESPACE_ADVICE = (
    "Create it with `temporal operator namespace create`, or name another with --namespace."
)


class Health:
    """Each check is `ok` or a few words on what is wrong. A probe reads them, and does no I/O."""

    def __init__(self, database: Database, temporal: Temporal) -> None:
        self._database = database
        self._temporal = temporal
        self.checks = {"gateway": OK, "database": OK, "passes": OK}
        self.loops: list[Loop] = []
        if temporal.configured:
            self.checks["temporal"] = "connecting"

    async def check_database(self) -> None:
        try:
            await self._database.check()
        except Outage:
            self.checks["database"] = "down"
        else:
            self.checks["database"] = OK

    async def check_loops(self) -> None:
        """Without these passes, deadlines and callbacks stop, and a revoked key goes on working."""
        vital = (loop for loop in self.loops if loop.vital)
        stalled = ", ".join(loop.name for loop in vital if loop.stalled_for() > _STALLED_SECONDS)
        if stalled and self.checks["passes"] == OK:
            log.error("Background passes have stopped making progress: %s", stalled)
        self.checks["passes"] = f"stalled: {stalled}" if stalled else OK

    async def check_temporal(self) -> None:
        if not self._temporal.configured:
            return
        state = OK
        try:
            await self._temporal.ping()
        except HandlerError as error:
            if isinstance(error, NamespaceMissing):
                state, detail = "namespace not found", _MISSING_NAMESPACE_ADVICE
            else:
                state, detail = "down", str(error.__cause__ or "")
            if state != self.checks["temporal"]:
                log.warning("%s %s", error, detail)
        self.checks["temporal"] = state
