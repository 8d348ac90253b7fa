"""Jobs that were open before an upgrade must go on after it."""

from pathlib import Path

import pytest

from harness.recordings import replay
from nexusgw_services.dlq import job

RECORDED = sorted(Path(__file__).with_name("histories").iterdir())


@pytest.mark.parametrize("file", RECORDED, ids=lambda file: file.stem)
async def test_a_recorded_history_replays(file, monkeypatch):
    if file.stem.startswith("rollover"):
        monkeypatch.setattr(job, "_BATCHES_PER_RUN", 1)  # As it was recorded.
    await replay(file, job.DlqJob)
