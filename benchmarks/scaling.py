"""Memory and CPU time at ten times the input, and two cores against one.

The last figure is by the clock, so it needs an idle machine. `python -m benchmarks.scaling N`
starts from N molecules in place of 125,000. The largest input takes 8 GB of disk.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import harness
from benchmarks.harness import show

MOLECULES, GROWTH = 125_000, 10
# Without a parent of its own, a command's peak memory would start from this process's.
_REPORT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
"""


class Usage(NamedTuple):
    peak_megabytes: float
    cpu_seconds: float
    seconds: float


def measure(*arguments: object, cores: int = 2) -> Usage:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    command = ["taskset", "-c", allowed, sys.executable, "-m", "molecules", *map(str, arguments)]
    started = time.monotonic()
    done = subprocess.run([sys.executable, "-c", _REPORT, *command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    kilobytes, cpu_seconds = map(float, done.stdout.split()[-2:])
    return Usage(kilobytes / 1024, cpu_seconds, time.monotonic() - started)


def predict(model: Path, inputs: Path, cores: int = 2) -> Usage:
    paths = ["--inputs-dir", inputs, "--outputs-dir", harness.SCRATCH / "scaling-predictions"]
    return measure("predict", "--model-dir", model, "batch", *paths, cores=cores)


def run_steps(features: str, count: int) -> dict[str, Usage]:
    work, inputs = harness.SCRATCH / f"scaling-{features}-{count}", harness.pubchem_file(count)
    (work / "data").mkdir(parents=True)
    (work / "data/pubchem.sdf").hardlink_to(inputs)
    return {
        "preprocess": measure("preprocess", "--work-dir", work, "--features", features),
        "train": measure("train", "--work-dir", work),
        "predict": predict(harness.trained(features), inputs),
    }


def compare(what: str, small: Usage, large: Usage) -> None:
    for title, field, unit, target in (
        ("peak memory", "peak_megabytes", "MB", 1.25),
        ("CPU time", "cpu_seconds", "s", 11),
    ):
        before, after = getattr(small, field), getattr(large, field)
        beside = f"{before:,.0f} to {after:,.0f} {unit}"
        show(f"{what}: {title}", f"{after / before:.2f} x", beside, f"target at most {target}")


def compare_rejections(count: int) -> None:
    """Records that end before their atoms do, after one that is whole."""
    records = harness.pubchem_records()[:1000]
    broken = [records[0], *(record[: record.index(b"\n", 200)] + b"\n$$$$\n" for record in records)]
    files = (harness.repeated("broken.sdf", broken, size) for size in (count, count * GROWTH))
    usages = [predict(harness.trained("counts"), file, cores=1) for file in files]
    compare("predict, nearly all rejected", *usages)


def main(count: int = MOLECULES) -> None:
    print(f"From {count:,} to {count * GROWTH:,} molecules")
    for features in ("counts", "graph"):
        harness.trained(features)  # This compiles the kernels, too.
        small, large = run_steps(features, count), run_steps(features, count * GROWTH)
        for step in small:
            compare(f"{step}, {features}", small[step], large[step])
    compare_rejections(count)
    inputs = harness.pubchem_file(count * GROWTH)
    one, two = (predict(harness.trained("graph"), inputs, cores).seconds for cores in (1, 2))
    show(
        "predict, graph: two cores against one",
        f"{one / two:.2f} x",
        f"{one:.0f} to {two:.0f} s",
        "target at least 1.6",
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
