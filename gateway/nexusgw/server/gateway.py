"""The parts of one gateway process, as the routes and the doctor see them."""

from collections.abc import Sequence
from dataclasses import dataclass

from nexusgw.base.settings import Settings
from nexusgw.engine.engine import Engine
from nexusgw.ledger.ledger import Ledger
from nexusgw.registry.audit import AuditLog
from nexusgw.registry.deployment import Deployment
from nexusgw.registry.keyring import Keyring
from nexusgw.registry.registry import Registry
from nexusgw.server.health import Health
from nexusgw.server.oidc.jwts import Jwts
from nexusgw.server.service import Service
from nexusgw.targets.targets import Targets
from nexusgw.temporal.connection import Temporal


@dataclass(frozen=True, slots=True)
class Gateway:
    settings: Settings
    ledger: Ledger
    deployment: Deployment
    audit: AuditLog
    registry: Registry
    keyring: Keyring
    jwts: Jwts | None
    """None unless there is an identity provider."""
    temporal: Temporal
    targets: Targets
    engine: Engine
    health: Health
    services: Sequence[Service]
    task_queues: tuple[tuple[str, str], ...]
    """Those that need a worker somewhere, each with its kind: `workflow` or `activity`."""
    obstacles: Sequence[str]
    """Why some of the app's types cannot cross as JSON."""
