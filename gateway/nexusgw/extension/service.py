"""What a service gives the gateway (`Service`), and what it gets from it (`Host`)."""

from nexusgw.app.caller import current_caller
from nexusgw.app.run import RunFunction
from nexusgw.base.log import log, log_fault
from nexusgw.base.policy import Policy
from nexusgw.base.reports import Code, Report, ok
from nexusgw.base.tasks import Outage
from nexusgw.ledger.backoff import RETRY_PERIOD_MS, backoff_ms
from nexusgw.ledger.deliveries import TryResult
from nexusgw.ledger.erasure import Holding
from nexusgw.ledger.records import ClosedState, DeadLetter, Operation, Outcome
from nexusgw.ledger.tables.dead_letters import Letter, QueueKey
from nexusgw.outbound.client import NotAllowed, Reply, Unreachable
from nexusgw.protocol.rates import Rate
from nexusgw.runtime.host import Host
from nexusgw.runtime.work_turns import WorkTurns
from nexusgw.server.catalogue.examples import accepted_example
from nexusgw.server.catalogue.schemas import schema_of
from nexusgw.server.service import Eraser, LetterKind, Service
from nexusgw.targets.python.exceptions import to_failure
from nexusgw.telemetry import tracing
from nexusgw.telemetry.log_context import log_context
from nexusgw.temporal.connection import RPC_TIMEOUT
from nexusgw.temporal.sdk import converter_for_operation
from nexusgw.temporal.workers import WorkerSpec
