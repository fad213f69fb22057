"""A reconciliation as text, for a person or a model, and as a picture."""

from dataclasses import dataclass

from argllm_graph.conflicts.reconciliation import Dispute, Reconciliation
from argllm_graph.render.html import in_ascii, templates
from argllm_graph.render.svg import wrap
from argllm_graph.verification import words

WIDTH, GUTTER, MARGIN, COLUMN = 880, 96, 24, 20
_KEY = (
    "An arrow is an attack. Each column of dots is a position, which holds the statements with a large dot."
)


@dataclass(frozen=True)
class Section:
    title: str
    tone: str
    statements: list[int]
    dispute: Dispute | None = None


def sections(r: Reconciliation) -> list[Section]:
    disputes = [
        Section(f"Dispute {number}: any one position can be held", "undecided", dispute.statements, dispute)
        for number, dispute in enumerate(r.disputes, start=1)
    ]
    defeated = Section("Defeated: cannot be held", "attack", [*r.defeated])
    undisputed = Section("Undisputed: held in every position", "support", r.undisputed)
    return [section for section in (*disputes, defeated, undisputed) if section.statements]


def headline(r: Reconciliation) -> str:
    counts = [words.counted(len(r.conflicts), "conflict"), words.counted(len(r.disputes), "open dispute")]
    return f"{words.counted(len(r.statements), 'statement')}, {', '.join(counts)}"


def remarks(r: Reconciliation, index: int) -> list[str]:
    """Who said a statement, what it is up against, and what the evidence says of it."""
    statement, by = r.statements[index], r.defeated.get(index, [])
    rivals = [a + b - index for a, b in r.conflicts if index in (a, b) and a + b - index not in by]
    beaten = [rival for rival in rivals if index in r.defeated.get(rival, [])]
    relations = {
        "defeated by": by,
        "defeats": beaten,
        "conflicts with": [x for x in rivals if x not in beaten],
    }
    facts = [", ".join(filter(None, [statement.source, statement.date]))]
    facts += [f"{how} {words.listed([*map(str, them)])}" for how, them in relations.items() if them]
    quote = ""
    if r.checked:
        checked = r.checked[index]
        facts.append(f"{checked.verdict} on the evidence, strength {checked.strength:.2f}")
        quote = words.one_line(checked.quote or "", 500)
    return [line for line in (words.one_line("; ".join(filter(None, facts))), quote) if line]


def footnotes(r: Reconciliation) -> list[str]:
    edits = [
        f"The conflict {edit.pair[0]},{edit.pair[1]} was {'added' if edit.op == 'add' else 'struck'}"
        f"{f' by {edit.author}' if edit.author else ''}."
        for edit in r.edits
    ]
    unverified = [] if r.checked else ["Nothing was verified, so an undisputed statement may still be false."]
    return [words.one_line(line) for line in (*edits, *r.notes, *unverified)]


def to_text(r: Reconciliation) -> str:
    lines = [f"{headline(r)}."]
    for section in sections(r):
        lines += ["", section.title]
        for index in section.statements:
            lines.append(f"  [{index}] {words.one_line(r.statements[index].text)}")
            lines += [f"{' ' * len(f'  [{index}] ')}{remark}" for remark in remarks(r, index)]
        if dispute := section.dispute:
            positions = ["{" + ", ".join(map(str, position)) + "}" for position in dispute.positions]
            lines.append(f"  Positions: {' or '.join(positions + ['others'] * dispute.more_positions)}")
    return "\n".join([*lines, "", *footnotes(r)]).rstrip()


def to_svg(r: Reconciliation) -> str:
    """A card for each statement, an arc for each conflict, and a column of dots for each position."""
    texts: list[tuple[float, float, float, str, str]] = []
    cards, dots, y = {}, [], 14.0

    def write(text: str, x: float, size: float, colour: str, right: float = WIDTH - MARGIN) -> None:
        nonlocal y
        for line in wrap(text, size, right - x):
            y += size * 1.45
            texts.append((x, y, size, colour, line))

    write(headline(r), MARGIN, 19, "ink")
    for section in sections(r):
        positions = section.dispute.positions if section.dispute else []
        right, y = WIDTH - MARGIN - COLUMN * len(positions) - 8, y + 14
        write(section.title, GUTTER, 12.5, section.tone)
        if section.dispute:
            label = "some positions" if section.dispute.more_positions else "positions"
            texts.append((WIDTH - MARGIN - 5.5 * len(label) - 4, y, 11.5, "quiet", label))
        for index in section.statements:
            top, y = y + 8, y + 12
            texts.append((GUTTER + 12, y + 14 * 1.45, 12.5, section.tone, str(index)))
            write(r.statements[index].text, GUTTER + 44, 14, "ink", right - 8)
            for remark in remarks(r, index):
                write(remark, GUTTER + 44, 11.5, "quiet", right - 8)
            y += 13
            cards[index] = (top, y - top, section.tone)
            dots += [
                (right + COLUMN * (n + 0.5), top + 20, index in held) for n, held in enumerate(positions)
            ]
    y += 12
    for note in footnotes(r):
        write(note, MARGIN, 11.5, "quiet")
    write(_KEY * bool(r.conflicts), MARGIN, 11.5, "quiet")
    attackers = r.framework.graph.attackers
    arcs = [(cards[a][0] + 20, cards[b][0] + 20) for a, b in r.conflicts]
    heads = {cards[b][0] + 20 for pair in r.conflicts for a, b in (pair, pair[::-1]) if a in attackers[b]}
    parts = {"title": headline(r), "texts": texts, "cards": cards.values(), "dots": dots, "arcs": arcs}
    picture = templates(__package__).get_template("reconciliation.svg")
    return in_ascii(
        picture.render(
            width=WIDTH, height=round(y + 20), left=GUTTER, margin=MARGIN, heads=sorted(heads), **parts
        )
    )
