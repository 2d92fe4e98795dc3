"""`history`: when each property of one machine changed."""

from collections.abc import Sequence
from typing import Unpack

from xcheck.files import StrPath
from xcheck.inputs.options import Options, Settings
from xcheck.result import Result


def history(
    folder: StrPath, *, only: Sequence[str] = (), host: str | None = None, **options: Unpack[Options]
) -> Result:
    """The changes over the snapshots that `check(save=folder)` kept, in `result.history`.

    `only` names properties, queries, rules or extensions. `host` picks one machine where the folder has several.
    """
    from xcheck.cluster.chronicle import chronicle

    return chronicle(folder, [only] if isinstance(only, str) else only, host, Settings(options))
