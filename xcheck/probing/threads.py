"""For a worker whose Python bindings import numpy."""

import os


def prepare_for_numpy() -> None:
    """Spares numpy's import a thread for each CPU, and the adding of a variable.

    Call it before the driver starts threads: their getenv can't survive the environment growing.
    """
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENBLAS_MAIN_FREE="1")
