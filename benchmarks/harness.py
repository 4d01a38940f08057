"""What the benchmarks share: real records, clocks, the yardstick and the printed table."""

import functools
import gzip
import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from rdkit import Chem, RDLogger

DATA = Path(os.environ.get("MOLECULES_DATA", Path(__file__).parents[2] / "shared" / "data"))
ENERGY = "PUBCHEM_MMFF94_ENERGY"
RDLogger.DisableLog("rdApp.*")

_scratch = tempfile.TemporaryDirectory(prefix="molecules-benchmarks-")
SCRATCH = Path(_scratch.name)


@functools.cache
def pubchem_records(side: str = "train") -> list[bytes]:
    files = sorted((DATA / "pubchem" / side).glob("*.sdf.gz"))
    if not files:
        sys.exit(f"The benchmarks need real records in {DATA}; see docs/benchmarks.md.")
    text = b"".join(gzip.decompress(file.read_bytes()) for file in files)
    return [record + b"$$$$\n" for record in text.split(b"$$$$\n")[:-1]]


def repeated(name: str, records: Iterable[bytes], count: int, header: bytes = b"") -> Path:
    """A file of `count` records, going round `records` as often as it takes."""
    path = SCRATCH / f"{count}-{name}"
    if not path.exists():
        with path.open("wb") as file:
            file.write(header)
            file.writelines(itertools.islice(itertools.cycle(records), count))
    return path


def pubchem_file(count: int) -> Path:
    return repeated("pubchem.sdf", pubchem_records(), count)


def cpu_seconds(*command: object) -> float:
    """The CPU time of a command and all its children."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def molecules(*arguments: object) -> float:
    return cpu_seconds(sys.executable, "-m", "molecules", *arguments)


def own_cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def rate(seconds_for: Callable[[int], float], large: int, small: int = 1000) -> float:
    """Molecules per CPU second with start-up taken out. The first run only warms the caches."""
    _, *smalls = (seconds_for(small) for _ in range(3))
    return (large - small) / (min(seconds_for(large) for _ in range(2)) - min(smalls))


def rdkit_rate(path: Path, count: int) -> float:
    def read() -> None:
        for _ in Chem.SDMolSupplier(str(path), removeHs=False):
            pass

    return count / own_cpu_seconds(read)


@functools.cache
def yardstick() -> float:
    """PubChem records per CPU second, for RDKit merely to read them."""
    records = len(pubchem_records())
    return rdkit_rate(pubchem_file(records), records)


@functools.cache
def trained(features: str) -> Path:
    """A work directory with a model of PubChem's energy."""
    work = SCRATCH / f"model-{features}"
    molecules(
        "run", "--work-dir", work, "--data-sources", DATA / "pubchem/train", "--features", features
    )
    return work


def show(what: str, figure: str, beside: str = "", target: str = "") -> None:
    print(f"{what:<52} {figure:>14}  {beside:<26} {target}".rstrip(), flush=True)


def show_rate(what: str, per_second: float, at_least: float | None = None) -> None:
    target = f"target {at_least:g}" if at_least else ""
    show(what, f"{per_second:,.0f}/s", f"{per_second / yardstick():.1f} x the yardstick", target)
