"""The section `[pipeline]` of the settings."""

from pydantic import Field

from nexusgw.extension.settings import BaseURL, PositiveDuration, Secret, Section


class MongoDB(Section):
    """A Data Nadhi installation's database."""

    url: Secret
    database: str | None = None
    encryption_key: Secret | None = None


class PipelineSection(Section):
    retention: PositiveDuration = 7 * 86400
    failure_record_retention: PositiveDuration | None = None
    codec: bool = False
    """Whether events are stored as the app's payload codec encodes them."""
    slack_url: BaseURL = "https://slack.com/api"
    secrets: dict[str, tuple[Secret, ...]] = Field(default_factory=dict)
    """By organisation: the secrets that its authors may use without being admins."""
    mongodb: MongoDB | None = None


class PipelineSettings(Section):
    pipeline: PipelineSection = PipelineSection()


SETTINGS = PipelineSettings
