"""The registry of endpoints."""

import json
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from hashlib import sha256

from nexusgw.base.settings import Settings
from nexusgw.protocol.errors import bad_request, conflict, unknown_name
from nexusgw.registry.audit import AuditRecord
from nexusgw.registry.endpoints import MAIN, Endpoint, EndpointSpec, check_update
from nexusgw.registry.mirror import Mirror
from nexusgw.registry.tables import RegistryTables
from nexusgw.registry.targets import HttpSpec
from nexusgw.store.database import Database
from nexusgw.store.records import Records, UnreadableRecord

_FROM_SETTINGS = ("poll", "poll_key", "webhooks")


class Registry:
    def __init__(self, database: Database, settings: Settings | None = None) -> None:
        """The built-in endpoint takes some of its fields from the settings. They are not stored."""
        self._from_settings = {name: getattr(settings, name, None) for name in _FROM_SETTINGS}
        self._now = database.now
        self._tables = RegistryTables(database)
        self._records = Records("endpoints", lambda row: _parse(row[1]), database.unreadable)
        self._mirror = Mirror(self._load)
        self._unreadable: set[str] = set()
        """The IDs and names of the endpoints that this version cannot read."""

    async def refresh(self) -> None:
        await self._mirror.refresh()

    def all(self) -> list[Endpoint]:
        live = {e.name: e for e in self._mirror.entries.values() if not e.deleted}
        return [live[name] for name in sorted(live)]

    @property
    def main(self) -> Endpoint:
        """The endpoint of the app and the built-in services, whatever it has been renamed to."""
        if (main := self._mirror.entries.get(MAIN)) is None:
            raise UnreadableRecord("endpoints")
        return main

    async def find(self, id_or_name: str) -> Endpoint | None:
        """A deleted endpoint is still found by its ID, for the sake of its open operations."""
        found = await self._mirror.get(id_or_name)
        if found is None and id_or_name in self._unreadable:
            raise UnreadableRecord("endpoints")
        return found

    async def readable(self, ids: Iterable[str]) -> dict[str, Endpoint]:
        """By ID, for a list, which passes over those that this version cannot read."""
        return {id: found for id in set(ids) if (found := await self._mirror.get(id))}

    async def resolve(
        self, id_or_name: str, visible: Callable[[Endpoint], bool] = lambda _: True
    ) -> Endpoint:
        """`visible` picks the endpoints that a 404 may list."""
        endpoint = self._mirror.entries.get(id_or_name) or await self.find(id_or_name)
        if endpoint is None or endpoint.deleted:
            raise unknown_name("endpoint", id_or_name, (e.name for e in self.all() if visible(e)))
        return endpoint

    async def ensure_built_in(self) -> None:
        """Create `main` on first use. It keeps its ID, whatever it is renamed to."""
        await self.refresh()
        while not self._mirror.entries and not self._unreadable:
            # Of replicas that start together, only one gets the name. The rest read its row.
            main = Endpoint(id=str(uuid.uuid4()), name=MAIN, version=1, built_in=True)
            await self._try_save(main, "endpoint.create", "nexusgw")
            await self.refresh()

    def check(self, old: Endpoint | None, spec: EndpointSpec) -> None:
        """`old` is None for a new endpoint."""
        check_update(old, spec)
        for other in self.all():
            if spec.poll and spec.poll == other.poll and other.id != (old and old.id):
                raise conflict(
                    f"Endpoint {other.name!r} polls {spec.poll!r}. Choose another queue."
                )

    async def create(self, spec: EndpointSpec, actor: str) -> Endpoint:
        self.check(None, spec)
        endpoint = Endpoint(id=str(uuid.uuid4()), version=1, **dict(spec))
        return await self._save(endpoint, "endpoint.create", actor)

    async def update(self, seen: Endpoint, spec: EndpointSpec, actor: str) -> Endpoint:
        self.check(seen, spec)
        declared = {name: getattr(spec, name) for name in EndpointSpec.model_fields}
        endpoint = seen.model_copy(update={**declared, "version": seen.version + 1})
        return await self._save(endpoint, "endpoint.update", actor)

    async def set_paused(self, seen: Endpoint, patterns: Collection[str], actor: str) -> Endpoint:
        if set(patterns) == set(seen.paused):
            return seen
        changes = {"paused": tuple(sorted(patterns)), "version": seen.version + 1}
        action = "endpoint.pause" if set(patterns) - set(seen.paused) else "endpoint.resume"
        return await self._save(seen.model_copy(update=changes), action, actor)

    async def delete(self, seen: Endpoint, actor: str) -> None:
        if seen.built_in:
            raise bad_request(f"Endpoint {seen.name!r} serves the app and cannot be deleted.")
        if seen.paused:  # Its calls could neither be resumed, nor be safely let go.
            raise conflict(f"Endpoint {seen.name!r} is paused. Resume it before you delete it.")
        endpoint = seen.model_copy(update={"deleted": True, "version": seen.version + 1})
        await self._save(endpoint, "endpoint.delete", actor)

    async def _save(self, endpoint: Endpoint, action: str, actor: str) -> Endpoint:
        saved = await self._try_save(endpoint, action, actor)
        await self.refresh()
        if saved:
            return self._with_settings(endpoint)
        holder = self._mirror.entries.get(endpoint.name)
        if holder is not None and holder.id != endpoint.id:
            raise conflict(f"An endpoint named {endpoint.name!r} exists. Choose another name.")
        raise conflict(f"Endpoint {endpoint.name!r} has just been changed. Read it and try again.")

    async def _try_save(self, endpoint: Endpoint, action: str, actor: str) -> bool:
        if endpoint.built_in:
            endpoint = endpoint.model_copy(update=dict.fromkeys(_FROM_SETTINGS))
        return await self._tables.save_endpoint(
            endpoint.id,
            None if endpoint.deleted else endpoint.name,
            endpoint.version,
            endpoint.stored(),
            AuditRecord(self._now(), actor, action, endpoint.name, _audit_detail(endpoint)),
        )

    def _with_settings(self, endpoint: Endpoint) -> Endpoint:
        return endpoint.model_copy(update=self._from_settings) if endpoint.built_in else endpoint

    async def _load(self) -> Mapping[str, Endpoint]:
        rows = await self._tables.endpoints()
        endpoints = [self._with_settings(endpoint) for endpoint in self._records.readable(rows)]
        by_id = {e.id: e for e in endpoints}
        by_name = {e.name: e for e in endpoints if not e.deleted}
        self._unreadable = {n for id, _, name in rows if id not in by_id for n in (id, name, MAIN)}
        if built_in := next((e for e in endpoints if e.built_in), None):
            by_name[MAIN] = built_in
        return by_id | by_name


def _audit_detail(endpoint: Endpoint) -> str:
    """An OpenAPI document may take megabytes, and the log is never purged, so it gets a digest."""
    detail = {"id": endpoint.id, "version": endpoint.version, **endpoint.spec()}
    if isinstance(endpoint.target, HttpSpec) and (document := endpoint.target.document):
        detail["target"]["document"] = f"sha256:{sha256(document).hexdigest()}"
    return json.dumps(detail | ({"paused": endpoint.paused} if endpoint.paused else {}))


@lru_cache(maxsize=4096)  # The table is read every second, and seldom changes.
def _parse(record: str) -> Endpoint:
    return Endpoint.model_validate_json(record)
