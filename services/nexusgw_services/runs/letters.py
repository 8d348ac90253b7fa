"""The dead letter of a run that has used up its attempts."""

import json
from collections.abc import Sequence

from nexusgw.extension.protocol import json_payload
from nexusgw.extension.service import RETRY_PERIOD_MS, Host, Letter, LetterKind
from nexusgw.extension.storage import Statement
from nexusgw_services.runs import rules
from nexusgw_services.runs.bodies import Bodies
from nexusgw_services.runs.records import RunRecord
from nexusgw_services.runs.store import RunStore


class ExhaustedRuns(LetterKind):
    """The letter only points to its run, which is kept for as long as the letter is."""

    def __init__(self, host: Host, store: RunStore, bodies: Bodies) -> None:
        self._host = host
        self._store = store
        self._bodies = bodies

    async def payload(self, letter: Letter) -> str:
        if (run := await self._run(letter)) is None:
            return "null"
        shown = {"runId": run.id, "handler": run.handler, "token": run.token, "tags": run.tags}
        for name, key in (("payload", "payload"), ("error", rules.error_key(run))):
            shown[name] = await self._bodies.value(await self._store.entry(run, key))
        return json.dumps(shown)

    async def why_not_send(self, letter: Letter, *, rerun: bool) -> str | None:
        if letter.record.operation is None:
            return "The run outlived its operation, so only its caller can start it again."
        return None

    async def send_again(self, letter: Letter) -> Sequence[Statement]:
        old = letter.record.operation
        assert old is not None
        # It must outlast the letter until the new operation has taken it up.
        run = await self._store.change(
            await self._run(letter), lambda run, now: rules.keep(run, now, RETRY_PERIOD_MS)
        )
        if run is not None:  # Otherwise an earlier call has merged it.
            await self._host.submit(
                None,
                old.route.service,
                old.route.operation,
                json_payload({"handler": run.handler, "runId": run.id}),
                request_id=f"rerun-{old.id:x}-{letter.record.failures}",
                caller=old.caller,
                rerun_of=old,
            )
        return ()

    async def _run(self, letter: Letter) -> RunRecord | None:
        return await self._store.of_operation(int(letter.record.ref.rpartition("/")[2]))
