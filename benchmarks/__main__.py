"""Run the benchmarks: all of them, or those named."""

import argparse
import pkgutil
import subprocess
import sys

import benchmarks

names = [found.name for found in pkgutil.iter_modules(benchmarks.__path__)]
names = [name for name in names if name not in ("__main__", "harness")]
parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
for name in parser.parse_args().names or names:
    print(f"\n{name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
