"""All that is particular to a model. No other code asks which model it has."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from argllm_graph.models.calibration import Calibration, Curve, Pooling

_ENTAILMENT_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"


@dataclass(frozen=True)
class ReadingScale:
    """How readings of a passage become a base score. docs/accuracy.md says how these were chosen."""

    support: Pooling = Pooling(0.3, 0.85, 0.9)  # noqa: RUF009
    attack: Pooling = Pooling(0.3, 0.7, -1.2)  # noqa: RUF009
    curve: Curve = Curve(slope=3, shift=-1.35, low=0.02, high=0.9)  # noqa: RUF009
    """A quote that more likely than not takes a side decides a claim alone. A less likely one only leans."""
    sure: float = 0.98
    """The entailment model alone may show a claim from a long section if it is this sure."""
    planted: float = 0.97
    """A sentence that is this likely to be an instruction to the checker is taken for one."""


@dataclass(frozen=True)
class Profile:
    """The defaults are for a model that nothing was measured on."""

    name: str = ""
    fingerprint: str = ""
    """Tells these weights in a folder of any name: see `fingerprint_of`."""
    system_suffix: str = ""
    """Switches for the chat template, which end every system message."""
    quantization: str = "none"
    """What "auto" means on a processor that has the fast path."""
    entailment_model: str | None = None
    embeddings: bool = False
    """Whether evidence is also searched by meaning, with a further download."""
    calibration_file: str | None = None
    """Its curves and its margin."""
    recalls: bool = False
    """Whether it is also asked for the facts with no side to take, which sided arguments must not deny."""
    claim_checks: Mapping[str, float] = field(default_factory=lambda: {"truth": 1})
    argument_checks: Mapping[str, float] = field(default_factory=lambda: {"truth": 1})
    """The prompts that score truth, and their weights in a mean of log-odds."""
    reading: ReadingScale = ReadingScale()

    @cached_property
    def calibration(self) -> Calibration | None:
        if self.calibration_file is None:
            return None
        return Calibration.read(Path(__file__).with_name("calibrations") / self.calibration_file)


SMOLLM3 = Profile(
    name="huggingface:HuggingFaceTB/SmolLM3-3B",
    fingerprint="f309ecfbb9b52bcc",
    # Without the override its template adds today's date, and records would differ from day to day.
    system_suffix="/no_think /system_override",
    quantization="int8",
    entailment_model=_ENTAILMENT_MODEL,
    embeddings=True,
    calibration_file="smollm3.json",
    recalls=True,
    # Worked examples help it to see through myths, but make it doubt plain facts.
    claim_checks={"truth": 2, "plain_truth": 1},
    argument_checks={"plain_truth": 1},
)
SMOLLM2 = Profile(
    name="huggingface:HuggingFaceTB/SmolLM2-1.7B-Instruct",
    fingerprint="67b7821d631cd1ba",
    quantization="int8",
    entailment_model=_ENTAILMENT_MODEL,
    embeddings=True,
    calibration_file="smollm2.json",
    recalls=True,
)
PROFILES = (SMOLLM3, SMOLLM2)
DEFAULT_MODEL = SMOLLM3.name
DEFAULT_EMBEDDINGS = "huggingface:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def profile_of(model: object) -> Profile:
    """The profile of a model that is given by name. A caller's own object brings no download with it."""
    if not isinstance(model, str) or not (name := model.strip()).startswith("huggingface:"):
        return Profile()
    fingerprint = fingerprint_of(Path(name.removeprefix("huggingface:")))
    return next((p for p in PROFILES if name == p.name or fingerprint == p.fingerprint), Profile())


def same_model(first: str, second: str) -> bool:
    return (profile_of(first).name or first) == (profile_of(second).name or second)


def fingerprint_of(folder: Path) -> str | None:
    """A hash of some weights that any fine-tuning changes, and that copying or resharding does not."""
    with suppress(OSError, ValueError, TypeError, LookupError):  # Loading will name what is wrong.
        for path in folder.glob("*.safetensors"):
            with path.open("rb") as file:
                header = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), 2**24)))
                if tensor := header.get("model.layers.20.self_attn.v_proj.weight"):
                    file.seek(tensor["data_offsets"][0], 1)
                    return hashlib.sha256(file.read(2**16)).hexdigest()[:16]
    return None
