"""The commands that read and keep the ledger, and ask no model."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from argllm_graph.cli.options import author_option, db_option, json_option
from argllm_graph.cli.output import note, print_json, print_text, print_verification
from argllm_graph.errors import InputError

if TYPE_CHECKING:
    from argllm_graph.ledger import Summary
    from argllm_graph.verification import Decision, Verdict


@click.command("list")
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(1, 10**9),
    default=50,
    show_default=True,
    metavar="N",
    help="How many.",
)
@click.option("--all", "everything", is_flag=True, help="List every one.")
@click.option(
    "--verdict",
    type=click.Choice(["true", "false", "undecided"], case_sensitive=False),
    help="Only those with this verdict now.",
)
@click.option(
    "--search", metavar="TEXT", default="", help="Only those whose claim holds each of these words."
)
@click.option(
    "--waiting", is_flag=True, help="Only those that nobody has approved or rejected as they stand."
)
@click.option("--source", metavar="NAME", help="Only those that rest on the document of this name or title.")
@db_option
@json_option
def list_(
    limit: int,
    everything: bool,
    verdict: "Verdict | None",
    search: str,
    waiting: bool,
    source: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """List the verifications in the ledger, newest first."""
    from argllm_graph.ledger import Ledger

    found = Ledger(db).list(
        None if everything else limit + 1, verdict=verdict, search=search, waiting=waiting, source=source
    )
    shown = found if everything else found[:limit]
    if as_json:
        print_json([summary.to_dict() for summary in shown])
    elif shown:
        print_text(table(shown))
    else:
        note(
            "Nothing matches."
            if verdict or search or waiting or source
            else 'The ledger is empty. Try: argllm verify "Bats are blind."'
        )
    if len(found) > len(shown):
        note(f"These are the newest {limit:,}. Use --limit or --all for more.")


def table(summaries: "list[Summary]") -> str:
    import shutil
    import sys

    from argllm_graph.render import VERDICT_COLOURS
    from argllm_graph.verification.words import one_line

    id_width = max(len(summary.id) for summary in summaries)
    heading = f"{'id':<{id_width}}  date        verdict    strength  edits  sign-off     "
    room = max(20, shutil.get_terminal_size().columns - len(heading)) if sys.stdout.isatty() else None
    lines = [click.style(f"{heading}claim", dim=True)]
    for s in summaries:
        verdict = click.style(f"{s.verdict:<9}", fg=VERDICT_COLOURS[s.verdict])
        figures = f"{s.strength:>8.2f}  {s.revision:>5}  {s.sign_off or '':<11}"
        lines.append(
            f"{s.id:<{id_width}}  {s.created_at[:10]}  {verdict}  {figures}  {one_line(s.claim, room)}"
        )
    return "\n".join(lines)


# Each format after the first two is `render.to_FORMAT`.
FORMATS = ["tree", "json", "markdown", "mermaid", "text", "svg", "html"]


@click.command("show")
@click.argument("id")
@click.option(
    "--format", "-f", type=click.Choice(FORMATS, case_sensitive=False), default="tree", show_default=True
)
@click.option("--revision", type=int, metavar="N", help="Show it as it was after N edits.")
@click.option("--history", is_flag=True, help="List every edit, not only the latest ten.")
@db_option
@json_option
def show(id: str, format: str, revision: int | None, history: bool, db: str | None, as_json: bool) -> None:
    """Show one verification: its verdict, its arguments, and what would change it.

    Any unique prefix of ID will do.
    """
    from argllm_graph import render
    from argllm_graph.ledger import Ledger
    from argllm_graph.verification.words import listed

    ledger = Ledger(db)
    v = ledger.get(id)
    if revision is not None:
        v = v.at(revision)
    if as_json or format in ("tree", "json"):
        print_verification(v, as_json=as_json or format == "json", all_edits=history)
    else:
        print_text(getattr(render, f"to_{format}")(v))
    for retirement in ledger.retired():
        if ids := retirement.cited_in(v):
            note(f"The source of {listed(ids)} no longer counts: {retirement}")


def _signing(name: str, decision: "Decision") -> click.Command:
    about = f"Record that you {name} a verification as it stands. A later edit puts that out of date."

    @click.command(name, help=f"{about}\n\nAny unique prefix of ID will do.")
    @click.argument("id")
    @click.option("--reason", metavar="TEXT", help="Why, to be stored with it.")
    @click.option(
        "--revision", type=int, metavar="N", help="The revision that you read. Default: the latest."
    )
    @author_option
    @db_option
    @json_option
    def command(
        id: str, reason: str | None, revision: int | None, author: str | None, db: str | None, as_json: bool
    ) -> None:
        from argllm_graph.ledger import Ledger
        from argllm_graph.verification import words

        v = Ledger(db).sign(id, decision, author=author, revision=revision, reason=reason)
        if as_json:
            print_json(v.to_dict())
        else:
            print_text("\n".join([f"{words.headline(v)}: {words.one_line(v.claim)}", *words.sign_offs(v)]))

    return command


approve, reject = _signing("approve", "approved"), _signing("reject", "rejected")


_SHOWN = 20


@click.command("retire")
@click.argument("source", required=False)
@click.option("--reason", metavar="TEXT", help="Why, to be shown wherever it is left out.")
@author_option
@db_option
@json_option
def retire(source: str | None, reason: str | None, author: str | None, db: str | None, as_json: bool) -> None:
    """Leave a document out of the evidence for all later claims, and list the verdicts that rested on it.

    SOURCE is its file name or its title, as arguments cite it. Without one, this lists what is retired.
    """
    from argllm_graph.ledger import Ledger
    from argllm_graph.verification.words import one_line

    ledger = Ledger(db)
    if source is None:
        retired = ledger.retired()
        if as_json:
            print_json([retirement.to_dict() for retirement in retired])
        else:
            print_text("\n".join(map(str, retired)) or "No source is retired.")
        return
    retirement = ledger.retire(source, author=author, reason=reason)
    rested = ledger.list(None if as_json else _SHOWN + 1, source=source)
    if as_json:
        print_json(retirement.to_dict() | {"rested_on_it": [summary.to_dict() for summary in rested]})
    elif rested:
        print_text(
            f"{retirement}\nThese verdicts rest on it, and stay as they are:\n{table(rested[:_SHOWN])}"
        )
        if rested[_SHOWN:]:
            note(f'For the rest: argllm list --all --source "{one_line(source)}"')
    else:
        print_text(str(retirement))
        note("No stored verdict rests on a source of that name. If you expected some, check its spelling.")


@click.command("restore")
@click.argument("source")
@author_option
@db_option
@json_option
def restore(source: str, author: str | None, db: str | None, as_json: bool) -> None:
    """Let a retired document count as evidence again."""
    from argllm_graph.ledger import Ledger

    restored = Ledger(db).restore(source, author=author)
    if as_json:
        print_json(restored.to_dict())
    else:
        print_text(str(restored))


MAX_BYTES = 500_000_000


@click.command("import")
@click.argument("path", metavar="FILE")
@db_option
@json_option
def import_(path: str, db: str | None, as_json: bool) -> None:
    """Add a record or a hand-written tree to the ledger.

    FILE is JSON, or - for standard input. Of many records, as a list or one a line, all are stored or none.
    A tree needs only "claim" and "arguments", each with "id", "parent", "relation", "text" and "base_score".
    """
    from argllm_graph.ledger import Ledger
    from argllm_graph.verification import Verification, words

    text = _read(path)

    def records() -> Iterator[Verification]:
        for number, value in enumerate(_values(text, path), start=1):
            try:
                if not _is_failed_row(value):
                    yield Verification.load(value)
            except InputError as error:
                raise InputError(f"{path}{f', record {number}' if number > 1 else ''}: {error}") from None

    # Read twice, so that a bad record keeps no writer waiting, and the records are never all in memory.
    count = sum(1 for _ in records())
    if not count:
        raise InputError(
            f'{path} holds no record. It needs a JSON object with a "claim" and its "arguments".'
        )
    if failed := sum(map(_is_failed_row, _values(text, path))):
        note(f"Rows left out because they hold an error and no record: {failed:,}.")
    ledger = Ledger(db)
    stored = ledger.import_all(records)
    if known := sum(not is_news for _, is_news in stored):
        note("The ledger has it already." if count == 1 else f"The ledger had {known:,} of them already.")
    if count == 1:
        print_verification(ledger.get(stored[0][0]), as_json=as_json)
    elif as_json:
        for id, _ in stored:
            print_json(ledger.get(id).to_dict(), one_line=True)
    else:
        print_text(f"Imported {words.counted(count - known, 'verification')}.")


def _read(path: str) -> str:
    from argllm_graph.evidence.sources import read_stream

    try:
        with click.open_file(path, "rb") as file:
            data = read_stream(file, path, MAX_BYTES)
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _values(text: str, path: str) -> Iterator[Any]:
    from argllm_graph.verification.fields import json_values

    for value in json_values(text, path):
        yield from value if isinstance(value, list) else [value]


def _is_failed_row(value: object) -> bool:
    """A batch writes such a row for a claim that it could not verify."""
    return isinstance(value, dict) and "error" in value and "arguments" not in value


@click.command("delete")
@click.argument("id")
@db_option
@json_option
def delete(id: str, db: str | None, as_json: bool) -> None:
    """Delete a verification and its edits, for good.

    Any unique prefix of ID will do. To keep a copy first: argllm show ID --json > copy.json
    """
    from argllm_graph.ledger import Ledger
    from argllm_graph.verification import words

    ledger = Ledger(db)
    v = ledger.get(id)
    ledger.delete(v.id)
    if as_json:
        print_json({"deleted": v.id})
    else:
        print_text(
            f'Deleted {v.id} with {words.counted(v.revision, "edit")}: "{words.one_line(v.claim, 100)}"'
        )
