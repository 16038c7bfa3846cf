"""Runs the skewscope program."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any


def findings(build: Path, log: Path) -> list[dict[str, Any]]:
    command = [str(build / "skewscope"), "report", str(log), "--format", "json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["findings"]
