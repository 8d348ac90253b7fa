"""`python -m harness.newest` prints the path of the Python that the image has, from conda-forge."""

import asyncio
import re
from pathlib import Path

from nexusgw.base.programs import conda_prefix

if __name__ == "__main__":
    dockerfile = (Path(__file__).parents[1] / "Dockerfile").read_text()
    [version] = set(re.findall(r"^FROM python:(\d+\.\d+)", dockerfile, re.MULTILINE))
    print(asyncio.run(conda_prefix(f"python={version}")) / "bin" / "python")
