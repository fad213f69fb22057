import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.runnables import RunnableLambda
from langchain_core.vectorstores import InMemoryVectorStore

from argllm_graph.errors import InputError
from argllm_graph.evidence import Evidence, collection

FILLER = [f"Train {n} leaves from the station." for n in range(20)]


@pytest.fixture
def folder(tmp_path):
    for number, text in enumerate([*FILLER, "Bats can see.", "No bat is blind."]):
        (tmp_path / f"{number:02}.txt").write_text(text)
    return tmp_path


def quotes(sources, claim="Bats are blind.", limit=2):
    return [passage.quote for passage in Evidence(sources).find(claim, limit)]


def test_a_few_passages_keep_their_order(folder):
    sources = ["One.", folder / "20.txt", [Document("Two."), Evidence({"text": "Three."})], "one"]
    assert quotes(sources, limit=4) == ["One.", "Bats can see.", "Two.", "Three."]
    assert Evidence(sources).search("Bats", 4).unread == 0


def test_a_string_is_never_a_path(folder):
    assert quotes(str(folder / "20.txt")) == [str(folder / "20.txt")]


def test_many_passages_are_ranked_and_the_rest_counted(folder):
    passages, unread = Evidence(folder).search("Bats are blind.", 2)
    assert ([passage.name for passage in passages], unread) == (["21.txt", "20.txt"], 20)


def test_duplicates_take_no_places():
    assert quotes([*FILLER, *["No bat is blind."] * 9, "Bats can see."]) == [
        "No bat is blind.",
        "Bats can see.",
    ]


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        ("蝙蝠是瞎子", "其实蝙蝠能看见东西。"),
        ("コウモリは盲目だ", "コウモリには視力がある。"),
        ("박쥐는 장님이다", "박쥐가 본다."),
        ("ค้างคาวตาบอด", "ค้างคาวมองเห็นได้"),
        ("Летучие мыши слепы", "ЛЕТУЧИЕ МЫШИ видят."),
        ("चमगादड़ अंधे हैं", "चमगादड़ देख सकते हैं"),
        ("murcielagos ciegos", "Los murciélagos ven."),
    ],
)
def test_any_language_is_ranked(claim, passage):
    assert quotes([*FILLER, "火车站很大。", "Поезд ушёл.", passage], claim, 1) == [passage]


def test_text_without_words_can_be_ranked():
    assert quotes(["+", "$", "="], "?") == ["+", "$"]
    assert quotes([]) == quotes("") == []


def test_a_folder_never_crowds_out_given_texts(folder):
    assert quotes([Evidence(folder), "They have eyes."]) == ["They have eyes.", "No bat is blind."]


def test_a_folder_is_read_and_indexed_once_on_first_use(folder, monkeypatch):
    calls = []
    for name in ["named_texts", "Index"]:
        real = getattr(collection, name)
        monkeypatch.setattr(collection, name, lambda x, real=real: calls.append(real.__name__) or real(x))
    bound = Evidence(folder)
    assert calls == []
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: quotes([bound], limit=1), range(16)))
    assert results == [["No bat is blind."]] * 16
    assert calls == ["named_texts", "Index"]


def test_a_retriever_is_asked_for_each_claim():
    store = InMemoryVectorStore(DeterministicFakeEmbedding(size=16))
    store.add_texts(FILLER)
    evidence = Evidence(store.as_retriever())
    assert [evidence.find(claim, 1)[0].quote for claim in FILLER[:3]] == FILLER[:3]
    with pytest.raises(InputError, match="as_retriever"):
        Evidence(store)


def test_a_retriever_keeps_its_order_and_a_long_document_gives_its_best_passage():
    long = Document("\n\n".join([*(text * 20 for text in FILLER), "Bats can see. " * 40]))
    first, second = quotes(RunnableLambda(lambda _: [Document("They have eyes."), long, Document("Bats!")]))
    assert first == "They have eyes."
    assert second.startswith("Bats can see.")


def test_a_failing_retriever_does_not_show_its_secrets():
    def fail(_):
        raise ConnectionError("password=hunter2")

    with pytest.raises(InputError, match="ConnectionError") as raised:
        quotes(RunnableLambda(fail))
    assert "hunter2" not in str(raised.value)


def test_it_pickles_before_and_after_use(folder):
    evidence = Evidence([folder, "They have eyes."])
    fresh = pickle.loads(pickle.dumps(evidence))
    expected = evidence.find("bats", 3)
    assert fresh.find("bats", 3) == pickle.loads(pickle.dumps(evidence)).find("bats", 3) == expected


def test_the_fingerprint_follows_the_content(folder):
    before = Evidence([folder, "One."]).fingerprint()
    (folder / "00.txt").touch()
    assert (
        Evidence([Evidence(folder), "One."]).fingerprint()
        == before
        != Evidence([folder, "Two."]).fingerprint()
    )
    (folder / "00.txt").write_text(FILLER[1])
    assert Evidence([folder, "One."]).fingerprint() != before


def test_a_few_texts_need_no_heavy_import():
    code = (
        "import sys; from argllm_graph.evidence import Evidence; Evidence(['a b', 'c']).find('c', 5); "
        "print({'bm25s', 'bs4', 'langchain_core', 'numpy', 'pypdf', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
