import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.runnables import RunnableLambda
from langchain_core.vectorstores import InMemoryVectorStore

from argllm_graph import Verifier
from argllm_graph.errors import InputError
from argllm_graph.evidence import Evidence, index
from argllm_graph.models.local import embeddings
from tests.scripted import Scripted

FILLER = [f"Train {n} leaves from the station." for n in range(20)]


@pytest.fixture
def folder(tmp_path):
    for number, text in enumerate([*FILLER, "Bats can see.", "No bat is blind."]):
        (tmp_path / f"{number:02}.txt").write_text(text)
    return tmp_path


def quotes(sources, claim="Bats are blind.", limit=2):
    return [passage.quote for passage in Evidence(sources).find(claim, limit)]


def test_passages_that_tie_keep_their_order(folder):
    sources = ["One.", folder / "20.txt", [Document("Two."), Evidence({"text": "Three."})], "one"]
    assert quotes(sources, limit=4) == ["Bats can see.", "One.", "Two.", "Three."]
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
    assert quotes(["€", "$", "="], "?") == ["€", "$"]
    assert quotes([]) == quotes("") == []


@pytest.mark.parametrize(
    "others", [FILLER, " ".join(FILLER * 9), RunnableLambda(lambda _: FILLER)], ids=range(3)
)
def test_nothing_irrelevant_pushes_out_the_passage_that_decides(folder, others):
    assert quotes([others, Evidence(folder)], limit=1) == ["No bat is blind."]


def test_sources_rank_as_if_they_were_one():
    texts = [*FILLER, "A train is blind.", "Bats leave.", "The station has blind bats."]
    apart = [Evidence(text) for text in texts]
    assert quotes(apart, "Blind bats leave by train 3", 9) == quotes(texts, "Blind bats leave by train 3", 9)


def test_headings_count_in_the_ranking_and_keep_equal_words_apart():
    found = Evidence("# Basic\nIt costs $5.\n# Pro\nIt costs $5.").find("Pro costs $5", 2)
    assert [passage.headings for passage in found] == [("Pro",), ("Basic",)]


def test_a_folder_is_read_once_on_first_use(folder, monkeypatch):
    read, real = [], index.read_document
    monkeypatch.setattr(index, "read_document", lambda data, name: read.append(name) or real(data, name))
    bound = Evidence(folder)
    assert read == []
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: quotes([bound], limit=1), range(16)))
    assert results == [["No bat is blind."]] * 16
    assert len(read) == 22


@pytest.mark.parametrize("passage", ["Chiropterans have working eyes.", "Fledermäuse können sehen."])
def test_local_embeddings_find_other_words_and_other_languages(passage):
    texts = [*FILLER, passage]
    v = Verifier(Scripted(), embeddings="local", passages=1).verify("Bats are blind.", evidence=texts)
    assert passage in str(v.to_dict())
    assert quotes(texts, limit=1) != [passage]


def test_large_evidence_is_not_embedded_unasked(monkeypatch, caplog):
    monkeypatch.setattr(embeddings, "EMBEDDED_UNASKED", 10)
    monkeypatch.setattr(embeddings, "_known", {})
    local = Verifier("huggingface:HuggingFaceTB/SmolLM3-3B").resources.embeddings
    assert quotes(Evidence([*FILLER, "Bats see."], embeddings=local), limit=1) == ["Bats see."]
    assert not embeddings._known
    assert "words alone" in caplog.text


def test_a_hosted_model_brings_no_embeddings_and_a_wrong_value_is_refused():
    assert Verifier("openai:gpt-4o-mini").resources.embeddings is None
    with pytest.raises(InputError, match="Embeddings are"):
        Verifier(Scripted(), embeddings="fast")


def test_a_retriever_is_asked_for_each_claim():
    store = InMemoryVectorStore(DeterministicFakeEmbedding(size=16))
    store.add_texts(FILLER)
    evidence = Evidence(store.as_retriever())
    assert [evidence.find(claim, 1)[0].quote for claim in FILLER[:3]] == FILLER[:3]
    with pytest.raises(InputError, match="as_retriever"):
        Evidence(store)


def test_a_retrievers_first_choice_is_read_though_it_shares_no_word(folder):
    retriever = RunnableLambda(lambda _: [Document("They have eyes."), Document("Cats purr.")])
    assert "They have eyes." in quotes([folder, retriever], limit=3)


def test_a_failing_retriever_does_not_show_its_secrets():
    def fail(_):
        raise ConnectionError("password=hunter2")

    with pytest.raises(InputError, match="ConnectionError") as raised:
        quotes(RunnableLambda(fail))
    assert "hunter2" not in str(raised.value)


def test_it_pickles_before_and_after_use(folder):
    evidence = Evidence([folder, "They have eyes."])
    fresh = pickle.loads(pickle.dumps(evidence))
    expected = quotes(evidence)
    assert quotes(fresh) == quotes(pickle.loads(pickle.dumps(evidence))) == expected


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
