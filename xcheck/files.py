"""Reading and writing files, with errors that people can act on."""

import fcntl
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from xcheck.errors import XcheckError

StrPath: TypeAlias = str | os.PathLike[str]

MAX_FILE_BYTES = 32 << 20
STANDARD_INPUT = "-"


def label(path: StrPath) -> str:
    return "standard input" if os.fspath(path) == STANDARD_INPUT else os.fspath(path)


def read_bytes(path: StrPath) -> bytes:
    """A file, or standard input for "-"."""
    piped = os.fspath(path) == STANDARD_INPUT
    try:
        with open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as file:
            size = os.fstat(file.fileno()).st_size
            # A pipe has no size. For a file, asking for the limit would allocate all of it.
            data = b"" if size > MAX_FILE_BYTES else file.read(size or MAX_FILE_BYTES + 1)
    except OSError as error:
        raise XcheckError(f"Can't read {label(path)}: {error.strerror}. Check the path and its rights.") from error
    if max(size, len(data)) > MAX_FILE_BYTES:
        raise XcheckError(f"{label(path)} is over the limit of {MAX_FILE_BYTES >> 20} MiB. Is it the right file?")
    return data


def to_text(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), errors="replace")


def read_text(path: StrPath) -> str:
    return to_text(read_bytes(path))


def names_folder(path: StrPath) -> bool:
    """Whether a path that may not exist yet means a folder: then it ends in a slash, or has no suffix."""
    if os.path.exists(path):
        return os.path.isdir(path)
    return os.fspath(path).endswith("/") or not Path(path).suffix


def write_atomically(path: Path, data: bytes) -> None:
    """Whatever happens, the file holds either its old content or all of the new."""
    with _writing(path):
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a pipe or device can't be replaced
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".xcheck-{os.urandom(6).hex()}.tmp")
        try:
            with draft.open("xb") as file:
                with suppress(FileNotFoundError):
                    os.fchmod(file.fileno(), target.stat().st_mode)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Keeps another xcheck from replacing the file between our reading and our writing it."""
    with _writing(path):
        folder = Path(os.path.realpath(path)).parent
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks; the write is still atomic
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise XcheckError(
            f"Can't write {path}: {error.strerror}. Nothing was changed; fix that, or give another path."
        ) from error
