"""Whatever our parsers are given, they return a usable value or raise an `ArgLLMError`.

Inputs are good ones with a part replaced, or strings of each format's own tokens, so that they get past the
first check. ARGLLM_FUZZ_EXAMPLES makes a longer run.
"""

import gzip
import json
import os
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from io import BytesIO
from operator import getitem
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from argllm_graph import ArgLLMError, Ledger, Verification, render
from argllm_graph.acceptability.formats import read_stream
from argllm_graph.answers.pieces import cut
from argllm_graph.batch import read_rows
from argllm_graph.cli import main
from argllm_graph.models.replies import stated_label, stated_number, token_shares, without_thinking
from argllm_graph.models.requests import Reply
from argllm_graph.nodes.review_form import read_answer
from argllm_graph.prompts import load_prompts
from argllm_graph.sentences import sentence_spans, whole_sentences
from argllm_graph.verification import compare, parse_edits, rehearse
from tests.trees import UNDO, add, remove, set_score, tree

fuzz = settings(
    derandomize=True,
    deadline=None,
    max_examples=int(os.environ.get("ARGLLM_FUZZ_EXAMPLES", "150")),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)

V = tree(0.5, S1=0.4, A1=0.8, A1_S1=0.3)
RECORD = json.loads((Path(__file__).parent / "released/0.1.0/record.json").read_text())
EDITS = [
    set_score("A1", 0.3) | {"reason": "Old."},
    add(parent="S1"),
    {"op": "reword", "target": "S1", "text": "New."},
    {"op": "set_relation", "target": "S1", "relation": "attack"},
    remove("A1"),
    UNDO,
]
FORM = {"A1": "0.3", "add_attack": "No.", "remove": "S1", "expand": "A1", "edits": "[]", "author": "me"}
ANSWERS = [
    {"edits": EDITS, "author": "me", "done": True},
    {"decisions": [{"type": "edit", "edited_action": {"args": FORM}}]},
    [{"type": "edit", "args": {"args": FORM}}],
    FORM,
]
ROW = {
    "id": "b",
    "claim": "Bats see.",
    "context": {"date": "May"},
    "evidence": [{"text": "x", "source": "y"}],
}
FRAMEWORK = {"arguments": [{"name": "a", "text": "x"}, "b"], "attacks": [["a", "b"]], "task": "DC-PR"}
LABELS = ("True", "False")

ODD = [
    "",
    " ",
    "\n",
    "\r",
    "\t",
    "\0",
    "\x1b",
    "\ud800",
    "\udcff",
    "\ufeff",
    "\u2028",
    "İ",
    "²",
    "٣",
    "9" * 5000,
]
WORDS = "C c A1 a1 S1 S2 A1.S1 A9 support attack add undo expand remove edit approve op type 30% nan 1e999"
ATOMS = [None, True, False, 0, 1, -1, 0.5, 10**30, 10**400, float("nan"), float("inf"), [], {}, *ODD]
values = st.recursive(
    st.sampled_from([*ATOMS, *WORDS.split()]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS.split()), inner),
    max_leaves=3,
)


def texts(tokens, *more):
    parts = st.lists(
        st.sampled_from([*tokens.split(), *more]) | st.sampled_from([" ", "\n", *ODD]), max_size=12
    )
    return parts.map("".join)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def spoiled(*originals):
    """One of the originals, with one part of it replaced or left out."""

    def spoil(place, value):
        number, *path = place
        holder = [deepcopy(originals[number])]
        *parents, last = 0, *path
        parent = reduce(getitem, parents, holder)
        parent[last] = value
        if value is ...:
            del parent[last]
        return holder[0] if holder else None

    return st.builds(spoil, st.sampled_from([*places([*originals])][1:]), values | st.just(...))


def as_bytes(text):
    return text.encode(errors="surrogatepass")


def assert_usable(v):
    assert 0 <= v.strength <= 1
    with Ledger(":memory:") as ledger:
        ledger.save(v)
        assert Verification.load(v.model_dump_json()) == ledger.get(v.id) == v
    assert as_bytes(str(v.explain()) + render.to_markdown(v)).decode()


@fuzz
@given(spoiled(RECORD))
@example(RECORD | {"usage": None})
def test_a_record_is_refused_or_usable(record):
    try:
        v = Verification.load(json.dumps(record))
    except ArgLLMError:
        return
    assert_usable(v)
    with suppress(ArgLLMError):
        assert_usable(v.at(0).rebase(v.edits).contest(UNDO))


@fuzz
@given(spoiled(EDITS, {"edits": EDITS[:1]}), st.booleans())
def test_edits_are_refused_or_made(edits, as_text):
    try:
        v = V.contest(parse_edits(json.dumps(edits) if as_text else edits))
    except ArgLLMError:
        return
    assert str(compare(V, v))
    assert_usable(v)


