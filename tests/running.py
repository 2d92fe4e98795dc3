"""Runs the real command, as a user's script would."""

import json
import os
import subprocess
import sys
from functools import cached_property

COMMAND = [sys.executable, "-m", "xcheck"]


class Run:
    def __init__(self, done):
        self.code, self.out, self.err = done.returncode, done.stdout, done.stderr
        self.text = self.out + self.err
        assert "Traceback" not in self.text, self.text
        assert "bug in xcheck" not in self.text, self.text

    def __repr__(self):
        return f"exit {self.code}\n{self.text}"

    @cached_property
    def json(self):
        return json.loads(self.out)

    def findings(self, **wanted):
        """The findings of a JSON report that have these values."""
        return [one for one in self.json["findings"] if wanted.items() <= one.items()]


def cli(*arguments, env=None, prefix=(), input=None, **popen):
    """`prefix` is a wrapper such as taskset. `env` adds variables."""
    done = subprocess.run(
        [*prefix, *COMMAND, *map(str, arguments)],
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        input=input,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
        **popen,
    )
    return Run(done)


def cli_json(*arguments, **options):
    return cli(*arguments, "--format", "json", **options)
