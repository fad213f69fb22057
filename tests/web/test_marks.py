import pytest
from bs4 import BeautifulSoup

from argllm_graph.answers import Check, CheckedClaim
from argllm_graph.web.marks import marked, marks_of
from tests.trees import tree

TRUE, FALSE = tree(0.9), tree(0.1)


def drawn(text, *claims):
    spans = [CheckedClaim(v, (text.rindex(words), text.rindex(words) + len(words))) for words, v in claims]
    return BeautifulSoup(marked(text, marks_of(Check(spans, []))), "html.parser")


@pytest.mark.parametrize(
    ("text", "words", "seen"),
    [
        ("Owls hoot. Bats **are** blind. Moths hear.", "Bats **are** blind.", "Bats are blind."),
        ("# Bats fly\r\n\r\n1. Bats fly\r\n   - Bats fly", "Bats fly", "Bats fly"),
        ("| bats | eyes |\n| - | - |\n| fruit | two |", "| fruit | two |", "fruittwo"),
        (
            "Hi. It costs 2 \\* 3 &amp; `more`. Bye.",
            "It costs 2 \\* 3 &amp; `more`.",
            "It costs 2 * 3 & more.",
        ),
        ("> Owls hoot. Bats\n> are blind.", "Bats\n> are blind.", "Batsare blind."),
        ("🦇 Ça va. Bats {fly}.", "Bats {fly}.", "Bats {fly}."),
    ],
)
def test_a_mark_covers_its_claims_words_in_rendered_markdown(text, words, seen):
    marks = drawn(text, (words, FALSE)).select("a.mark")
    assert "".join(mark.get_text() for mark in marks) == seen


def test_claims_that_overlap_share_a_mark_with_the_worse_verdict():
    [mark] = drawn("Bats fly and are blind.", ("Bats fly and are blind.", TRUE), ("blind", FALSE)).select("a")
    assert (mark["title"], mark.get_text()) == ("False", "Bats fly and are blind.")


def test_html_links_and_pictures_stay_text():
    text = "<b onclick=x>Bats</b> [fly](javascript:x) ![a](http://127.0.0.1:1/a.png) <http://127.0.0.1:1>"
    page = drawn(text, ("Bats", TRUE))
    assert ({element.name for element in page.find_all()}, page.get_text().strip()) == ({"p", "a"}, text)
