"""A run, its history and its artifacts, as the service shows them."""

import base64
import json
from enum import Enum, auto
from typing import Any, cast

from nexusgw import Caller
from nexusgw.extension.protocol import format_time, not_found, quoted
from nexusgw_services.runs import contract, limits, rules
from nexusgw_services.runs.bodies import Bodies
from nexusgw_services.runs.coordinator import workflow_id
from nexusgw_services.runs.records import Entry, RunRecord, digest
from nexusgw_services.runs.store import RunStore

_IN_MEMORY = 25  # Entries, each of which may hold a megabyte.
_RUNS_AT_ONCE = 200
_SCANNED_PER_PAGE = 10_000


class Visibility(Enum):
    """How much of a run its reader is shown."""

    OUTLINE = auto()
    """What happened and when, with errors and the latest progress message, but no payload."""
    PAYLOADS = auto()
    ALL = auto()
    """Also the text of unexpected exceptions."""


class Views:
    def __init__(self, store: RunStore, bodies: Bodies) -> None:
        self._store = store
        self._bodies = bodies

    async def detail(self, run: RunRecord, visibility: Visibility) -> contract.RunDetail:
        async def value(key: str, exists: bool) -> Any:
            entry = await self._store.entry(run, key) if exists else None
            return await self._value(entry, visibility) if entry else None

        report = await value("progress", run.progress is not None) or {}
        has_payloads = visibility is not Visibility.OUTLINE
        return {
            **self._summary(run),
            "progressMessage": report.get("message"),
            "progressDetails": report.get("details") if has_payloads else None,
            "result": await value("result", run.state == "succeeded" and has_payloads),
            "error": await value(
                rules.error_key(run), run.failures > 0 and run.state != "succeeded"
            ),
        }

    async def runs(self, request: contract.RunsRequest, owner: Caller | None) -> contract.RunsPage:
        """A page may be short, or even empty, and still have a next."""
        before = int(request.page_token, 16) if request.page_token else 2**63 - 1
        key = owner.key if owner else None  # The column holds no more of the caller than this.
        equal = {"handler": request.handler, "state": request.state, "owner": key}
        found: list[contract.RunSummary] = []
        scanned = size = 0
        while page := await self._store.newest(before, _RUNS_AT_ONCE, **equal):
            for run in page:
                is_full = len(found) == request.page_size or size >= limits.PAGE_BYTES
                if is_full or scanned == _SCANNED_PER_PAGE:
                    return {"runs": found, "nextPageToken": f"{before:016x}"}
                if owner in (None, run.caller) and (request.tags or {}).items() <= run.tags.items():
                    found.append(self._summary(run))
                    size += len(json.dumps(found[-1]))
                before, scanned = run.number, scanned + 1
        return {"runs": found, "nextPageToken": None}

    async def history(
        self, run: RunRecord, request: contract.HistoryRequest, visibility: Visibility
    ) -> contract.HistoryPage:
        """The state is read first, so after a final one there is nothing more to come."""
        found: list[contract.HistoryEntry] = []
        after, before, size = request.after, request.before, 0
        while page := await self._store.history(run, after, _IN_MEMORY, before):
            for entry in page:
                shown = await self._entry(entry, visibility)
                size += len(json.dumps(shown))
                if len(found) == request.page_size or (found and size > limits.PAGE_BYTES):
                    return {"entries": found, "hasMore": True, "state": run.state}
                found.append(shown)
                after, before = (
                    (entry.position, None) if before is None else (after, entry.position)
                )
        return {"entries": found, "hasMore": False, "state": run.state}

    async def artifact(self, run: RunRecord, name: str, offset: int) -> contract.ArtifactPart:
        entry = await self._store.entry(run, digest("artifact", name))
        if entry is None or (artifact := entry.artifact) is None:
            raise not_found(f"The run has no artifact {quoted(name)}. Its history lists them.")
        if (data := await self._bodies.artifact(run, entry)) is None:
            raise not_found(
                f"Artifact {quoted(name)} is not in the object store. "
                "Give every gateway and worker the same `objects` setting."
            )
        end = offset + limits.PAGE_BYTES
        as_text = artifact.is_text and entry.body is not None and offset == 0
        return {
            "name": name,
            "size": artifact.size,
            "sha256": artifact.sha256,
            "contentType": artifact.content_type,
            "text": data.decode() if as_text else None,
            "base64": None if as_text else base64.b64encode(data[offset:end]).decode(),
            "nextOffset": end if end < len(data) else None,
        }

    def _summary(self, run: RunRecord) -> contract.RunSummary:
        return {
            "runId": run.id,
            "handler": run.handler,
            "state": run.state,
            "token": run.token,
            "rerunOf": run.rerun_of,
            "key": run.caller.key,
            "attempts": run.attempts,
            "maxAttempts": run.retry.max_attempts,
            "progress": run.progress,
            "waitingFor": self._waiting_for(run),
            "cancelRequested": run.cancel_requested,
            "tags": run.tags,
            "concurrencyKey": run.concurrency_key,
            "workflowId": workflow_id(run.operation_id),
            "createdAt": format_time(run.created_at),
            "updatedAt": format_time(run.updated_at),
            "closedAt": _time_if(run.closed_at),
            "expiresAt": _time_if(run.expires_at),
        }

    def _waiting_for(self, run: RunRecord) -> list[contract.Waiting]:
        if run.waits:
            return [
                {
                    "kind": "event" if wait.kind == "wait" else "sleep",
                    "name": wait.name,
                    "until": _time_if(wait.until),
                }
                for wait in run.waits
            ]
        if run.state == "waiting":
            return [{"kind": "retry", "name": None, "until": format_time(run.not_before)}]
        if run.state == "queued" and run.not_before > self._store.now():
            return [{"kind": "start", "name": None, "until": format_time(run.not_before)}]
        if run.state == "queued" and run.concurrency_key is not None and not run.attempts:
            return [{"kind": "concurrencyKey", "name": run.concurrency_key, "until": None}]
        return []

    async def _entry(self, entry: Entry, visibility: Visibility) -> contract.HistoryEntry:
        fields: dict[str, Any] = {
            "position": entry.position,
            "kind": entry.kind,
            "at": format_time(entry.at),
            "attempt": entry.attempt,
            "name": entry.name,
            "occurrence": entry.occurrence,
            "beganAt": _time_if(entry.began_at),
            "until": _time_if(entry.until),
            "outcome": entry.setback or entry.outcome,
            "eventId": entry.event_id,
            "fraction": entry.fraction,
        }
        shown = {name: value for name, value in fields.items() if value is not None}
        if file := entry.artifact:
            shown |= {"size": file.size, "sha256": file.sha256, "contentType": file.content_type}
        elif entry.body is not None and (
            visibility is not Visibility.OUTLINE or entry.kind == "error"
        ):
            shown["value"] = await self._value(entry, visibility)
        return cast(contract.HistoryEntry, shown)

    async def _value(self, entry: Entry, visibility: Visibility) -> Any:
        value = await self._bodies.value(entry)
        if entry.kind == "error" and visibility is not Visibility.ALL:
            value.pop("text", None)
        return value


def _time_if(at: int | None) -> str | None:
    return None if at is None else format_time(at)
