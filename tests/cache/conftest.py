import pytest


@pytest.fixture(autouse=True)
def own_secret(tmp_path_factory, monkeypatch):
    """Each test is another user, and none touches the real home."""
    monkeypatch.delenv("PARTITA_CACHE_SECRET", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path_factory.mktemp("temporary")))
