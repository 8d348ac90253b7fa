"""The setting `limits.runs`."""

from pydantic import Field

from nexusgw.extension.settings import Limits, Section


class LimitsWithRuns(Limits):
    runs: int = Field(100, ge=1, le=100_000)


class RunSettings(Section):
    limits: LimitsWithRuns = LimitsWithRuns()


SETTINGS = RunSettings
