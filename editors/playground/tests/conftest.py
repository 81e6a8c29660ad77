import pytest

from editors.playground.tests.serving import served


@pytest.fixture(scope="session")
def address():
    with served() as found:
        yield found
