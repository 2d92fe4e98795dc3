"""Writes the OpenCL backend's data files from checkouts of Khronos' OpenCL-Docs and OpenCL-CLHPP.

The registry gives names, ids and what requires each query. The API specification's tables give the types,
and the C++ bindings those of most vendor queries. opencl_supplement.toml holds what none of them says.
"""

import argparse
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

HERE = Path(__file__).parent
SUPPLEMENT = tomllib.loads((HERE / "opencl_supplement.toml").read_text())
SCOPES = {
    "cl_platform_info": "platform",
    "cl_device_info": "device",
    "cl_context_info": "context",
    "cl_command_queue_info": "queue",
    "cl_mem_info": "mem",
    "cl_image_info": "image",
    "cl_pipe_info": "pipe",
    "cl_sampler_info": "sampler",
    "cl_program_info": "program",
    "cl_program_build_info": "program_build",
    "cl_kernel_info": "kernel",
    "cl_kernel_arg_info": "kernel_arg",
    "cl_kernel_work_group_info": "work_group",
    "cl_kernel_sub_group_info": "sub_group",
    "cl_event_info": "event",
    "cl_profiling_info": "profiling",
}
INTEGERS = ("cl_int", "cl_uint", "cl_ulong", "intptr_t")
# Only objects shared with a graphics or media API have these queries.
INTEROP = re.compile("d3d|dx9|va_api")


class Mention(NamedTuple):
    """A version or extension brings in a name."""

    name: str
    owner: str
    comment: str


class Registry:
    def __init__(self, docs: Path) -> None:
        root = ElementTree.parse(docs / "xml/cl.xml").getroot()
        self.blocks = {block.attrib["name"]: block for block in root.findall("enums")}
        self.constants = {one.attrib["name"]: one for one in root.findall("enums/enum")}
        self.typedefs = {one.findtext("name"): one.findtext("type") for one in root.findall("types/type")}
        self.depends = {one.attrib["name"]: one.get("depends", "") for one in root.findall("extensions/extension")}
        self.mentions = [
            Mention(one.attrib["name"], owner.attrib["name"], group.get("comment", ""))
            for owner in root.findall("feature") + root.findall("extensions/extension")
            for group in owner.findall("require")
            for one in group.findall("enum")
        ]

    def number(self, name: str) -> int:
        constant = self.constants[name]
        if "bitpos" in constant.attrib:
            return 1 << int(constant.attrib["bitpos"])
        return int(constant.attrib["value"], 0)

    def mentions_of(self, type_name: str) -> list[Mention]:
        return [one for one in self.mentions if type_name in re.findall(r"\w+", one.comment)]

    def members(self, type_name: str) -> dict[str, int]:
        """A type's constants. Of several with one number, the core's comes first."""
        block = self.blocks.get(SUPPLEMENT["blocks"].get(type_name, type_name))
        names = [one.name for one in self.mentions_of(type_name)]
        names += [] if block is None else [one.attrib["name"] for one in block.findall("enum")]
        if (before_promotion := f"{type_name}_khr") in self.blocks:
            names += self.members(before_promotion)
        numbered = [name for name in names if re.match(r"-?\d", self.constants[name].get("value", "0"))]
        unlisted: dict[str, int] = SUPPLEMENT["constants"].get(type_name, {})
        return {name: self.number(name) for name in numbered} | unlisted

    def ancestry(self, type_name: str | None) -> Iterator[str]:
        while type_name:
            yield type_name
            type_name = SUPPLEMENT["typedefs"].get(type_name) or self.typedefs.get(type_name)


def spec_types(docs: Path) -> dict[str, tuple[str, str]]:
    """Each name in a table of the API specification, with its type and section."""
    found = {}
    for layer in ("platform", "runtime"):
        text = (docs / f"api/opencl_{layer}_layer.asciidoc").read_text()
        _, *parts = re.split(r"^={2,3} (.+)$", text, flags=re.MULTILINE)
        for title, section in zip(parts[::2], parts[1::2], strict=True):
            for names, cell in re.findall(r"^\| *(\{CL_\w+_anchor\}[^|]*)\|([^|]*)", section, re.MULTILINE):
                declared = re.sub(r"[{}`]|_TYPE|footnote:.*", "", cell.strip().partition("\n")[0]).strip()
                for name in re.findall(r"\{(CL_\w+)_anchor", names):
                    found[name] = declared, f'OpenCL API specification, "{title}"'
    return found


