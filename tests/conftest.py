"""Trained work directories, made once for the whole run. Tests must not change them."""

import os
import signal

import filelock
import pytest
from hypothesis import settings

from molecules.manifest import find_export
from tests.support import ENERGY, molecules, sample_records, write

os.environ["NO_GCE_CHECK"] = "true"  # Google's clients must not look for a metadata server.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"  # As in the commands, whose results tests compare.
# A background job ignores Ctrl-C, and so would the programs that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, build)` gives a folder that `build` has filled, shared by all test processes."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder_for(name, build):
        with filelock.FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                build(shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return folder_for


@pytest.fixture(scope="session")
def sample_sdf(once):
    """A file of the sample's first 600 molecules, whose ids are 1 to 600."""
    return (
        once("sample", lambda folder: write(folder / "sample.sdf", sample_records(600)))
        / "sample.sdf"
    )


@pytest.fixture(scope="session")
def trained(once, sample_sdf):
    """`trained(name, *flags)` gives the work directory of `molecules run` on `sample_sdf`."""
    return lambda name, *flags: once(
        name,
        lambda work: molecules("run", "--work-dir", work, "--data-sources", sample_sdf, *flags),
    )


@pytest.fixture(scope="session")
def counts_work(trained):
    return trained("counts")


@pytest.fixture(scope="session")
def graph_work(trained):
    return trained("graph", "--label", ENERGY)


@pytest.fixture(scope="session")
def geometry_work(trained):
    return trained("geometry", "--features", "geometry")


@pytest.fixture(scope="session")
def estimator_work(trained):
    return trained("estimator", "--estimator", "--train-max-steps", 500)


@pytest.fixture(scope="session")
def counts_model(counts_work):
    return find_export(counts_work)


@pytest.fixture(scope="session")
def graph_model(graph_work):
    return find_export(graph_work)


@pytest.fixture(scope="session")
def estimator_model(estimator_work):
    return find_export(estimator_work)
