"""`xcheck check` against the three tools that it replaces, on a machine with an NVIDIA GPU.

    python -m benchmarks.peers --clinfo PATH --device-query PATH --nvidia-smi PATH

deviceQuery is one of NVIDIA's CUDA samples.
"""

import argparse
import shlex
import subprocess
import tempfile

from benchmarks.timing import XCHECK, median_seconds, print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (
        ("clinfo", "clinfo"),
        ("device-query", "deviceQuery"),
        ("nvidia-smi", "nvidia-smi"),
        ("hyperfine", "hyperfine"),
    ):
        parser.add_argument(f"--{option}", default=default, metavar="PATH")
    parser.add_argument("--runs", type=int, default=20)
    given = parser.parse_args()
    peers = ([given.clinfo, "--json"], [given.device_query], [given.nvidia_smi, "-q", "-x"])
    with tempfile.TemporaryDirectory() as baselines:
        subprocess.run([XCHECK, "record", "--baseline", baselines], check=True)
        check = [XCHECK, "check", "--baseline", baselines]
        commands = {
            "the three tools": ["sh", "-c", " && ".join(map(shlex.join, peers))],
            "check --depth device": [*check, "--depth", "device"],
            "check": check,
        }
        seconds = median_seconds(commands, runs=given.runs, hyperfine=given.hyperfine)
    print_table(seconds, "the three tools")


if __name__ == "__main__":
    main()
