"""Builds what each listed language version, extension and feature promises."""

from collections.abc import Iterable, Iterator

from xcheck_opencl.trials.bench import BUILT, Bench
from xcheck_opencl.trials.promises import EXTENSIONS, FEATURES, LANGUAGES, Promise


def promised(bench: Bench) -> Iterator[tuple[str, str, str | None]]:
    """Each name, with the source and the language in which it must build."""
    for language in bench.languages:
        major, minor = LANGUAGES[language]
        macro = "__OPENCL_C_VERSION__" if (major, minor) >= (1, 2) else "CL_VERSION_1_1"
        yield language, _source(f"{macro} == {major}{minor}0", (), Promise("p[0] = 1;")), language

    device, newest = bench.device, bench.newest_language
    version = LANGUAGES[newest] if newest else (1, 0)
    features = [name.split()[0] for name in device.claim("OPENCL_C_FEATURES") or ()] if version >= (3, 0) else []
    if newest and not bench.builds(newest):
        return  # that is the one finding
    for name, promise in (EXTENSIONS | FEATURES).items():
        listed = {name, *promise.also} <= {*device.extensions, *features}
        if listed and version >= promise.since:
            enabled = [one for one in (name, *promise.also) if one in device.extensions]
            # OpenCL C must define a macro for each extension and feature that it has.
            yield name, _source(f"defined({name})", enabled, promise), newest


def build(source: str, language: str | None, bench: Bench, claim: str) -> str:
    bench.kernel(source, language)
    return BUILT


def pragmas(extensions: Iterable[str]) -> str:
    return "".join(f"#pragma OPENCL EXTENSION {name} : enable\n" for name in extensions)


def _source(condition: str, extensions: Iterable[str], promise: Promise) -> str:
    parameters = ", ".join(filter(None, ("__global int *p", promise.parameter)))
    return (
        f'#if !({condition})\n#error "{condition} is false"\n#endif\n{pragmas(extensions)}{promise.before}\n'
        f"__kernel void trial({parameters}) {{ {promise.body} }}\n"
    )
