import gc
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# At the usual threshold, the collector keeps searching the libraries' and the fixtures' objects in vain.
gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def _own_state(tmp_path_factory):
    """Keeps the tests from leaving anything in the user's home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("PARTITA_CACHE_SECRET", "a secret that only the tests use")
        yield


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def shared():
    """The maintainers' reference material, which lies beside the checkout if it is there at all."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the reference material is not on this machine")
    return folder
