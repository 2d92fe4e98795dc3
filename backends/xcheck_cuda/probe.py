"""The order of a probe. The driver is started before anything else is imported, as that takes longest."""

from functools import partial
from importlib.util import find_spec

from xcheck.plugin import Session, install_extra, prepare_for_numpy
from xcheck_cuda.start import start


def probe(session: Session) -> None:
    prepare_for_numpy()  # which pycuda imports
    cuda, handles = start(session)
    from xcheck_cuda import devices

    platform = session.platform()
    targets = {handle: platform.device() for handle in handles}
    devices.ask_all(cuda, platform, targets)
    if not session.reaches("objects") or not targets:
        return

    try:
        from xcheck_cuda import contexts, objects
    except ImportError as error:
        missing = find_spec("pycuda") is None
        reason = f"they need pycuda; {install_extra('cuda')}" if missing else f"pycuda doesn't import ({error})"
        for target in targets.values():
            target.skip("objects", reason, blocked=not missing or session.reaches("trials"))
        return
    gpus = [contexts.Gpu(cuda, ordinal, target) for ordinal, target in enumerate(targets.values())]
    for gpu in gpus:
        session.with_context(gpu.target, partial(objects.ask_all, gpu))
    if session.reaches("trials"):
        from xcheck_cuda import trials

        for gpu in gpus:
            session.with_context(gpu.target, partial(trials.try_all, gpu), alone=True)
