import signal

import pytest

# A suite started in the background ignores SIGINT, and so would every command that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    """Specs write traces and logs under the current folder."""
    monkeypatch.chdir(tmp_path)
