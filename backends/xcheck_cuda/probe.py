"""The order of a probe. The driver is started before anything else is imported, as that takes longest."""

from importlib.util import find_spec

from xcheck.plugin import Session, install_extra
from xcheck_cuda.start import start


def probe(session: Session) -> None:
    cuda, handles = start(session)
    from xcheck_cuda import devices

    platform = session.platform()
    targets = {handle: platform.device() for handle in handles}
    devices.ask_all(cuda, platform, targets)
    if not session.reaches("objects") or not targets:
        return

    try:
        from xcheck_cuda import objects
    except ImportError as error:
        missing = find_spec("pycuda") is None
        reason = f"they need pycuda; {install_extra('cuda')}" if missing else f"pycuda doesn't import ({error})"
        for target in targets.values():
            target.skip("objects", reason, blocked=not missing or session.reaches("trials"))
        return
    for ordinal, target in enumerate(targets.values()):
        objects.ask_all(cuda, ordinal, target)
