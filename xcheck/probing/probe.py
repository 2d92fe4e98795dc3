"""Takes a snapshot of this machine."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from xcheck import registry
from xcheck.backend import Absent, Runtime, Search
from xcheck.errors import XcheckError
from xcheck.probing.confinement import confinement, storable
from xcheck.probing.messages import Job
from xcheck.probing.supervisor import Supervisor, Task
from xcheck.snapshot.model import DEPTHS, Absence, Depth, Driver, Environment, Snapshot
from xcheck.version import __version__

DEFAULT_TIMEOUT = 30.0
# Snapshots go into git and bug reports. A path would also differ between two runs.
_NOT_TUNING = re.compile("KEY|TOKEN|SECRET|PASS|CRED|AUTH|LICENSE|_DIR|_PATH|_HOME|_ROOT|_VERSION$")


class Request(Struct, frozen=True, kw_only=True):
    """What to probe."""

    backends: Sequence[str] = ()  # none: all that find their runtime
    drivers: Mapping[str, Sequence[Path]] = field(default_factory=dict)
    depth: Depth = "objects"
    timeout: float = DEFAULT_TIMEOUT
    faults: Sequence[str] = ()
    candidate: bool = False  # chosen drivers bring their own libraries, and what was loaded is listed

    def __post_init__(self) -> None:
        for name in (*self.backends, *self.drivers):
            registry.require_known(name)
        for name, paths in self.drivers.items():
            if missing := next((path for path in paths if not path.exists()), None):
                raise XcheckError(f"--driver {name}={missing}: there is no such file or folder.")
        if self.depth not in DEPTHS:
            raise XcheckError(f"There is no depth {self.depth!r}. Choose from {', '.join(DEPTHS)}.")
        if not self.timeout > 0:
            raise XcheckError(f"--timeout must be more than 0 seconds, not {self.timeout}.")


def hostname() -> str:
    return storable(os.uname().nodename)


class Probe:
    """A probe under way."""

    def __init__(self, request: Request) -> None:
        self.request, self._finder = request, Finder(request)
        self._found = self._finder.find_all()
        with ExitStack() as stack:
            tasks = [_task(request, name, one, stack) for name, runtimes in self._found.items() for one in runtimes]
            self._supervisor = stack.enter_context(closing(Supervisor(tasks)))
            self._supervisor.start()
            self.close = stack.pop_all().close

    def finish(self) -> Snapshot:
        with closing(self):
            # The drivers are starting, so there is time for this.
            environment = _environment(self.request, [*self._found, *self._finder.absent], self._finder.absent)
            for name in self._found:
                registry.catalog(name)
                registry.rules(name)
            self._supervisor.wait(self.request.timeout)
        return Snapshot(
            drivers=[task.driver for task in self._supervisor.tasks],
            environment=environment,
            host=hostname(),
            time=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        )


_early: list[Probe] = []


def start_early(request: Request) -> None:
    """Starts a probe that the next `take_snapshot` finishes, if it has the same request."""
    _early.append(Probe(request))


def abandon_early() -> None:
    while _early:
        _early.pop().close()


def take_snapshot(request: Request) -> Snapshot:
    if _early and _early[0].request == request:
        return _early.pop().finish()
    abandon_early()
    return Probe(request).finish()


class Finder:
    """Says which drivers a request means, without loading any."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._found: dict[str, list[Runtime]] = {}
        self._reasons: dict[str, Absence] = {}
        self.absent: dict[str, Absence] = {}

    def find_all(self) -> dict[str, list[Runtime]]:
        request, known = self._request, registry.entry_points()
        simulated = registry.simulators()
        names = [name for name in known if name in request.backends]
        names = names or [name for name in simulated if name in request.drivers or request.faults]
        if not names:
            names = [name for name in known if name not in simulated]
            # A layer is no driver: it may have nothing under it.
            if all(registry.backend(name).over for name in names if self.runtimes(name)):
                names += simulated
        self._refuse_unused_options(names, simulated)
        found = {name: runtimes for name in names if (runtimes := self.runtimes(name))}
        self.absent = {name: self._reasons[name] for name in names if name not in found}
        return found

    def runtimes(self, name: str) -> list[Runtime]:
        if name not in self._found:
            self._found[name] = []
            try:
                self._found[name] = self._look_for(name)
                self._reasons[name] = Absence("no driver is installed")
            except Absent as absent:
                self._reasons[name] = absent.absence
            except registry.BrokenPlugin as error:
                self._reasons[name] = Absence(str(error), "plugin")
        return self._found[name]

    def _look_for(self, name: str) -> list[Runtime]:
        backend, search = registry.backend(name), Search(self.runtimes, self._request.faults)
        try:
            if paths := self._request.drivers.get(name):
                return [self._whole(one) for path in dict.fromkeys(paths) for one in backend.chosen(path, search)]
            return backend.installed(search)
        except (Absent, XcheckError):
            raise
        except Exception as error:
            raise registry.BrokenPlugin(f"its search failed ({type(error).__name__}: {error})") from error

    def _whole(self, chosen: Runtime) -> Runtime:
        """A candidate that is named by its library must not be judged on the installed driver's other parts."""
        alone = self._request.candidate and not chosen.package and not chosen.stands_for
        return replace(chosen, package=chosen.library) if alone else chosen

    def _refuse_unused_options(self, names: list[str], simulated: list[str]) -> None:
        used = {*names, *(under for name in names if (one := registry.working(name)) for under in one.over)}
        if unused := next((name for name in self._request.drivers if name not in used), None):
            raise XcheckError(f"--driver names {unused}, which this run leaves out. Add --backend {unused}.")
        if self._request.faults and not set(names) & set(simulated):
            raise XcheckError(f"--inject works only on the simulator. Use --backend {' or '.join(simulated)}.")


