"""Snapshots of made-up nodes: one real probe of the fake NVIDIA driver, with other identities and with edits."""

import json
import tempfile
import zlib
from functools import cache
from pathlib import Path

import runtimes
import xcheck
from fake_cuda import FakeNvidia
from running import cli

GPUS = 3
MEMORY = 85_017_493_504
NAME = "NVIDIA H100 80GB HBM3"
UNITS = "CL_DEVICE_MAX_COMPUTE_UNITS"


@cache
def original():
    with tempfile.TemporaryDirectory() as folder:
        nvidia = FakeNvidia(Path(folder), GPUS)
        run = cli("snapshot", "--depth=device", *nvidia.backends, env=nvidia.env)
    assert run.code == 0, run
    return run.out


def write(folder, names, *edits, time="2027-01-01T00:00:00Z", host=None):
    """Each edit changes the snapshot, as plain JSON data, in place."""
    Path(folder).mkdir(exist_ok=True)
    document = json.loads(original())
    document["identity"] |= {"host": "HOST", "time": time}
    for edit in edits:
        edit(document)
    text = _as_xcheck_writes(json.dumps(document))
    for name in names.split() if isinstance(names, str) else names:
        own = text.replace("a1b2c3d4", f"{zlib.crc32((host or name).encode()):08x}")
        Path(folder, f"{name}.json").write_text(own.replace('"HOST"', json.dumps(host or name)))
    return Path(folder)


@cache
def _as_xcheck_writes(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "node.json")
        path.write_text(text)
        xcheck.save(xcheck.load(path), path)
        return path.read_text()


def groups(result):
    return {group.node_set: group.verdict for group in result.groups}


def failures(result):
    return {finding.rule for finding in result.failures}


def platforms(document):
    return [platform for driver in document["drivers"] for platform in driver.get("platforms", [])]


def _answers(document, gpu=None):
    for platform in platforms(document):
        yield from [platform["answers"]] if gpu is None and "answers" in platform else []
        for position, device in enumerate(platform.get("devices", [])):
            if gpu in (None, position):
                yield device["answers"]
                yield document["identity"]["records"].get(device.get("id"), {})


def answer(query, gpu=None, *, whole=None, **fields):
    def edit(document):
        found = [answers for answers in _answers(document, gpu) if query in answers]
        assert found, query
        for answers in found:
            answers[query] = whole or answers[query] | fields

    return edit


def values(change, gpu=None):
    """Changes a value in every backend that has it."""

    def edit(document):
        for one in (one for answers in _answers(document, gpu) for one in answers.values()):
            if isinstance(one.get("value"), int | str) and one["value"] in change:
                old, one["value"] = one["value"], change[one["value"]]
                if isinstance(old, str) and one.get("size") == len(old) + 1:
                    one["size"] = len(one["value"].encode()) + 1

    return edit


def memory(share=1.0, *, less=0, gpu=None):
    new, reserved = int(MEMORY * share) // 4096 * 4096 - less, 503_316_480
    return values({MEMORY: new, MEMORY // 4: new // 4, MEMORY + reserved: new + reserved}, gpu)


def units(number, gpu=None):
    return values({132: number}, gpu)


def model(name, gpu=None):
    return values({NAME: name}, gpu)


def driver_version(version):
    return values({"580.178.04": version})


def keep_gpus(*positions):
    def edit(document):
        for platform in platforms(document):
            platform["devices"] = [platform["devices"][position] for position in positions]

    return edit


def no_start(document):
    for driver in document["drivers"]:
        driver |= {"platforms": [], "start_failure": {"status": "failed", "code": "803"}}


def without_extension(name):
    def edit(document):
        for answers in _answers(document):
            for key in (key for key in answers if "_EXTENSIONS" in key and answers[key].get("value")):
                answers[key]["value"] = [one for one in answers[key]["value"] if one.split()[0] != name]

    return edit


def environment(**fields):
    return lambda document: document["environment"].update(fields)


@cache
def _host_drivers():
    return cli("snapshot", "--backend=host", "--depth=device").json["drivers"]


def only_host(document):
    """The driver is uninstalled, so xcheck falls back to the simulated host."""
    document["environment"]["absent"] = {one["backend"]: {"reason": "not installed"} for one in document["drivers"]}
    document["drivers"] = _host_drivers()


@cache
def _pocl_drivers():

    run = cli("snapshot", "--backend=opencl", "--depth=device", f"--driver=opencl={runtimes.opencl('pocl')}")
    return run.out


def with_cpu(name, compute_units=8):
    """Adds a real PoCL beside the GPUs."""

    def edit(document):
        (driver,) = json.loads(_pocl_drivers())["drivers"]
        for record in (driver["platforms"][0], *driver["platforms"][0]["devices"]):
            record.pop("id", None)
        answers = driver["platforms"][0]["devices"][0]["answers"]
        answers["CL_DEVICE_NAME"] |= {"value": name, "size": len(name) + 1}
        answers[UNITS]["value"] = compute_units
        document["drivers"].append(driver | {"chosen": False})

    return edit


def without_gpu_drivers(document):
    document["environment"]["absent"] = {name: {"reason": "not installed"} for name in ("cuda", "nvml")}
    document["drivers"] = []
