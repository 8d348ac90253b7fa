"""What callers are told: the result for each event of a batch, and the path of a test event."""

import json
from collections import defaultdict

import msgspec

from nexusgw.extension import limits
from nexusgw.extension.protocol import bad_request
from nexusgw_services.pipeline.destinations import slack_text
from nexusgw_services.pipeline.language.evaluate import Trace, evaluate
from nexusgw_services.pipeline.language.values import Data, to_json
from nexusgw_services.pipeline.records import Problem
from nexusgw_services.pipeline.tables import Tables
from nexusgw_services.pipeline.targets import Slack
from nexusgw_services.pipeline.versions import Version

_RESULT_BYTES = limits.TEMPORAL_PAYLOAD_BYTES // 4  # Escapes and a codec may make it larger.


async def results_of(tables: Tables, batch: str) -> list[Data] | None:
    """None while an event that this batch repeats is still being delivered."""
    if None in (each := await each_result(tables, batch)):
        return None
    results = [result for result in each if result]
    if len(msgspec.json.encode(results)) > _RESULT_BYTES:
        return [_brief(result) for result in results]
    return results


async def each_result(tables: Tables, batch: str) -> list[Data | None]:
    """By position. None for a repeat of an event that is still being delivered."""
    own, repeats = await _own_results(tables, batch)
    results: list[Data | None] = list(own)
    others = {batch: own}
    for position, ref in repeats.items():
        result = own[position]
        if claim := await tables.claimant(ref):  # Retention may just have ended.
            owner, there = claim
            if owner not in others:
                others[owner], _ = await _own_results(tables, owner)
            result = others[owner][there] if others[owner] else result
        is_pending = any(delivery["status"] == "pending" for delivery in result["deliveries"])
        results[position] = None if is_pending else result | {"duplicate": True}
    return results


async def _own_results(tables: Tables, batch: str) -> tuple[list[Data], dict[int, str]]:
    if (plan := await tables.plan(batch)) is None:
        return [], {}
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
    return results, plan.repeats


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