def _task(request: Request, name: str, runtime: Runtime, stack: ExitStack) -> Task:
    under = registry.backend(name).over if runtime.over else ()
    driver = Driver(
        backend=runtime.stands_for or name,
        library=runtime.library and storable(runtime.library),
        over=runtime.over and storable(runtime.over),
        origin=runtime.origin,
        chosen=not runtime.stands_for and any(one in request.drivers for one in (name, *under)),
        registrations=runtime.registrations,
    )
    env = dict(runtime.env)
    if not _cache_is_writable():
        # A service account often has no home. Some drivers then list no device, or crash in their compiler.
        with suppress(OSError):
            env["XDG_CACHE_HOME"] = str(_scratch_folder(stack))
    if runtime.package:
        from xcheck.probing.package import search_path

        scratch = _scratch_folder(stack)
        layer = runtime.library if runtime.over else None
        links = search_path(Path(runtime.package), runtime.over or runtime.library or "", layer, scratch)
        env["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, (links, env.get("LD_LIBRARY_PATH"))))
    job = Job(registry.entry_points()[name], runtime, request.depth, request.candidate)
    return Task(job, driver, env)


def _scratch_folder(stack: ExitStack) -> Path:
    from tempfile import TemporaryDirectory

    return Path(stack.enter_context(TemporaryDirectory(prefix="xcheck-", ignore_cleanup_errors=True)))


def _cache_is_writable() -> bool:
    if not (named := os.environ.get("XDG_CACHE_HOME")) and not os.environ.get("HOME"):
        return False
    cache = Path(named or f"{os.environ['HOME']}/.cache").absolute()
    return os.access(next(folder for folder in (cache, *cache.parents) if os.path.exists(folder)), os.W_OK)


def _environment(request: Request, names: list[str], absent: dict[str, Absence]) -> Environment:
    backends = [backend for name in names if (backend := registry.working(name))]
    variables = {variable for backend in backends for variable in backend.visibility}
    patterns = [backend.tuning for backend in backends if backend.tuning]
    tuned = filter(re.compile("|".join(patterns)).match, sorted(os.environ)) if patterns else ()
    return Environment(
        xcheck=__version__,
        depth=request.depth,
        kernel=os.uname().release,
        confinement=confinement(variables, {files for backend in backends for files in backend.device_files}),
        tuning={
            name: storable(os.environ[name])
            for name in tuned
            if name not in variables and not _NOT_TUNING.search(name) and "/" not in os.environ[name]
        },
        injected=list(request.faults),
        absent=absent,
    )
