"""Long texts cut into passages."""

from argllm_graph.sentences import sentence_spans
from argllm_graph.verification import Source

# A passage ends at the first paragraph or sentence end past the lower figure, and never runs past the upper.
PASSAGE_CHARACTERS = (400, 900)
# Whoever hands over a text of this length has already chosen it as one passage.
WHOLE_CHARACTERS = 1_500
# The splitter takes quadratic time on text without paragraphs, so it sees this much at a time.
_WINDOW = 10_000


def split_given(text: Source) -> list[Source]:
    if len(text.quote) > WHOLE_CHARACTERS:
        return split(text.name, text.quote)
    return [text] if text.quote else []


def split(name: str, text: str) -> list[Source]:
    """Passages that quote `text` verbatim and together hold all its words."""
    from semantic_text_splitter import TextSplitter

    splitter, passages, start = TextSplitter(PASSAGE_CHARACTERS), [], 0
    while start < len(text):
        window = text[start : start + _WINDOW]
        chunks = splitter.chunk_indices(_sentence_a_line(window))
        # The window's end may have cut its last chunk short, so the next window begins with that chunk.
        is_cut = start + _WINDOW < len(text) and chunks and chunks[-1][0] > 0
        start += chunks.pop()[0] if is_cut else _WINDOW
        passages += [Source(name=name, quote=window[at : at + len(chunk)]) for at, chunk in chunks]
    return passages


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
