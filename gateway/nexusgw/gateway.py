"""The parts of one gateway process, as the routes and the doctor see them."""

from collections.abc import Sequence
from dataclasses import dataclass

from nexusgw.health import Health
from nexusgw.host.service import Service
from nexusgw.operations.operations import Operations
from nexusgw.registry.keyring import Keyring
from nexusgw.registry.registry import Registry
from nexusgw.settings import Settings
from nexusgw.store.store import Store
from nexusgw.targets.targets import Targets
from nexusgw.targets.temporal import Temporal


@dataclass(frozen=True, slots=True)
class Gateway:
    settings: Settings
    store: Store
    registry: Registry
    keyring: Keyring
    temporal: Temporal
    targets: Targets
    operations: Operations
    health: Health
    services: Sequence[Service]
    task_queues: tuple[tuple[str, str], ...]
    """Those that need a worker somewhere, each with its kind: `workflow` or `activity`."""
