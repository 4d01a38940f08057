"""This program as a source package for cloud machines.

It is made from the installed copy, so it needs no checkout. It pins every dependency to the version
installed here, which in `.venv` is the locked one: a pipeline is pickled here and unpickled there.
"""

import json
import shutil
import tempfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import molecules

PYPROJECT = """\
[build-system]
requires = ["setuptools>=77"]
build-backend = "setuptools.build_meta"

[project]
name = "molecules"
version = "{version}"
dependencies = {dependencies}
scripts.molecules = "molecules.cli.main:main"

[tool.setuptools]
packages.find.include = ["molecules*"]
package-data."*" = ["*"]
"""


def package_name() -> str:
    return f"molecules-{metadata.version('molecules')}"


def build_package(folder: str) -> str:
    """Write the package into a local folder and give its path."""
    version = metadata.version("molecules")
    pyproject = PYPROJECT.format(version=version, dependencies=json.dumps(pinned_dependencies()))
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, package_name())
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(molecules.__file__).parent, root / "molecules", ignore=ignore)
        (root / "pyproject.toml").write_text(pyproject)
        return shutil.make_archive(f"{folder}/{root.name}", "gztar", scratch, root.name)


def pinned_dependencies() -> list[str]:
    """All that the program needs, directly or not, as `name==version`."""
    needed: set[tuple[str, str]] = set()
    pending = _requirements("molecules", extra="")
    while pending:
        needed |= pending
        pending = {further for each in pending for further in _requirements(*each)} - needed
    return sorted({f"{name}=={metadata.version(name)}" for name, _ in needed})


def _requirements(name: str, extra: str) -> set[tuple[str, str]]:
    """The packages, each with an extra or "", that a package with an extra requires directly."""
    return {
        (canonicalize_name(requirement.name), its_extra)
        for requirement in map(Requirement, metadata.requires(name) or [])
        if not requirement.marker or requirement.marker.evaluate({"extra": extra})
        for its_extra in {"", *requirement.extras}
    }
