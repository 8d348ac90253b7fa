"""From a batch's events to its parcels and its failures, in one step."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from nexusgw.extension import limits
from nexusgw.extension.storage import Statement
from nexusgw_services.pipeline.failures import Failures, original_of
from nexusgw_services.pipeline.language.evaluate import Evaluation, Fault, TooMuchWork, evaluate
from nexusgw_services.pipeline.names import digest
from nexusgw_services.pipeline.records import Event, EventDelivery, Parcel, Plan, Problem
from nexusgw_services.pipeline.tables import Batch, OtherClaims, Tables
from nexusgw_services.pipeline.versions import Version

_BATCH_ENDINGS = 10_000
_BATCH_BYTES = 32 * limits.MIB
_PARCEL_BYTES = 4 * limits.MIB
_WHERE = "TransformationWorkflow-transform"


class Planner:
    def __init__(self, tables: Tables, failures: Failures) -> None:
        self._tables = tables
        self._failures = failures

    async def plan(self, batch: Batch, version: Version) -> list[str] | None:
        """The targets that it has parcels for. None if it had been planned before."""
        evaluations = await asyncio.to_thread(_evaluate_all, batch.events, version)
        own = set(range(len(batch.events)))  # Few events are repeats, and the commit checks.
        while True:
            try:
                return await self._plan_for(own, batch, version, evaluations)
            except OtherClaims as found:
                own = found.own

    async def _plan_for(
        self, own: set[int], batch: Batch, version: Version, evaluations: list[Evaluation]
    ) -> list[str] | None:
        plan = Plan(version.id, [event.message_id for event in batch.events], {}, {})
        deliveries: dict[str, list[EventDelivery]] = defaultdict(list)
        letters: list[Statement] = []
        for position, event in enumerate(batch.events):
            if position not in own:
                plan.repeats[position] = event.ref
                continue
            for n, (node, target, text) in enumerate(evaluations[position].outputs):
                key = f"{event.ref}-{n}"
                deliveries[target].append(
                    EventDelivery(position, n, event.message_id, node, key, text)
                )
            for n, fault in enumerate(evaluations[position].faults):
                problem = Problem.of(fault.error, _WHERE, fault.node)
                plan.problems.setdefault(position, []).append(replace(problem, stack=""))
                rest = _rest(event, fault, n)
                letters += await self._failures.of_event(batch.address, rest, problem)
        parcels = [
            Parcel(
                address=batch.address,
                version=version.id,
                target=target,
                deliveries=group,
                operation_id=_operation_of(group, batch.events),
            )
            for target, each in deliveries.items()
            for group in _groups(each, version.targets[target].per_request)
        ]
        is_saved = await self._tables.save_plan(batch, plan, parcels, letters, own)
        return list(deliveries) if is_saved else None

    async def give_up(self, batch: Batch, problem: Problem) -> None:
        """For a batch that will never be planned.

        Its events stay unclaimed, so that each is delivered once when it is merged or sent again.
        """
        plan = Plan(None, [event.message_id for event in batch.events], {}, {})
        letters: list[Statement] = []
        for position, event in enumerate(batch.events):
            if await self._tables.claimant(event.ref):
                plan.repeats[position] = event.ref
            else:
                plan.problems[position] = [replace(problem, stack="")]
                letters += await self._failures.of_event(batch.address, event, problem)
        await self._tables.save_plan(batch, plan, (), letters, own=None)


def _evaluate_all(events: list[Event], version: Version) -> list[Evaluation]:
    evaluations, endings, size = [], 0, 0
    for event in events:
        try:
            if endings >= _BATCH_ENDINGS or size >= _BATCH_BYTES:
                raise TooMuchWork(
                    f"The batch has made {_BATCH_ENDINGS} deliveries or {_BATCH_BYTES} bytes "
                    "before this event. Merge its dead letter, and send smaller batches."
                )
            evaluation = evaluate(version.graph, json.loads(event.json), event.node)
        except (TooMuchWork, RecursionError) as error:
            evaluation = Evaluation(faults=[Fault(event.node, event.json, error)])
        evaluations.append(evaluation)
        endings += len(evaluation.outputs) + len(evaluation.faults)
        size += evaluation.size
    return evaluations


def _rest(event: Event, fault: Fault, ordinal: int) -> Event:
    """The branch that failed, as an event of its own that begins at the failed node."""
    original = None if fault.node is None else original_of(event, ordinal)
    ref = digest(event.ref, ordinal)
    return replace(event, ref=ref, json=fault.json, node=fault.node, original=original)


def _operation_of(deliveries: list[EventDelivery], events: list[Event]) -> int | None:
    """None if several calls brought them, since erasing one must not erase the others."""
    first, *others = {events[delivery.position].operation_id for delivery in deliveries}
    return None if others else first


def _groups(deliveries: list[EventDelivery], most: int) -> Iterator[list[EventDelivery]]:
    group: list[EventDelivery] = []
    size = 0
    for delivery in deliveries:
        if group and (len(group) == most or size + len(delivery.json) > _PARCEL_BYTES):
            yield group
            group, size = [], 0
        group.append(delivery)
        size += len(delivery.json)
    yield group
