"""Long texts cut into passages."""

from argllm_graph.sentences import sentence_spans
from argllm_graph.verification import Source

# A passage ends at the first paragraph or sentence end past the lower figure, and never runs past the upper.
PASSAGE_CHARACTERS = (400, 900)
# Whoever hands over a text of this length has already chosen it as one passage.
WHOLE_CHARACTERS = 1_500


def split_given(text: Source) -> list[Source]:
    if len(text.quote) > WHOLE_CHARACTERS:
        return split(text.name, text.quote)
    return [text] if text.quote else []


def split(name: str, text: str) -> list[Source]:
    """Passages that quote `text` verbatim and together hold all its words."""
    from semantic_text_splitter import TextSplitter

    chunks = TextSplitter(PASSAGE_CHARACTERS).chunk_indices(_sentence_a_line(text))
    return [Source(name=name, quote=text[start : start + len(chunk)]) for start, chunk in chunks]


def _sentence_a_line(text: str) -> str:
    """A copy of the same length whose lines end where sentences do.

    The splitter prefers line ends to full stops, and in a PDF or wrapped text most are in mid-sentence.
    """
    pieces, done = [], 0
    for start, end in sentence_spans(text):
        gap, sentence = text[done:start], text[start:end]
        pieces.append(gap if "\n" in gap else gap.replace(" ", "\n", 1))
        fits = len(sentence) <= PASSAGE_CHARACTERS[1]
        pieces.append(sentence.replace("\r", " ").replace("\n", " ") if fits else sentence)
        done = end
    return "".join(pieces)
