"""Where log records go."""

import logging
import os
import sys

from nexusgw.telemetry.logs import JsonFormatter, TerminalFormatter


def configure_logging() -> None:
    handler = logging.StreamHandler()
    if sys.stderr.isatty():
        handler.setFormatter(TerminalFormatter(colour=not os.getenv("NO_COLOR")))
    else:
        handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.captureWarnings(True)
