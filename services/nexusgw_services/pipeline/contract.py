"""The inputs of the service's operations."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    RootModel,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)
from pydantic.alias_generators import to_camel

from nexusgw.extension.settings import PositiveDuration, Section
from nexusgw_services.pipeline.language.values import Data
from nexusgw_services.pipeline.names import ID_LENGTH, Address

BATCH_EVENTS = 1000
_LONGEST_COALESCE_SECONDS = 5  # A start is held for 8 s at most.

Id = Annotated[str, Field(max_length=ID_LENGTH)]
Name = Annotated[str, Field(min_length=1, max_length=ID_LENGTH)]
# Whole milliseconds, so that it reads back from its stored text as the same version.
Window = Annotated[
    PositiveDuration,
    Field(ge=0.001, le=_LONGEST_COALESCE_SECONDS),
    AfterValidator(lambda seconds: round(seconds, 3)),
]


class Model(Section):
    model_config = ConfigDict(
        alias_generator=to_camel, coerce_numbers_to_str=True, serialize_by_alias=True
    )


class Named(Model):
    organisation_id: Name
    project_id: Name
    pipeline_id: Name

    @property
    def address(self) -> Address:
        return Address(self.organisation_id, self.project_id, self.pipeline_id)


class Definition(Named):
    start_node_id: Id
    nodes: dict[Name, Data] = Field(max_length=1000)
    targets: dict[Name, Data] = Field(default_factory=dict, max_length=100)
    coalesce: Window | None = None
    """How long a single event waits for others, to share a batch with them."""

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> Data:
        """A version's ID is a digest of this, and must be what it was before the option existed."""
        return {name: value for name, value in dump(self).items() if value is not None}

    @model_validator(mode="before")
    @classmethod
    def _as_get_gave_it(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: v for name, v in value.items() if name not in ("version", "edges")}
        return value


class Get(Named):
    version: Annotated[str, Field(pattern="^[0-9a-f]{32}$")] | None = None


class List(Model):
    organisation_id: Name | None = None
    project_id: Name | None = None
    page_token: Annotated[str, Field(pattern="^[0-9a-f]{0,32}$")] = ""


class Metadata(Model):
    """An event without its three IDs is still accepted, and becomes a dead letter."""

    model_config = ConfigDict(extra="ignore")

    organisation_id: Id | None = None
    project_id: Id | None = None
    pipeline_id: Id | None = None
    message_id: Id | None = None

    @property
    def address(self) -> Address:
        return Address(self.organisation_id or "", self.project_id or "", self.pipeline_id or "")


class Ingest(Model):
    metadata: Metadata = Metadata()
    log_data: Data = Field(alias="log_data")


class IngestBatch(RootModel[list[Ingest]]):
    root: list[Ingest] = Field(min_length=1, max_length=BATCH_EVENTS)

    @model_validator(mode="before")
    @classmethod
    def _one_line(cls, value: Any) -> Any:
        """JSON Lines of one line, sent with no type, cannot be told from an object."""
        return [value] if isinstance(value, dict) and "log_data" in value else value


class Trial(Ingest):
    definition: Definition | None = None
    """Tried in place of the stored pipeline."""
