import pytest


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    """Specs write traces and logs under the current folder."""
    monkeypatch.chdir(tmp_path)