@fuzz
@given(spoiled(*ANSWERS), st.booleans())
@example({"edits": EDITS, "author": "\ud800"}, False)
@example({"edits": EDITS, "author": "9" * 5000}, False)
def test_a_review_answer_is_refused_or_can_be_checkpointed(reply, as_text):
    try:
        answer = read_answer(json.dumps(reply) if as_text else reply, V)
        rehearse(V, answer.edits)
    except ArgLLMError as error:
        assert str(error).encode()
        return
    assert answer.edits or answer.decision or answer.words is not None
    assert json.dumps([answer.author, *(e.to_dict() for e in answer.edits)], ensure_ascii=False).encode()


@fuzz
@given(
    st.sampled_from(["--add", "--set", "--reword", "--relation", "--remove", "--edit"]),
    st.sampled_from(["", "A1", "A1=", "attack", "attack=", "support:S1="]),
    texts('A1 S1 C : = 0.3 30% , . - e nan support { } [ ] "'),
)
def test_an_edit_option_is_refused_in_one_line_or_stored(option, start, rest):
    Ledger().save(V)
    text = ["Text."] * (option == "--add")
    arguments = ["contest", V.id, option, start + rest, *text, "--dry-run", "--json"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    if result.exit_code:
        assert (result.exit_code, len(result.output.splitlines())) == (2, 1)
    else:
        parse_edits(result.stdout)


@fuzz
@given(texts("0 1 85 100 . % - / to True false not Answer : * <think> </think>", "out of "), st.booleans())
def test_a_reply_gives_a_share_or_an_error(text, cut_off):
    reply = Reply(without_thinking(text), cut_off=cut_off)
    with suppress(ArgLLMError):
        assert 0 <= stated_number(reply) <= 1
    with suppress(ArgLLMError):
        assert sum(stated_label(LABELS, reply)) == 1


options = st.fixed_dictionaries(
    {
        "token": st.sampled_from(["True", " false", "Tr", "Answer", ":", "</think>", "", None]),
        "logprob": st.sampled_from([0, -0.5, -9999, 1000, float("inf"), float("-inf"), float("nan"), None]),
    }
)


@fuzz
@given(st.lists(st.tuples(options, st.none() | st.lists(options, max_size=3)), max_size=3))
def test_token_probabilities_give_shares_or_an_error(pairs):
    with suppress(ArgLLMError):
        shares = token_shares(LABELS, [token | {"top_logprobs": top} for token, top in pairs], "True")
        assert sum(shares) == pytest.approx(1)


@fuzz
@given(texts('Bats see Dr U.S 2 . . ! ? " ) 。 - 1. #', "\n\n"))
def test_sentences_are_in_order_and_hold_every_character(text):
    assert "".join("".join(text[start:end] for start, end in sentence_spans(text)).split()) == "".join(
        text.split()
    )
    assert text.strip().startswith(whole_sentences(text))


@fuzz
@given(texts("Bats It They are fly . ? : ; | --- ``` # * > [a](b) <b> &amp; \\ 1.", " and ", "\n- ", "    "))
def test_the_parts_of_any_answer_lie_in_it_in_order(text):
    ends = [0, *(end for part in cut(text) for end in part.span), len(text)]
    assert ends == sorted(ends)


@fuzz
@given(
    st.sampled_from([".csv", ".tsv", ".txt", ".jsonl", ".json"]),
    st.sampled_from(["", "claim\n", "id,claim,context,evidence\n", "id\tclaim\n", "[\n"]),
    texts('claim id Bats , , ; | " " [ ] { } : 1 ``` #') | spoiled(ROW).map(json.dumps),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_each_batch_row_is_a_claim_or_an_error_and_can_be_written(tmp_path, suffix, head, body, encoding):
    path = tmp_path / f"rows{suffix}"
    path.write_bytes((head + body).encode(encoding, "surrogatepass"))
    with suppress(ArgLLMError):
        for row in read_rows(path):
            assert bool(row.claim) != bool(row.error)
            assert f"{row.input_id}{row.claim}{row.context}{row.error}".encode()


@fuzz
@given(
    st.tuples(
        st.sampled_from(["", "p af ", "p af 2\n", "arg(a).", "a\nb\n#\n"]),
        texts('arg( att( a b , ). ) ( " % # 1 2 0 - arg(b). att(a,b).'),
    ).map("".join)
    | spoiled(FRAMEWORK).map(json.dumps),
    st.sampled_from([bytes, bytes, gzip.compress, lambda data: gzip.compress(data)[:-5]]),
)
def test_a_framework_file_is_refused_or_names_each_argument_once(text, pack):
    with suppress(ArgLLMError):
        names = read_stream(BytesIO(pack(as_bytes(text))), "file").names
        assert len(set(names)) == len(names)


@fuzz
@given(texts("{statement} {statement {context {angle} { } : ! r d . [0] > 9"))
@example("{statement:d}")
@example("{statement!x}")
@example("{statement:{parent}}")
def test_a_prompt_is_refused_or_can_be_filled(question):
    with suppress(ArgLLMError):
        prompt = load_prompts({"truth": question}).truth.fill(statement="Bats see.")
        assert "Bats see." in prompt.messages[-1][1]


def test_a_misspelt_part_of_a_prompt_is_not_ignored():
    with pytest.raises(ArgLLMError, match="takes no 'sytem'"):
        load_prompts({"truth": {"question": "{statement}", "sytem": "Be brief."}})