def binding_types(clhpp: Path) -> dict[str, str]:
    """The types that the C++ bindings give, in C's spelling."""
    header = (clhpp / "include/CL/opencl.hpp").read_text()
    traits = re.findall(r"(?:F|CL_HPP_DECLARE_PARAM_TRAITS_)\(\w+, *(CL_\w+), *(.*)\)", header)
    spelling = {"size_type": "size_t", "string": "char[]", "Device": "cl_device_id", "cl::": ""}
    plain = re.compile("|".join(spelling))
    return {
        name: re.sub(r"vector<(.*)>", r"\1[]", plain.sub(lambda word: spelling[word[0]], kind.strip()))
        for name, kind in traits
    }


def queries(registry: Registry, docs: Path, clhpp: Path) -> Iterator[list[Any]]:
    in_spec, in_bindings = spec_types(docs), binding_types(clhpp)
    for info, scope in SCOPES.items():
        by_id: dict[int, list[Mention]] = {}
        for one in registry.mentions_of(info):
            if one.name not in SUPPLEMENT["not_queries"] and not INTEROP.search(one.owner):
                by_id.setdefault(registry.number(one.name), []).append(one)
        for number, mentions in sorted(by_id.items()):
            yield query(scope, number, mentions, in_spec, in_bindings)
        for name, (number, declared, *extensions) in SUPPLEMENT["unregistered"].get(scope, {}).items():
            if number in by_id:
                raise SystemExit(f"The registry now has {number:#x}. Take {name} out of the supplement.")
            yield [scope, name, number, declared, None, None, dict.fromkeys(extensions), [], ""]


def query(
    scope: str,
    number: int,
    mentions: list[Mention],
    in_spec: dict[str, tuple[str, str]],
    in_bindings: dict[str, str],
) -> list[Any]:
    core = [one for one in mentions if one.owner.startswith("CL_VERSION_")]
    current = [one for one in core if "deprecated" not in one.comment]
    name, *aliases = dict.fromkeys(one.name for one in current + mentions)
    since = min((one.owner.removeprefix("CL_VERSION_").replace("_", ".") for one in core), default=None)
    deprecated = core[0].comment.split()[-1] if core and not current else None
    extensions = {one.owner: SUPPLEMENT["revisions"].get(name) for one in mentions if one not in core}
    declared, source = in_spec.get(name) or (in_bindings.get(name), f"{mentions[0].owner} specification")
    declared = SUPPLEMENT["types"].get(name, declared)
    if not declared:
        raise SystemExit(f"No source gives the type of {name}. Add it to the supplement.")
    return [scope, name, number, declared, since, deprecated, extensions, aliases, source]


def integer_types(registry: Registry, declared: Iterable[str]) -> Iterator[list[Any]]:
    """The integer types in use, each with its base type, whether it is a bit-field, and its constants."""
    for name in sorted({one.partition("[")[0] for one in declared} | set(SUPPLEMENT["field_types"])):
        ancestry = list(registry.ancestry(name))
        base = next((one for one in ancestry if one in INTEGERS), None)
        if base and name not in (base, "cl_bool", "cl_version", "cl_version_khr"):
            members = {} if name in SUPPLEMENT["property_lists"] else registry.members(name)
            yield [name, base, "cl_bitfield" in ancestry, members]


def error_codes(registry: Registry) -> Iterator[list[Any]]:
    for block_name, block in registry.blocks.items():
        if block_name.startswith("ErrorCodes"):
            yield from ([int(one.attrib["value"]), one.attrib["name"]] for one in block.findall("enum"))


def dependencies(registry: Registry) -> Iterator[list[Any]]:
    """Each extension with the others that it always needs. A comma separates alternatives, a plus joins."""
    for name, expression in sorted(registry.depends.items()):
        needed = set.intersection(*(set(alternative.split("+")) for alternative in expression.split(",")))
        if extensions := sorted(one for one in needed if one.startswith("cl_")):
            yield [name, extensions]


def write(path: Path, rows: Iterable[list[Any]]) -> None:
    path.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path, help="a checkout of KhronosGroup/OpenCL-Docs")
    parser.add_argument("clhpp", type=Path, help="a checkout of KhronosGroup/OpenCL-CLHPP")
    parser.add_argument("--into", type=Path, default=HERE.parent / "backends/xcheck_opencl/data")
    options = parser.parse_args()
    try:
        registry = Registry(options.docs)
        rows = list(queries(registry, options.docs, options.clhpp))
        write(options.into / "queries.jsonl", rows)
        write(options.into / "types.jsonl", integer_types(registry, (row[3] for row in rows)))
        write(options.into / "errors.jsonl", error_codes(registry))
        write(options.into / "dependencies.jsonl", dependencies(registry))
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
