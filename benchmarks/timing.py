"""Times commands side by side, in one run of hyperfine."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

XCHECK = str(Path(sys.executable).with_name("xcheck"))


def median_seconds(
    commands: Mapping[str, Sequence[str]],
    *,
    runs: int = 20,
    hyperfine: str = "hyperfine",
    env: Mapping[str, str] | None = None,
) -> dict[str, float]:
    """A command that fails stops the benchmark: a quick error is no result."""
    with tempfile.NamedTemporaryFile(suffix=".json") as export:
        options = ["--shell=none", "--warmup=2", f"--runs={runs}", "--style=none", f"--export-json={export.name}"]
        lines = [shlex.join(command) for command in commands.values()]
        subprocess.run([hyperfine, *options, *lines], env={**os.environ, **(env or {})}, check=True)
        results = json.loads(Path(export.name).read_text())["results"]
    return {name: result["median"] for name, result in zip(commands, results, strict=True)}


def print_table(seconds: Mapping[str, float], reference: str) -> None:
    width = max(map(len, seconds))
    for name, time in seconds.items():
        print(f"{name:<{width}}  {time * 1000:8.1f} ms  {time / seconds[reference]:6.2f} x the time of {reference}")
