import pytest

import molecules
from tests.models.support import sample_split
from tests.support import in_process, write


@pytest.fixture(scope="session")
def work_of(once):
    """`work_of(features)` gives a work directory trained on part of the sample."""

    def train(work, features):
        source = write(work / "part.sdf", sample_split()[0])
        in_process("run", "--work-dir", work, "--data-sources", source, "--features", features)

    return lambda features: once(f"models-{features}", lambda work: train(work, features))


@pytest.fixture(scope="session")
def graph(work_of):
    return molecules.load(work_of("graph"))


@pytest.fixture(scope="session")
def geometry(work_of):
    return molecules.load(work_of("geometry"))
