"""A cloud machine: a clean Python environment that has only what was staged for it."""

import io
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import filelock
from uv import find_uv_bin

from tests.support import ROOT, write


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.python = folder / "bin/python"

    def create(self):
        subprocess.run([find_uv_bin(), "venv", "-q", "-p", sys.executable, self.folder], check=True)
        # A job's `pip install PACKAGE` leads to `install`, which needs the real package index.
        outside = ["env", "-u", "https_proxy", "-u", "http_proxy", f"PYTHONPATH={ROOT}"]
        pip = shlex.join([*outside, sys.executable, "-m", __name__, str(self.folder)])
        write(self.folder / "bin/pip", f'#!/bin/sh\nexec {pip} "$@"\n').chmod(0o755)

    def install(self, package):
        """Install a source package, unless the same files are there: their kernels are compiled."""
        with filelock.FileLock(self.folder / "install.lock"), tempfile.TemporaryDirectory() as temp:
            if not self.has(package):
                path = write(Path(temp, "staged.tar.gz"), package)
                install = [find_uv_bin(), "pip", "install", "-q", "-p", self.python, path]
                subprocess.run(install, check=True)

    def has(self, package):
        [site] = self.folder.glob("lib/*/site-packages")
        with tarfile.open(fileobj=io.BytesIO(package)) as archive:
            staged = {
                site / member.name.split("/", 1)[1]: archive.extractfile(member).read()
                for member in archive
                if member.isfile() and member.name.split("/")[1] == "molecules"
            }
        files = (path for path in site.glob("molecules/**/*") if "__pycache__" not in path.parts)
        return staged == {path: path.read_bytes() for path in files if path.is_file()}

    def environment(self, variables=None):
        own = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return own | (variables or {}) | {"PATH": f"{self.python.parent}:{os.environ['PATH']}"}


if __name__ == "__main__":
    folder, *verb, package = sys.argv[1:]
    assert verb == ["install", "--quiet"]
    Machine(Path(folder)).install(Path(package).read_bytes())
