"""A batch that writes to a file, and carries on where an earlier run of it stopped."""

import os
import sqlite3
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from langchain_core.runnables import RunnableConfig

from argllm_graph.batch.many import Claims, repeatable, rows_of, run
from argllm_graph.batch.output import Output
from argllm_graph.batch.plan import Plan
from argllm_graph.batch.rows import Result
from argllm_graph.errors import InputError, StorageError
from argllm_graph.models import ModelLike
from argllm_graph.options import Options
from argllm_graph.prompts import load_prompts
from argllm_graph.prompts.prompt_set import FIRST_FINGERPRINT
from argllm_graph.verifier import VerifierSettings

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

SAMPLE_ERRORS = 5
FIRST_DEFAULTS = {"margin": 0.1, "passages": 10, "prompts": FIRST_FINGERPRINT, "depth": 1}
"""Those of release 0.1.0, whose state did not list them."""


@dataclass
class Tally:
    """`verdicts` counts the whole output, with the `resumed` rows that earlier runs verified."""

    rows: int
    resumed: int
    verdicts: Counter[str]
    ignored_columns: list[str] = field(default_factory=list)
    errors: int = 0
    first_errors: list[Result] = field(default_factory=list)

    @property
    def done(self) -> int:
        return self.verdicts.total() + self.errors

    def add(self, result: Result) -> None:
        if result.verdict:
            self.verdicts[result.verdict] += 1
            return
        self.errors += 1
        if self.errors <= SAMPLE_ERRORS:
            self.first_errors.append(result)

    def to_dict(self) -> dict[str, Any]:
        verdicts = {verdict: self.verdicts[verdict] for verdict in ("true", "false", "undecided")}
        counts = {"rows": self.rows, "resumed": self.resumed, "verdicts": verdicts, "errors": self.errors}
        return counts | ({"ignored_columns": self.ignored_columns} if self.ignored_columns else {})


def verify_file(
    claims: Claims,
    output: Path,
    model: ModelLike = None,
    *,
    encoding: str | None = None,
    overwrite: bool = False,
    moved: bool = False,
    scheduler: str | None = None,
    ledger: "Ledger | None" = None,
    config: RunnableConfig | None = None,
    on_progress: Callable[[Tally], object] = lambda tally: None,
    **settings: Unpack[VerifierSettings],
) -> Tally:
    """Write a row for each claim to `output`, as CSV or TSV if it is named so, else as JSON Lines.

    Called again, it keeps the verified rows and does the others, error rows included. It refuses other
    settings, or a change to a verified row, unless told to `overwrite`; `moved` allows a new server address.
    """
    rows, verifier = rows_of(claims, encoding), repeatable(model, ledger, scheduler, settings)
    try:
        out = Output(_writable(output, claims))
        with closing(Plan(out.path)) as plan:
            if not (plan.settings or overwrite or out.is_blank):
                raise InputError(
                    f'"{out.path.name}" exists, and has no "{plan.path.name}" beside it to resume from. '
                    "Name another output, or replace it with --overwrite."
                )
            if not (total := plan.take_in(rows)):
                raise InputError("The input holds no claims.")
            verdicts, now = plan.match(() if overwrite else out.verified()), verifier.run().fingerprint()
            if verdicts:
                _refuse_changes(plan, now, moved)
            was_kept = plan.settings.get("kept", False)
            if ledger is not None and verdicts and not was_kept:
                _keep_earlier_rows(out, plan, ledger)
            kept = ledger is not None or (was_kept and verdicts.total() == total)
            # The old rows go before the new plan is stored, so that a crash between the two mixes nothing.
            plan.packed_from(out.keep(plan.spans()))
            plan.commit(now | {"defaults": _defaults(), "kept": kept})
            tally = Tally(total, verdicts.total(), verdicts, [*plan.ignored])
            on_progress(tally)
            if tally.done < total:
                for number, result in run(plan.pending(), verifier, scheduler, config, in_order=False):
                    plan.place(number, out.append(result))
                    tally.add(result)
                    on_progress(tally)
                out.keep(plan.spans())
            return tally
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise StorageError(f'Cannot write "{output}": {cause}. Fix that, and run the batch again.') from None


def _writable(output: Path, claims: Claims) -> Path:
    if not isinstance(output, os.PathLike):
        raise InputError(f"The output is a Path, not a {type(output).__name__}.")
    path = Path(output).resolve()
    if str(output) == "-" or (Path(output).exists() and not path.is_file()):
        raise InputError(f'The output must be a file that can be read back, and "{output}" is not one.')
    if not path.parent.is_dir():
        raise InputError(f'There is no folder "{Path(output).parent}" for the output. Create it first.')
    if isinstance(claims, os.PathLike) and path.exists() and Path(claims).exists() and path.samefile(claims):
        raise InputError("The output is the input file. Give it another name.")
    return path


def _keep_earlier_rows(out: Output, plan: Plan, ledger: "Ledger") -> None:
    if not out.holds_records:
        raise plan.conflict(
            "rows were verified that the ledger lacks, and a spreadsheet cannot be imported",
            "Leave out --keep",
        )
    ledger.import_all(out.verifications)


def _defaults() -> dict[str, object]:
    return Options().model_dump() | {"prompts": load_prompts(None).fingerprint}


def _refuse_changes(plan: Plan, now: dict[str, object], moved: bool) -> None:
    """Only what the caller changed. A default that an upgrade moved is in each row's own record."""
    earlier, today = plan.settings.get("defaults", FIRST_DEFAULTS), _defaults()
    for name, value in now.items():
        if (before := plan.settings.get(name, today.get(name))) == value or (name == "server" and moved):
            continue
        if name in earlier and (before, value) == (earlier[name], today.get(name)):
            continue
        ours = (earlier.get(name), today.get(name), "auto", "none")
        if (
            earlier is FIRST_DEFAULTS
            and name in ("prompts", "calibration")
            and before not in ours
            and value not in ours
        ):
            continue  # That release's hash of a caller's own cannot be made again.
        if name == "server":
            raise plan.conflict("the server's address has changed", "If its model is the same, add --moved")
        if name in ("prompts", "calibration", "evidence"):
            raise plan.conflict(f"the {name} changed", "Undo that")
        change = f"the {name.replace('_', ' ')} has changed from {before} to {value}".replace("None", "unset")
        raise plan.conflict(change, "Change it back")
