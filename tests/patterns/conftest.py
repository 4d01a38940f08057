import pytest

from tests.patterns.support import toy_work


@pytest.fixture(scope="session")
def toys(once):
    return ["--work-dir", toy_work(once)]
