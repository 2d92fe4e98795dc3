"""Results of every command, and readers that parse each report back."""

import subprocess
from functools import cache
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import html5lib
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

import runtimes
import xcheck
from fake_cuda import FakeNvidia
from running import cli
from xcheck.result import Group, Result, Unread
from xcheck.snapshot import codec

FORMATS = ("text", "json", "junit", "markdown", "html", "prometheus")
H100 = "NVIDIA H100 80GB HBM3"


def _regress(fake):
    fake.opencl.set("CL_DEVICE_MAX_COMPUTE_UNITS", 66, device=1).extensions(drop=["cl_khr_fp64"], add=["cl_khr_new"])


def _upgrade(fake):
    fake.opencl.set("CL_DEVICE_NAME", "Renamed GPU").set("CL_DRIVER_VERSION", "595.45.04")
    fake.opencl.set("CL_PLATFORM_NAME", "Renamed platform")
    fake.cuda.put(name="Renamed GPU")
    fake.nvml.put(name="Renamed GPU", driver="595.45.04")


_CHANGES = {
    "healthy": lambda fake: None,
    "regressed": _regress,
    "upgraded": _upgrade,
    "one gone": lambda fake: fake.opencl.keep_devices(1),
    "broken": lambda fake: fake.opencl.fault_at_start("crash"),
}


@cache
def snapshot(state):
    """Two H100s through OpenCL, CUDA and NVML."""
    with TemporaryDirectory() as folder:
        fake = FakeNvidia(folder, 2)
        _CHANGES[state](fake)
        text = cli("snapshot", *fake.backends, "--depth=device", env=fake.env).out
    return codec.decode(text.replace(folder, "/usr/lib"))


def diff(state, **options):
    return xcheck.diff(snapshot("healthy"), snapshot(state), **options)


def finding(**fields):
    return xcheck.Finding(
        **{"rule": "baseline.shrunk", "severity": "error", "backend": "opencl", "message": "It shrank.", **fields}
    )


def group(nodes, findings=(), gaps=(), **fields):
    verdict = Result(command="fleet", findings=list(findings), gaps=list(gaps)).verdict
    names = {"node_set": ",".join(nodes), "hardware": f"8 x {H100}", "driver_versions": "opencl 580.178.04"}
    return Group(nodes=nodes, findings=list(findings), gaps=list(gaps), verdict=verdict, **names | fields)


def fleet(groups, unread=()):
    gaps = [f"{one.node_set}: {one.cause}" for one in unread] + [gap for one in groups for gap in one.gaps]
    findings = [each for one in groups for each in one.findings]
    return Result(command="fleet", groups=groups, unread=list(unread), findings=findings, gaps=gaps)


def small_fleet():
    return fleet(
        [
            group([f"gpu{n}" for n in range(1, 21)], node_set="gpu[1-20]"),
            group(["gpu21", "gpu22"], [finding(device=H100, message="Memory halved.")], node_set="gpu[21-22]"),
            group(["gpu23"], [finding(rule="baseline.renamed", severity="warning", message="It was renamed.")]),
            group(["gpu24"], gaps=["Its GPU is busy."]),
        ],
        [Unread(nodes=["gpu25"], node_set="gpu25", cause="It is unreachable.")],
    )


def all_different(nodes):
    def one(n):
        return group([f"gpu{n:05}"], [finding(device=H100, message=f"Memory shrank to {n} MiB.")], against="a baseline")

    return fleet([one(n) for n in range(nodes)])


RESULTS = {
    "pass": lambda: diff("healthy"),
    "fail": lambda: diff("regressed"),
    "warnings pass": lambda: diff("upgraded"),
    "warnings fail": lambda: diff("upgraded", fail_on="warning"),
    "device lost": lambda: diff("one gone"),
    "driver broken": lambda: diff("broken"),
    "incomplete": lambda: replace(diff("healthy"), command="check", gaps=["A GPU is busy."]),
    "validate": lambda: replace(diff("regressed"), command="validate"),
    "lint": lambda: xcheck.lint(snapshot("healthy")),
    "record": lambda: replace(diff("regressed"), command="record", fail_on=None),
    "show": lambda: xcheck.show(snapshot("regressed")),
    "never began": lambda: Result(command="check", gaps=["There is no baseline."]),
    "no backend": lambda: Result(command="lint", findings=[finding(rule="own.rule", backend=None)]),
    "fleet": small_fleet,
    "fleet passes": lambda: fleet([group(["a", "b"])]),
    "fleet unread": lambda: fleet([], [Unread(nodes=["a"], node_set="a", cause="It is down.")]),
}


def junit_cases(result):
    """(class, name) -> the element."""
    cases = list(ElementTree.fromstring(xcheck.render(result, "junit")).iter("testcase"))
    by_name = {(case.get("classname"), case.get("name")): case for case in cases}
    assert len(by_name) == len(cases)
    return by_name


def page(html):
    return html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parse(html)


def rendered(markdown):
    """As GitHub's own parser renders it, with raw HTML let through."""
    runtimes.require(find_spec("cmarkgfm"), "cmarkgfm")
    import cmarkgfm

    html = cmarkgfm.github_flavored_markdown_to_html(markdown, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)
    return html5lib.parseFragment(html, namespaceHTMLElements=False)


def words(element):
    return "".join(element.itertext())


def series(text):
    """(name, label values but the command's...) -> value."""
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    found = {(one.name, *(v for k, v in one.labels.items() if k != "command")): one.value for one in samples}
    assert len(found) == len(samples)
    return found


def promtool(*arguments, **options):
    done = subprocess.run([runtimes.program("promtool"), *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
