"""`dev`, `serve`, `worker` and `migrate`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nexusgw.cli.output import CommandError

AppName = Annotated[
    str | None, Argument(metavar="[MODULE:APP]", help="Imported from the working directory.")
]
Config = Annotated[
    Path | None, Option(envvar="NEXUSGW_CONFIG", help="Settings. Default: nexusgw.toml.")
]
Port = Annotated[int | None, Option(help="The gateway's port. Default: 8480.")]
Database = Annotated[str | None, Option(metavar="URL", help="sqlite:///PATH or postgresql://...")]
Temporal = Annotated[str | None, Option(metavar="HOST:PORT", help="Temporal's frontend.")]
Namespace = Annotated[str | None, Option(help="Where the app's workflows run.")]
Poll = Annotated[
    str | None, Option(metavar="QUEUE", help="The Nexus task queue that workflows call the app on.")
]
PublicUrl = Annotated[str | None, Option(metavar="URL", help="Where targets reach the gateway.")]


def dev(
    app: AppName = None,
    port: Port = None,
    temporal_port: Annotated[int, Option(help="HTTP is on this + 10, the UI on + 1000.")] = 7233,
    data: Annotated[Path, Option(help="Where both databases are kept.")] = Path(".nexusgw"),
    poll: Poll = None,
    reload: Annotated[bool, Option("--reload", help="Serve the new code after each edit.")] = False,
    config: Config = None,
) -> None:
    """Start Temporal, the gateway and its workers. With no app, serve an example."""
    from nexusgw.runtime.dev import dev as run

    with _running():
        run(app, temporal_port, data, config, reload=reload, port=port, poll=poll)


def serve(
    app: AppName = None,
    host: Annotated[str | None, Option(help="Any but loopback needs API keys.")] = None,
    port: Port = None,
    database: Database = None,
    temporal: Temporal = None,
    namespace: Namespace = None,
    poll: Poll = None,
    public_url: PublicUrl = None,
    processes: Annotated[int | None, Option(help="Above 1 needs PostgreSQL.")] = None,
    workers: Annotated[bool | None, Option(help="Also run the Temporal workers.")] = None,
    config: Config = None,
) -> None:
    """Run the gateway and its workers."""
    from nexusgw.base.settings import load_settings
    from nexusgw.runtime.processes import serve_processes

    with _running():
        settings = load_settings(
            config,
            host=host,
            port=port,
            database=database,
            temporal=temporal,
            namespace=namespace,
            poll=poll,
            public_url=public_url,
            processes=processes,
            workers=workers,
        )
        serve_processes(settings, app)


def worker(
    app: AppName = None,
    database: Database = None,
    temporal: Temporal = None,
    namespace: Namespace = None,
    poll: Annotated[
        str | None, Option(metavar="QUEUE", help="As for `serve`. The app's workflows run on it.")
    ] = None,
    public_url: PublicUrl = None,
    config: Config = None,
) -> None:
    """Run the workers alone."""
    from nexusgw.base.settings import load_settings
    from nexusgw.runtime.load import load_app
    from nexusgw.runtime.serve import run_until_signal, work

    with _running():
        settings = load_settings(
            config,
            database=database,
            temporal=temporal,
            namespace=namespace,
            poll=poll,
            public_url=public_url,
        )
        loaded = load_app(app)
        run_until_signal(lambda stop: work(settings, loaded, stop))


def migrate(
    check: Annotated[
        bool, Option("--check", help="Change nothing, and exit with 1 if any is pending.")
    ] = False,
    database: Database = None,
    config: Config = None,
) -> None:
    """List the database's pending migrations, and run them."""
    import asyncio

    from nexusgw.base.settings import load_settings
    from nexusgw.runtime.migrations import pending_migrations, run_migrations

    with _running():
        url = load_settings(config, database=database).database
        if names := asyncio.run(pending_migrations(url)):
            print(*names, sep="\n", flush=True)
            if check:
                raise CommandError("These migrations are pending. Run `nexusgw migrate`.")
            asyncio.run(run_migrations(url))
    print("The database is up to date.")


@contextmanager
def _running() -> Iterator[None]:
    from nexusgw.base.settings import SetupError
    from nexusgw.telemetry.logs import configure_logging

    configure_logging()
    try:
        yield
    except SetupError as error:
        raise CommandError(str(error)) from None
