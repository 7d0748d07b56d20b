import errno
import os
import pickle
import shutil
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest

from partita.cache import secret
from partita.cache.errors import UnusableCache
from partita.cache.folder import ENTRIES
from partita.cache.keys import token
from partita.cache.store import MISSING, Store

A, B, C = map(token, "abc")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache"


def entry(folder, name):
    return folder / ENTRIES / f"{joblib.hash({'token': name})}.entry"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


class Tripwire:
    """Creates a folder when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_values_come_back_in_another_store(folder):
    Store(folder).save(A, np.arange(3.0))
    Store(folder).save(B, None)
    store = Store(folder)
    assert store.load(A).tolist() == [0, 1, 2]
    assert store.load(A).flags.writeable
    assert store.load(B) is None
    assert store.load(C) is MISSING


def test_nothing_is_created_before_the_first_write(folder):
    store = Store(folder)
    store.load(A), store.prune(0), store.clear(), store.trim()
    assert store.info().entries == 0
    assert not folder.exists()
    assert secret.find() is None


def test_a_new_folder_is_private_and_hidden_from_git(folder):
    Store(folder).save(A, 1)
    assert (mode(folder), mode(folder / ENTRIES), mode(entry(folder, A))) == (0o700, 0o700, 0o600)
    assert (folder / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize("name", [".gitignore", "notes.txt"])
def test_a_users_folder_is_left_as_it_is(folder, name):
    folder.mkdir()
    folder.chmod(0o755)
    (folder / name).write_text("mine")
    Store(folder).save(A, 1)
    assert {path.name for path in folder.iterdir()} == {name, ENTRIES}
    assert ((folder / name).read_text(), mode(folder)) == ("mine", 0o755)
    assert (folder / ENTRIES / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize("part", ["", ENTRIES])
@pytest.mark.parametrize("permissions", [0o770, 0o707, 0o1777])
def test_a_folder_that_others_can_write_to_is_refused(folder, part, permissions):
    Store(folder).save(A, 1)
    (folder / part).chmod(permissions)
    with pytest.raises(UnusableCache, match="Other users can write"):
        Store(folder)


def test_a_file_is_refused(folder):
    folder.write_text("mine")
    with pytest.raises(UnusableCache, match="not a folder"):
        Store(folder)


def test_every_truncation_and_flipped_bit_is_noticed(folder):
    store = Store(folder)
    store.save(A, b"some bytes that pickle does not check")
    sound = entry(folder, A).read_bytes()
    for i in range(len(sound)):
        for damaged in (sound[:i], sound[:i] + bytes([sound[i] ^ 1]) + sound[i + 1 :]):
            entry(folder, A).write_bytes(damaged)
            assert store.load(A) is MISSING
            assert A not in store


def test_an_entry_is_worthless_under_another_name(folder):
    store = Store(folder)
    store.save(A, 1)
    shutil.copy(entry(folder, A), entry(folder, B))
    assert store.load(B) is MISSING


def test_somebody_elses_entries_are_never_unpickled(folder, tmp_path, monkeypatch):
    with monkeypatch.context() as stranger:
        stranger.setenv(secret.VARIABLE, "theirs")
        Store(folder).save(A, Tripwire(tmp_path / "ran"))
    entry(folder, B).write_bytes(pickle.dumps(Tripwire(tmp_path / "ran")))
    Store(folder).save(C, 1)
    assert [Store(folder).load(name) for name in (A, B, C)] == [MISSING, MISSING, 1]
    assert not (tmp_path / "ran").exists()
    monkeypatch.setenv(secret.VARIABLE, "theirs")
    Store(folder).load(A)
    assert (tmp_path / "ran").exists()


def test_first_runs_at_once_agree_on_one_private_secret():
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: secret.find_or_create(), range(8)))) == 1
    [file] = (Path(os.environ["XDG_STATE_HOME"]) / "partita").iterdir()
    assert mode(file) == 0o600


def test_the_cache_works_without_a_home_to_write_to(folder, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    Store(folder).save(A, 1)
    assert Store(folder).load(A) == 1


def test_a_link_pipe_or_folder_in_an_entrys_place_is_a_miss(folder, tmp_path):
    store = Store(folder)
    store.save(token("other"), 0)
    (tmp_path / "mine").write_text("mine")
    entry(folder, A).symlink_to(tmp_path / "mine")
    os.mkfifo(entry(folder, B))
    entry(folder, C).mkdir()
    assert [store.load(name) for name in (A, B, C)] == [MISSING] * 3
    for name in (C, B, A):
        store.save(name, 1)
    assert [store.load(name) for name in (A, B, C)] == [1, 1, MISSING]
    assert (tmp_path / "mine").read_text() == "mine"


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_a_full_or_read_only_folder_costs_one_warning(folder, code, monkeypatch, caplog):
    Store(folder).save(A, 1)
    before = set((folder / ENTRIES).iterdir())
    real_open = os.open

    def failing(path, flags, permissions):
        if not flags & os.O_CREAT:
            return real_open(path, flags)
        if code == errno.ENOSPC:
            os.close(real_open(path, flags, permissions))
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "open", failing)
    store = Store(folder)
    store.save(B, 2), store.save(C, 3)
    assert [os.strerror(code) in message for message in caplog.messages] == [True]
    assert store.load(A) == 1
    assert set((folder / ENTRIES).iterdir()) == before


def test_a_value_that_cannot_be_pickled_costs_one_warning(folder, caplog):
    store = Store(folder)
    store.save(A, threading.Lock()), store.save(B, threading.Lock()), store.save(C, 3)
    assert len(caplog.messages) == 1
    assert store.load(C) == 3


def test_a_folder_deleted_in_mid_run_comes_back(folder, caplog):
    store = Store(folder)
    store.save(A, 1)
    shutil.rmtree(folder)
    store.save(B, 2), store.save(C, 3)
    assert (store.load(C), caplog.messages) == (3, [])


def test_the_least_recently_used_go_first(folder):
    store = Store(folder)
    for age, name in enumerate((A, B, C)):
        store.save(name, bytes(1000))
        os.utime(entry(folder, name), (age, age))
    store.load(A), store.load(B, touch=False)
    store.prune(2500)
    assert [name in store for name in (A, B, C)] == [True, False, True]


def test_the_limit_holds_during_a_run_and_after(folder):
    store = Store(folder, limit=20_000)
    for i in range(100):
        store.save(token(i), bytes(1000))
        assert store.info().size < 27_000
    store.save(A, bytes(30_000))
    store.trim()
    assert 18_000 < store.info().size <= 20_000


@pytest.mark.parametrize("remove", [Store.clear, lambda store: store.prune(0)])
def test_nothing_but_entries_is_deleted(folder, tmp_path, remove):
    store = Store(folder)
    store.save(A, 1)
    draft = folder / ENTRIES / f"{B}.entry.{C[:16]}"
    draft.write_text("left by a killed run")
    for path in (folder / A / "output.pkl", folder / f"{A}.entry", folder / ENTRIES / "notes.entry"):
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    entry(folder, B).symlink_to(folder / f"{A}.entry")
    (folder / ENTRIES / C).symlink_to(folder)
    before = set(tmp_path.rglob("*"))
    remove(store)
    assert before - set(tmp_path.rglob("*")) == {entry(folder, A), draft}


def test_a_link_in_place_of_the_entries_is_refused(folder, tmp_path):
    Store(tmp_path / "other").save(A, 1)
    folder.mkdir(0o700)
    (folder / ENTRIES).symlink_to(tmp_path / "other" / ENTRIES)
    with pytest.raises(UnusableCache, match="not a folder"):
        Store(folder)


def test_writers_readers_and_a_cleaner_can_share_a_folder(folder, caplog):
    def use(number):
        store = Store(folder)
        for i in range(60):
            store.save(token(i % 5), bytes([i % 5]) * 50_000)
            assert store.load(token(i % 5)) in (MISSING, bytes([i % 5]) * 50_000)
            if number == 0:
                store.clear()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(use, range(4)))
    assert caplog.messages == []
