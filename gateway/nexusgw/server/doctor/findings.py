"""Everything that the doctor can say. The codes are fixed, so that scripts can match on them."""

from dataclasses import dataclass

from nexusgw.base.reports import Code, Severity


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    severity: Severity
    code: str
    message: str
    remedy: str = ""


NOT_INSPECTED = Code(
    "NOT_INSPECTED", "warning", "Mend the other findings, or see the gateway's log."
)
DATABASE_DOWN = Code("DATABASE_DOWN", "blocker", "Start the database, or give it disk space.")
SCHEMA_NEWER = Code("SCHEMA_NEWER", "blocker", "Upgrade this gateway.")
SQLITE_MAY_CORRUPT = Code(
    "SQLITE_MAY_CORRUPT",
    "warning",
    "Use a Python with SQLite 3.51.3 or later, keep to one process, or move to PostgreSQL.",
)
RECORDS_UNREADABLE = Code(
    "RECORDS_UNREADABLE",
    "blocker",
    "Upgrade this gateway. If it is the newest, the rows are damaged: the log says how.",
)
TIMER_BACKLOG = Code(
    "TIMER_BACKLOG", "warning", "Run a replica that hosts these operations, or add replicas."
)
PAUSED = Code("PAUSED", "warning", "Resume it when its target is ready for calls.")
LINE_STUCK = Code(
    "LINE_STUCK",
    "warning",
    "See `nexusgw operation list --waiting`. If the one ahead awaits it, cancel the call.",
)
CALLBACK_BACKLOG = Code(
    "CALLBACK_BACKLOG", "warning", "See the answers in `nexusgw operation show`; mend the receiver."
)
DEAD_LETTERS = Code(
    "DEAD_LETTERS", "warning", "See `nexusgw dlq list`, and send each one again or delete it."
)
TYPE_CANNOT_CROSS = Code("TYPE_CANNOT_CROSS", "warning", "Change the type, as the message says.")
PROXY_NOT_USED = Code(
    "PROXY_NOT_USED", "warning", "Set outbound.proxy, or unset the variables for the gateway."
)
PROVIDER_UNREADABLE = Code(
    "PROVIDER_UNREADABLE", "warning", "Mend the identity provider, or the way to it."
)
GRANT_UNUSED = Code("GRANT_UNUSED", "warning", "Create the endpoint, or correct the grant.")
TEMPORAL_NOT_SET = Code("TEMPORAL_NOT_SET", "warning", "Start the gateway with --temporal.")
TEMPORAL_DOWN = Code(
    "TEMPORAL_DOWN", "blocker", "Check --temporal, the network, TLS and the API key."
)
NAMESPACE_MISSING = Code(
    "NAMESPACE_MISSING", "blocker", "Create it with `temporal operator namespace create`."
)
NO_POLLERS = Code("NO_POLLERS", "blocker", "Run `nexusgw worker` with the same app and settings.")
TASK_QUEUE_SHARED = Code(
    "TASK_QUEUE_SHARED",
    "blocker",
    "Let the open work of one of the two gateways end, then give it another task_queue setting.",
)
POLLED_QUEUE_SHARED = Code(
    "POLLED_QUEUE_SHARED",
    "blocker",
    "A retry that reaches the other gateway runs again. Stop one, or give it another poll queue.",
)
MIXED_BUILDS = Code("MIXED_BUILDS", "warning", "Finish the rollout, or stop the old workers.")
ENDPOINT_NOT_REGISTERED = Code("ENDPOINT_NOT_REGISTERED", "warning", "Run `nexusgw endpoint sync`.")
ENDPOINT_ELSEWHERE = Code(
    "ENDPOINT_ELSEWHERE", "blocker", "Run `nexusgw endpoint sync`, with --take-over if it says so."
)
ENDPOINT_KEY_INVALID = Code(
    "ENDPOINT_KEY_INVALID",
    "blocker",
    "Create an API key with --temporal and a grant. "
    "Then run `nexusgw endpoint sync --temporal-key-file FILE`.",
)
POLL_KEY_INVALID = Code(
    "POLL_KEY_INVALID",
    "blocker",
    "Set poll_key to an active API key with a grant for the endpoint.",
)
CALLBACK_URL_NOT_SET = Code(
    "CALLBACK_URL_NOT_SET", "blocker", "Set temporal_callback_url to Temporal's callback template."
)
_TEMPLATE = (
    "In Temporal's dynamic config, set component.nexusoperations.callback.endpoint.template and, "
    "from 1.32, also nexusoperation.callback.endpoint.template."
)
CALLBACK_TEMPLATE_MISSING = Code("CALLBACK_TEMPLATE_MISSING", "blocker", _TEMPLATE)
CALLBACK_TEMPLATE_UNPROVEN = Code(
    "CALLBACK_TEMPLATE_UNPROVEN",
    "warning",
    f"{_TEMPLATE} Check that temporal_callback_url is the same, then call once from a workflow.",
)
INBOX_NOT_ALLOWED = Code(
    "INBOX_NOT_ALLOWED",
    "blocker",
    "Add the host of public_url to component.callbacks.allowedAddresses in Temporal's dynamic "
    "config (from 1.32: callback.allowedAddresses), or set inbox = false.",
)
COMPLETIONS_LATE = Code("COMPLETIONS_LATE", "warning", "Check that Temporal can reach public_url.")
WORKFLOWS_MISSING = Code(
    "WORKFLOWS_MISSING", "warning", "Find out who deleted them. Each becomes a dead letter."
)
