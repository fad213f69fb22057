"""Catch a wrong answer, correct a verdict, and see the correction hold.

With no ARGLLM_MODEL set, this runs on the embedded model and needs no key. Its ledger is thrown away.
"""

import shlex
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from click import ClickException

from argllm_graph import Ledger
from argllm_graph.cli import main
from argllm_graph.cli.output import console

with TemporaryDirectory() as folder, chdir(Path(__file__).parent), Ledger(f"{folder}/demo.db") as ledger:

    def argllm(title: str, *arguments: str) -> None:
        console().print(f"\n# {title}\n$ argllm {shlex.join(arguments)}\n", style="bold")
        try:
            main([*arguments, "--db", f"{folder}/demo.db"], standalone_mode=False)
        except ClickException as error:
            raise SystemExit(error.message) from None

    argllm("An answer is checked against the documents", "check", "answer.txt", "--evidence", "documents")

    (delivery,) = ledger.list(1, search="delivery")
    news = "Standard delivery went up to £5 on 1 January."
    correction = ["--set", "S1=0.1", "--add", "attack=0.9", news]
    argllm("A person knows that a document is out of date", "contest", delivery.id[:6], *correction)

    reworded = "You pay £4 for standard delivery."
    argllm("The correction holds on the next claim", "verify", reworded, "--evidence", "documents")
