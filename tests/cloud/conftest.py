import os
from pathlib import Path

import pytest

from molecules.cloud.package import build_package
from molecules.storage import buckets
from tests.cloud.loopback.cloud import BUCKET, Cloud
from tests.cloud.loopback.machine import Machine


@pytest.fixture
def cloud(tmp_path):
    """Google Cloud on loopback. A command reaches it when run with `env=cloud.environment`."""
    with Cloud(tmp_path) as services:
        services.environment = os.environ | services.variables
        services.work = f"gs://{BUCKET}/cloudml-samples/molecules"
        yield services


@pytest.fixture
def connected(cloud, monkeypatch):
    """The same, for this very process too."""
    for name, value in cloud.variables.items():
        monkeypatch.setenv(name, value)
    buckets._client.cache_clear()
    yield cloud
    buckets._client.cache_clear()


@pytest.fixture(scope="session")
def machine(once):
    """An environment with nothing but the package that cloud machines get."""

    def build(folder):
        (clean := Machine(folder)).create()
        clean.install(Path(build_package(str(folder))).read_bytes())

    return Machine(once("machine", build))
