"""Settings: flags first, then `NEXUSGW_*` variables, then `nexusgw.toml`."""

import os
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    ByteSize,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    InitSettingsSource,
    SettingsConfigDict,
    SettingsError,
)
from pydantic_settings import PydanticBaseSettingsSource as Source
from yarl import URL

from nexusgw.base import services
from nexusgw.base.oidc import Auth
from nexusgw.base.policy import Duration, Policies, PositiveDuration
from nexusgw.base.sections import File
from nexusgw.base.sections import Secret as Secret
from nexusgw.base.sections import Section as Section
from nexusgw.base.sections import SetupError as SetupError
from nexusgw.base.webhooks import Webhooks
from nexusgw.protocol.allow import AllowRule, is_loopback
from nexusgw.protocol.errors import describe_invalid

DEFAULT_FILE = Path("nexusgw.toml")
_PREFIX = "NEXUSGW_"
_NOT_SETTINGS = {"config", "url", "key", "ca_file"}  # The commands read these themselves.
# Kubernetes gives each pod such variables for every Service whose name begins with `nexusgw`.
_SERVICE_LINK = re.compile(
    r"NEXUSGW_(\w+_)?(SERVICE_(HOST|PORT\w*)=|PORT_\d+_(TCP|UDP|SCTP)\w*=|PORT=(tcp|udp|sctp)://)",
    re.IGNORECASE,
)


def _http_url(text: str) -> str:
    text = text.strip()
    url = URL(text.replace("{namespace}", "namespace"))
    if url.scheme not in ("http", "https") or not url.host:
        raise ValueError("expected a URL that begins with http:// or https://")
    return text.rstrip("/")


def _base_url(text: str) -> str:
    """Paths are added to it, and it is shown in logs and replies."""
    text = _http_url(text)
    if re.search(r"[?#]|//[^/]*@", text):
        raise ValueError("must have no user, password, query or fragment")
    return text


def _callback_template(text: str) -> str:
    text = text.replace("{{.NamespaceName}}", "{namespace}")  # As copied from Temporal's config.
    if text.count("{namespace}") != 1:
        raise ValueError("must hold {namespace} once, where Temporal puts the caller's")
    return _http_url(text)


def _object_store(text: str) -> str:
    if "://" in text and not text.strip().startswith(("s3://", "file://")):
        raise ValueError("expected s3://BUCKET[/PREFIX] or a folder")
    return text.strip()


def _allow_rule(text: str) -> str:
    AllowRule.parse(text)
    return text


TaskQueueName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)
]
HttpURL = Annotated[str, AfterValidator(_http_url)]
BaseURL = Annotated[str, AfterValidator(_base_url)]


