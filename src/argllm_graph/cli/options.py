"""Options that several commands share: the ledger, the output, the model and the kind of verification."""

import functools
import logging
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

db_option = click.option(
    "--db",
    metavar="URL",
    help="The ledger: a SQLite file or a Postgres URL. Default: ARGLLM_DB, else a file in your data folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
encoding_option = click.option(
    "--encoding", metavar="NAME", help="Of the input, if not Unicode: cp1252 for Excel's plain CSV."
)
author_option = click.option(
    "--author",
    metavar="NAME",
    envvar=["ARGLLM_AUTHOR", "USER", "USERNAME"],
    help="The name stored with your edits. Default: ARGLLM_AUTHOR, else your login name.",
)


fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(["false", "undecided"], case_sensitive=False),
    help="Exit with 1 if the verdict is false; with undecided, unless it is true.",
)


def exit_if_failed(verdict: str, fail_on: str | None) -> None:
    if fail_on and verdict in ("false", fail_on):
        raise SystemExit(1)


Command = Callable[..., Any]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _one_of(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


MODEL_OPTIONS: dict[str, dict[str, Any]] = {
    "model": {"metavar": "PROVIDER:NAME", "help": "Default: ARGLLM_MODEL, else the embedded model."},
    "scoring_model": {"metavar": "PROVIDER:NAME", "help": "Another model to score the arguments."},
    "base_url": {"metavar": "URL", "help": "The model's server. Default: ARGLLM_BASE_URL."},
    "quantization": {"type": _one_of("auto", "none", "int8", "4bit", "8bit"), "help": "For local weights."},
    "prompts": {"type": FILE, "help": "A TOML file of prompts to replace."},
    "calibration": {"metavar": "FILE|none", "help": "A calibration from argllm eval --fit."},
    "timeout": {"type": float, "metavar": "SECONDS", "help": "For each request to a server. Default: 60."},
    "concurrency": {"type": int, "metavar": "N", "help": "Requests in flight to a server. Default: 32."},
}
VERIFICATION_OPTIONS: dict[str, dict[str, Any]] = {
    "evidence": {
        "type": click.Path(path_type=Path),
        "multiple": True,
        "help": "A file or folder of documents to judge by. Repeatable.",
    },
    "embeddings": {"metavar": "auto|local|none", "help": "Search evidence by meaning too. Default: auto."},
    "passages": {"type": int, "metavar": "N", "help": "The most passages to judge. Default: 10."},
    "precedents": {
        "default": None,
        "help": "Draw on the ledger's corrections, without its retired sources. Default: on, except in bulk.",
    },
    "preset": {"type": _one_of("default", "paper"), "help": "paper: the ArgLLMs paper's procedure."},
    "depth": {"metavar": "N|auto", "help": "Levels of arguments. auto: where they matter. Default: 1."},
    "breadth": {"type": int, "metavar": "N", "help": "Arguments a side. Default: 1."},
    "claim_score": {"type": _one_of("estimated", "neutral"), "help": "The claim's own base score."},
    "semantics": {"type": _one_of("dfquad", "quadratic_energy", "euler"), "help": "How strengths follow."},
    "margin": {
        "type": float,
        "metavar": "X",
        "help": "This close to 0.5 is undecided. Default: fitted, or 0.1.",
    },
    "scoring": {"type": _one_of("auto", "stated"), "help": "stated: ask for numbers, not probabilities."},
}


@dataclass(frozen=True)
class ModelChoice:
    given: dict[str, Any]

    def load(self) -> dict[str, Any]:
        """The options that were given, as keywords for `Verifier`, `verify` or `create_verifier`."""
        quieten_libraries()
        keywords = {name: value for name, value in self.given.items() if value not in (None, ())}
        if address := os.environ.get("ARGLLM_BASE_URL"):
            from argllm_graph.models.loading import named, shares_address

            if shares_address(named(keywords.get("model")), named(None)):
                keywords.setdefault("base_url", address)
        if keywords.get("calibration", "auto") not in ("auto", "none"):
            keywords["calibration"] = Path(keywords["calibration"])
        if "evidence" in keywords:
            from argllm_graph.evidence import Evidence

            keywords["evidence"] = Evidence(keywords["evidence"], index=True)
        return keywords


def quieten_libraries() -> None:
    """Keep other libraries' warnings off the screen. Ours, and download bars, stay."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    warnings.simplefilter("ignore")
    logging.lastResort = logging.StreamHandler()
    logging.lastResort.addFilter(logging.Filter("argllm_graph"))


def _gathered(options: dict[str, dict[str, Any]]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**given: Any) -> Any:
            return command(models=ModelChoice({name: given.pop(name) for name in options}), **given)

        for name, settings in reversed(options.items()):
            flag = "--" + name.replace("_", "-")
            click.option(f"{flag}/--no-{flag[2:]}" if "default" in settings else flag, **settings)(gather)
        return gather

    return decorate


# Each passes the command one parameter, `models`.
model_options = _gathered(MODEL_OPTIONS)
verifier_options = _gathered(VERIFICATION_OPTIONS | MODEL_OPTIONS)
