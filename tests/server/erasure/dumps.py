"""Looking for a marker in every table and object, under any layers of the encodings in use."""

import base64
import re
import zlib
from contextlib import suppress
from urllib.parse import unquote_to_bytes

_TABLES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table'",
    "postgres": "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()",
}
_ESCAPE = re.compile(rb"\\+u00([0-9a-fA-F]{2})")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_LAYERS = 4


async def dump(database, objects):
    """All bytes that are stored: by table, and by `objects:` and the first folder of the key."""
    found = {}
    for (table,) in await database.fetch(_TABLES[database.dialect]):
        cells = (cell for row in await database.fetch(f"SELECT * FROM {table}") for cell in row)
        found[table] = [cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells]
    for key in await objects.keys(""):
        stored = [key.encode(), await objects.get(key) or b""]
        found.setdefault(f"objects:{key.partition('/')[0]}", []).extend(stored)
    return found


def places(marker, dumped):
    return {place for place, cells in dumped.items() if any(holds(c, marker) for c in set(cells))}


def holds(data, marker, layers=_LAYERS):
    if any(marker.encode(encoding) in data for encoding in ("utf-8", "utf-16-le")):
        return True
    inner = set(_decodings(data)) - {data} if layers else ()
    return any(holds(each, marker, layers - 1) for each in inner)


def _decodings(data):
    yield unquote_to_bytes(data)
    yield _ESCAPE.sub(lambda escape: bytes.fromhex(escape[1].decode()), data)
    for run in re.findall(rb"[A-Za-z0-9+/]{16,}", data.translate(_URL_SAFE)):
        for start in range(4):  # The encoded text may follow other letters.
            yield base64.b64decode(run[start:] + b"A" * (-len(run[start:]) % 4))
    for run in re.findall(rb"[0-9a-fA-F]{24,}", data):
        for start in range(2):
            yield bytes.fromhex(run[start : len(run) - (len(run) - start) % 2].decode())
    for header in re.finditer(rb"\x78[\x01\x9c\xda]", data):
        with suppress(zlib.error):
            yield zlib.decompressobj().decompress(data[header.start() :])
