"""Files that people hand to commands. `-` is standard input."""

import gzip
import json
import re
import sys
import tomllib
import zlib
from pathlib import Path
from typing import Any

from nexusgw.cli.output import CommandError, Exit

_GZIP = b"\x1f\x8b"  # No text begins so.
_LINE_END = re.compile(r"\r\n?|\n")


def read_bytes(name: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).expanduser().read_bytes()
    except OSError as error:
        raise CommandError(f"Cannot read {name}: {error.strerror}.", Exit.USAGE) from None


def read_text(name: str) -> str:
    """UTF-8, or the UTF-16 that Windows shells write, with or without a byte order mark or gzip."""
    data = _unzipped(read_bytes(name), name)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, errors="replace")
        line = len(_LINE_END.findall(before)) + 1
        problem = f"the byte 0x{error.object[error.start]:02X} is not UTF-8"
        raise CommandError(
            f"{name}, line {line}: {problem}. Save the file again as UTF-8.", Exit.USAGE
        ) from None


def _unzipped(data: bytes, name: str) -> bytes:
    try:
        return gzip.decompress(data) if data.startswith(_GZIP) else data
    except (OSError, EOFError, zlib.error):
        raise CommandError(
            f"{name} is a gzip file that is damaged or cut short.", Exit.USAGE
        ) from None


def read_document(name: str) -> Any:
    return parse_document(read_text(name), name)


def parse_document(text: str, name: str) -> Any:
    """TOML by its suffix; otherwise JSON or YAML."""
    from nexusgw.base.yaml_text import BadYAML, parse_yaml

    try:
        if name.lower().endswith(".toml"):
            return tomllib.loads(text)
        if name.lower().endswith(".json"):
            return json.loads(text, object_pairs_hook=_each_key_once)
        return parse_yaml(text)
    except BadYAML as error:
        raise CommandError(f"{name}{error}", Exit.USAGE) from None
    except json.JSONDecodeError as error:
        message = f"{name}, line {error.lineno}: not valid JSON ({error.msg})."
        raise CommandError(message, Exit.USAGE) from None
    except (ValueError, RecursionError) as error:
        raise CommandError(f"{name}: {error}.", Exit.USAGE) from None


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is there twice")
        found[key] = value
    return found
