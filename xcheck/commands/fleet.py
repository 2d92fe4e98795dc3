"""`fleet`: many machines, folded into groups."""

from collections.abc import Callable
from datetime import timedelta
from typing import Unpack

from xcheck.errors import XcheckError
from xcheck.files import StrPath
from xcheck.inputs.options import Options, Settings
from xcheck.result import Result

DEFAULT_FANOUT = 64


def fleet(
    folder: StrPath | None = None,
    *,
    nodes: str | None = None,
    baseline: StrPath | None = None,
    expect: str | None = None,
    max_age: str | timedelta | None = None,
    save: StrPath | None = None,
    remote_command: str = "xcheck",
    ssh_command: str = "ssh",
    fanout: int = DEFAULT_FANOUT,
    node_timeout: float | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Unpack[Options],
) -> Result:
    """Folds a folder of snapshots, or those of the `nodes`, into `result.groups`, and says how the odd ones differ.

    `progress` is called with the number of nodes that have answered or failed, and the number of all.
    """
    from xcheck.cluster.live import Access
    from xcheck.cluster.survey import Survey

    settings = Settings(options)
    if folder is not None and nodes is None:
        if save is not None or settings.drivers or settings.faults:
            raise XcheckError("--save, --driver and --inject apply to --nodes, not to a folder. Give one or the other.")
        return Survey(settings, baseline, expect, max_age).of_folder(folder)
    if nodes is not None and folder is None:
        access = Access(
            remote_command=remote_command,
            ssh_command=ssh_command,
            fanout=fanout,
            node_timeout=node_timeout,
            progress=progress,
        )
        return Survey(settings, baseline, expect, max_age).of_nodes(nodes, access, save)
    raise XcheckError("Give either a folder of snapshots or --nodes SET.")
