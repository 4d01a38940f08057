"""The project and region that jobs run in."""

import shutil
import subprocess
from dataclasses import dataclass

from molecules.errors import MoleculesError


@dataclass(frozen=True)
class Location:
    project: str
    region: str


def locate(project: str | None, region: str | None) -> Location:
    """Take from gcloud's configuration whatever the flags leave open."""
    return Location(
        project or _configured("--project", "project"),
        region or _configured("--region", "compute/region"),
    )


def _configured(flag: str, setting: str) -> str:
    if gcloud := shutil.which("gcloud"):
        command = [gcloud, "config", "get-value", setting]
        if value := subprocess.run(command, capture_output=True, text=True).stdout.strip():
            return value
    name = flag.removeprefix("--")
    raise MoleculesError(
        f"no {name} is set; give {flag}, or run: gcloud config set {setting} {name.upper()}"
    )
