"""What callers are told: the result for each event of a batch, and the path of a test event."""

import json
from collections import defaultdict
from typing import NamedTuple

import msgspec

from nexusgw.extension import limits
from nexusgw.extension.protocol import bad_request
from nexusgw_services.pipeline.destinations import slack_text
from nexusgw_services.pipeline.language.evaluate import Trace, evaluate
from nexusgw_services.pipeline.language.values import Data, to_json
from nexusgw_services.pipeline.names import batch_id, is_shared
from nexusgw_services.pipeline.records import Problem
from nexusgw_services.pipeline.tables import Tables
from nexusgw_services.pipeline.targets import Slack
from nexusgw_services.pipeline.versions import Version

_RESULT_BYTES = limits.TEMPORAL_PAYLOAD_BYTES // 4  # Escapes and a codec may make it larger.


class _OwnResults(NamedTuple):
    """A batch's results, before those of its repeats are taken from the events that they repeat."""

    batch: str
    results: list[Data]
    repeats: dict[int, str]
    origins: dict[int, int]

    def source(self, position: int) -> tuple[str, int]:
        """The batch and the position that an event would have had, had it shared none."""
        return (batch_id(self.origins[position]), 0) if self.origins else (self.batch, position)


async def each_result(tables: Tables, batch: str) -> list[Data | None]:
    """By position. None for a repeat of an event that is still being delivered."""
    own = await _own_results(tables, batch)
    results: list[Data | None] = list(own.results)
    others = {batch: own}
    for position, ref in own.repeats.items():
        result, is_duplicate = own.results[position], True
        if claim := await tables.claimant(ref):  # Retention may just have ended.
            owner, there = claim
            if owner not in others:
                others[owner] = await _own_results(tables, owner)
            if (first := others[owner]).results:  # It has none once it has been erased.
                result = first.results[there]
                # A second attempt at an operation may have put its event in a second batch.
                is_duplicate = first.source(there) != own.source(position)
        if any(delivery["status"] == "pending" for delivery in result["deliveries"]):
            results[position] = None
        else:
            results[position] = result | {"duplicate": True} if is_duplicate else result
    return results


def for_workflow(batch: str, results: list[Data]) -> list[Data]:
    """What enters its history. Nobody waits for a shared batch's, so that only names failures."""
    if is_shared(batch):
        return [_brief(result) for result in results if not result["success"]]
    if len(msgspec.json.encode(results)) > _RESULT_BYTES:
        return [_brief(result) for result in results]
    return results


async def _own_results(tables: Tables, batch: str) -> _OwnResults:
    if (plan := await tables.plan(batch)) is None:
        return _OwnResults(batch, [], {}, {})
    results: list[Data] = [
        {"messageId": id, "success": True, "version": plan.version, "deliveries": []}
        for id in plan.message_ids
    ]
    for position, problems in plan.problems.items():
        results[position] |= {"success": False, "errors": [_error(p) for p in problems]}
    for parcel in await tables.parcels(batch):
        common = {"targetId": parcel.target, "status": parcel.state, "attempts": parcel.tries}
        if parcel.problem is not None:
            common["error"] = {"type": parcel.problem.type, "message": parcel.problem.message}
        for delivery in parcel.deliveries:
            result = results[delivery.position]
            result["success"] &= parcel.state == "delivered"
            result["deliveries"].append(
                {"nodeId": delivery.node, "idempotencyKey": delivery.key, **common}
            )
    origins = await tables.origins(batch) if is_shared(batch) else {}
    return _OwnResults(batch, results, plan.repeats, origins)


def _error(problem: Problem) -> Data:
    return {"nodeId": problem.node, "type": problem.type, "message": problem.message}


def _brief(result: Data) -> Data:
    delivered = sum(delivery["status"] == "delivered" for delivery in result["deliveries"])
    kept = {name: result[name] for name in ("messageId", "success", "duplicate") if name in result}
    return kept | {"delivered": delivered}


def trial(version: Version, data: Data) -> Data:
    """Run an event through, and deliver nothing."""
    trace: Trace = []
    evaluation = evaluate(version.graph, data, trace=trace)
    node_outputs, deliveries, size = defaultdict(list), [], evaluation.size
    for step, outputs in trace:
        for output in outputs:
            node_outputs[step.node].append(output)
            if (size := size + len(to_json(output))) > limits.TEMPORAL_PAYLOAD_BYTES // 2:
                raise bad_request("The nodes' outputs are too large to show. Try a smaller event.")
    for node, name, text in evaluation.outputs:
        delivery = {"nodeId": node, "targetId": name, "log_data": json.loads(text)}
        if isinstance(target := version.targets[name], Slack):
            delivery["text"] = slack_text(target, delivery["log_data"])
        deliveries.append(delivery)
    return {
        "success": not evaluation.faults,
        "version": version.id,
        "path": [{"from": s.came_from, "to": s.node, "label": s.label} for s, _ in trace],
        "node_outputs": dict(node_outputs),
        "deliveries": deliveries,
        "errors": [_error(Problem.of(fault.error, "", fault.node)) for fault in evaluation.faults],
    }