class Proxy(Section):
    """A forward proxy. Its URL alone may stand for the whole table."""

    url: BaseURL
    credential: Secret | None = None
    """It holds `USER:PASSWORD`."""
    exceptions: tuple[Annotated[str, AfterValidator(_allow_rule)], ...] = ()
    """What is reached directly, written like the entries of `outbound.allow`."""

    @model_validator(mode="before")
    @classmethod
    def _url_alone(cls, given: Any) -> Any:
        return {"url": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _plain_http(self) -> Self:
        if (url := URL(self.url)).scheme != "http" or url.path != "/":
            raise ValueError("expected http://HOST:PORT. HTTPS passes through it in a tunnel")
        return self


class Outbound(Section):
    allow: tuple[Annotated[str, AfterValidator(_allow_rule)], ...] = ()
    signing_secret: Secret | None = None
    previous_signing_secret: Secret | None = None
    ca_file: File | None = None
    proxy: Proxy | None = None


class TemporalCallback(Section):
    """What the gateway presents when it delivers a callback to Temporal."""

    token: Secret | None = None
    cert_file: File | None = None
    key_file: File | None = None

    @model_validator(mode="after")
    def _key_has_certificate(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self


class TLS(Section):
    cert_file: File
    key_file: File


class Limits(Section):
    """Per process."""

    rate: float | None = Field(None, gt=0, allow_inf_nan=False)
    burst: int | None = Field(None, ge=1)
    in_flight: int = Field(2000, ge=1)
    memory: ByteSize = Field(ByteSize(512 * 2**20), ge=16 * 2**20)
    idle_timeout: PositiveDuration = 75
    read_timeout: PositiveDuration = 30

    @model_validator(mode="after")
    def _burst_has_rate(self) -> Self:
        if self.burst and not self.rate:
            raise ValueError("burst needs rate")
        return self


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        validate_default=False,
    )

    host: str = "127.0.0.1"
    port: int = Field(8480, ge=1, le=65535)
    public_url: BaseURL | None = None
    tls: TLS | None = None
    require_keys: bool = False
    auth: Auth = Auth()
    processes: int = Field(1, ge=1)

    database: str = Field("sqlite:///.nexusgw/gateway.db", repr=False)

    objects: Annotated[str, AfterValidator(_object_store)] | None = None

    temporal: str | None = None
    namespace: str | None = None
    task_queue: str = "task-q"
    poll: TaskQueueName | None = None
    poll_key: str | None = None
    workers: bool = True
    build: str | None = None
    temporal_callback_url: Annotated[str, AfterValidator(_callback_template)] | None = None
    temporal_ui_url: BaseURL | None = None
    temporal_callback: TemporalCallback = TemporalCallback()
    inbox: bool = True
    reconcile_interval: PositiveDuration = 60

    lease: PositiveDuration = 15
    shutdown_delay: Duration = 0
    shutdown_grace: Duration = 20
    limits: Limits = Limits()
    outbound: Outbound = Outbound()
    policies: Policies = Field(default_factory=dict)
    webhooks: Webhooks | None = None

    @model_validator(mode="before")
    @classmethod
    def _polling_needs_no_inbox(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("poll") and not given.get("public_url"):
            return {"inbox": False, **given}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.poll_key and not self.poll:
            raise ValueError("poll_key needs poll, the task queue whose calls act as that API key")
        if self.processes > 1 and self.database.startswith("sqlite"):
            raise ValueError("processes above 1 needs PostgreSQL: set database to postgresql://...")
        if self.temporal_callback != TemporalCallback() and not self.temporal_callback_url:
            raise ValueError("temporal_callback needs temporal_callback_url, which alone gets it")
        return self

    @property
    def url(self) -> str:
        """Where targets reach this gateway."""
        host = self.host if is_loopback(self.host) else "127.0.0.1"
        scheme = "https" if self.tls else "http"
        return self.public_url or str(URL.build(scheme=scheme, host=host, port=self.port))

    def has_inbox(self, *, polled: bool) -> bool:
        """A polled call needs no route from Temporal to the gateway, so none is assumed."""
        is_assumed = polled and "inbox" not in self.model_fields_set and self.public_url is None
        return self.inbox and not is_assumed

    @property
    def on_loopback(self) -> bool:
        """Whether only this machine can call. A public URL elsewhere means that a proxy can."""
        return is_loopback(self.host) and is_loopback(URL(self.url).host or "")

    @property
    def keys_required(self) -> bool:
        return self.require_keys or not self.on_loopback


@cache
def all_settings() -> type[Settings]:
    """The gateway's own settings, together with those that the built-in services add."""
    return type("Settings", (*services.parts("settings", "SETTINGS"), Settings), {})


def load_settings(file: Path | None = None, **flags: Any) -> Settings:
    """Read the settings. Flags that are None were not given."""
    saved = _read_file(file or DEFAULT_FILE) if file or DEFAULT_FILE.exists() else {}
    for variable, value in os.environ.items():
        if variable.upper().startswith(_PREFIX) and not _is_service_link(variable, value):
            _check_variable(variable)

    class Layered(all_settings()):  # type: ignore[misc]
        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: Source,
            env_settings: Source,
            dotenv_settings: Source,
            file_secret_settings: Source,
        ) -> tuple[Source, ...]:
            assert isinstance(env_settings, EnvSettingsSource)
            given = ((name, (value or "").strip()) for name, value in env_settings.env_vars.items())
            env_settings.env_vars = {
                name: value for name, value in given if value and not _is_service_link(name, value)
            }
            return init_settings, env_settings, InitSettingsSource(settings_cls, saved)

    try:
        return Layered(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise SetupError(f"Bad settings: {describe_invalid(error)}.") from None
    except SettingsError as error:
        raise SetupError(f"Bad settings: {error}. Write lists and tables as JSON.") from None


def _check_variable(variable: str) -> None:
    name = variable[len(_PREFIX) :].lower().partition("__")[0]
    if name not in all_settings().model_fields and name not in _NOT_SETTINGS:
        raise SetupError(f"{variable} is not a setting. Unset it, or check its spelling.")


def _is_service_link(variable: str, value: str) -> bool:
    return _SERVICE_LINK.match(f"{variable}={value}") is not None


def _read_file(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeError:
        raise SetupError(f"{file} is not UTF-8. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{file} is not valid TOML: {error}.") from None
