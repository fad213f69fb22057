import os
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from argllm_graph.errors import InputError
from argllm_graph.evidence import Evidence, index


class Hashing:
    """Gives equal texts equal vectors, and remembers what it was asked."""

    def __init__(self, seed=0):
        self.seed, self.texts = seed, []

    def embed_query(self, text):
        return [zlib.crc32(f"{n * text}{self.seed}".encode()) / 2**31 - 1 for n in range(1, 33)]

    def embed_documents(self, texts):
        self.texts += [text for text in texts if text != index._PROBE]
        return [self.embed_query(text) for text in texts]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name, text in {
        "a": "Bats see.\n\nOwls hunt.",
        "b": "Cats purr.",
        "c": "Dogs bark.",
        "d": " ",
    }.items():
        (folder / f"{name}.txt").write_text(text)
    return folder


@pytest.fixture
def kept():
    return Path(os.environ["ARGLLM_INDEX"])


def best(folder, claim, **settings):
    return Evidence(folder, **{"index": True} | settings).find(claim, 1)[0].text


def test_nothing_is_written_unless_asked(folder, kept):
    assert best(folder, "cats", index=False) == "Cats purr."
    assert not kept.exists()


def test_only_changed_files_are_read_and_embedded_again(folder, kept, monkeypatch):
    best(folder, "cats", embeddings=Hashing())
    (folder / "b.txt").write_text("Cats nap..")
    (folder / "c.txt").unlink()
    read, real, embeddings = [], index.read_document, Hashing()
    monkeypatch.setattr(index, "read_document", lambda data, name: read.append(name) or real(data, name))
    evidence = Evidence(folder, embeddings=embeddings, index=True)
    texts = ["Bats see.", "Owls hunt.", "Cats nap.."]
    assert [evidence.find(text, 1)[0].text for text in texts] == texts
    assert (read, embeddings.texts, evidence.count()) == (["b.txt"], ["Cats nap.."], 3)
    assert evidence.skipped == ['"d.txt" holds no text.']
    (file,) = kept.iterdir()
    assert b"Dogs bark" not in file.read_bytes()
    assert file.stat().st_mode & 0o077 == 0


def test_other_embeddings_never_get_stored_vectors(folder):
    best(folder, "cats", embeddings=Hashing())
    best(folder, "cats", embeddings=(other := Hashing(seed=1)))
    assert len(other.texts) == 4


def test_runs_may_build_one_index_at_once(folder, caplog):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: best(folder, "Owls hunt.", embeddings=Hashing()), range(4)))
    assert found == ["Owls hunt."] * 4
    assert "not kept" not in caplog.text


def test_an_index_that_cannot_be_used_only_costs_time(folder, kept, caplog):
    best(folder, "cats")
    next(kept.iterdir()).write_bytes(b"damaged" * 100)
    assert best(folder, "cats") == best(folder, "cats", index=folder / "a.txt") == "Cats purr."
    assert caplog.text.count("not kept") == 2


def test_an_index_that_is_no_longer_used_is_deleted(folder, kept):
    best(folder, "cats")
    os.utime(old := next(kept.iterdir()), (0, 0))
    best(folder / "a.txt", "cats")
    assert not old.exists()


def test_failing_embeddings_do_not_show_their_secrets(folder):
    embeddings = Hashing()
    embeddings.embed_query = lambda _: int("key=hunter2")
    with pytest.raises(InputError, match="Hashing failed with ValueError") as raised:
        best(folder, "cats", embeddings=embeddings)
    assert "hunter2" not in str(raised.value)
