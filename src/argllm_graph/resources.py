"""What the stages work with besides the claim: models, prompts, a calibration and bound evidence."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from argllm_graph.errors import InputError
from argllm_graph.evidence import Embeddings, Evidence
from argllm_graph.models import Connection, Model, ModelLike, load_model
from argllm_graph.models.calibration import Calibration, CalibrationLike
from argllm_graph.models.loading import download, download_embeddings, load_entailment, shares_address
from argllm_graph.models.profiles import DEFAULT_EMBEDDINGS, Profile, profile_of, same_model
from argllm_graph.prompts import Prompts
from argllm_graph.prompts.prompt_set import FIRST_FINGERPRINT

if TYPE_CHECKING:
    from argllm_graph.models.local.entailment import Entailment


@dataclass
class Resources:
    """Models load on first use, so that building a graph or a tool is quick and never blocks a server."""

    chosen_model: ModelLike
    chosen_scoring_model: ModelLike
    connection: Connection
    prompts: Prompts
    chosen_calibration: CalibrationLike
    evidence: Evidence | None
    chosen_embeddings: Embeddings | str = "auto"

    def __post_init__(self) -> None:
        named = self.chosen_embeddings in ("auto", "none") or self._embedding_model
        if not (named or hasattr(self.chosen_embeddings, "embed_documents")):
            raise InputError('Embeddings are "auto", "none", "local", "huggingface:NAME" or an Embeddings.')
        if isinstance(self.chosen_calibration, Path):
            self.chosen_calibration = Calibration.read(self.chosen_calibration)
        if not isinstance(self.chosen_calibration, Calibration) and self.chosen_calibration not in (
            "auto",
            "none",
        ):
            raise InputError('A calibration is "auto", "none", a Calibration or the Path of one.')

    def download(self) -> None:
        """Fetch any local weights that are not on this machine yet."""
        for chosen in (self.chosen_model, self.chosen_scoring_model):
            download(chosen, self._connection_of(chosen), self.profile.entailment_model)
        if self._embedding_model:
            download_embeddings(self._embedding_model)

    def load(self) -> None:
        """Do now the loading that the first claim would otherwise wait for."""
        if self.evidence is not None:
            self.evidence.count()
        _ = self.model, self.scorer, self.entailment, self.calibration

    def _connection_of(self, chosen: ModelLike) -> Connection:
        served = shares_address(chosen, self.chosen_model, self.chosen_scoring_model)
        return self.connection if served else replace(self.connection, base_url=None)

    @cached_property
    def profile(self) -> Profile:
        """The scoring model's. Reading it loads nothing."""
        chosen = self.chosen_model if self.chosen_scoring_model is None else self.chosen_scoring_model
        return profile_of(chosen)

    @property
    def _embedding_model(self) -> str | None:
        chosen = self.chosen_embeddings
        if chosen == "local" or (chosen == "auto" and self.profile.embeddings):
            return DEFAULT_EMBEDDINGS
        return chosen if isinstance(chosen, str) and chosen.startswith("huggingface:") else None

    @cached_property
    def embeddings(self) -> Embeddings | None:
        if self._embedding_model is None:
            return None if isinstance(self.chosen_embeddings, str) else self.chosen_embeddings
        from argllm_graph.models.local.embeddings import LocalEmbeddings

        return LocalEmbeddings(self._embedding_model, limited=self.chosen_embeddings == "auto")

    @cached_property
    def model(self) -> Model:
        return load_model(self.chosen_model, self._connection_of(self.chosen_model))

    @cached_property
    def scorer(self) -> Model:
        if self.chosen_scoring_model is None:
            return self.model
        return load_model(self.chosen_scoring_model, self._connection_of(self.chosen_scoring_model))

    @cached_property
    def entailment(self) -> "Entailment | None":
        if self.profile.entailment_model is None:
            return None
        quantized = self.scorer.details["quantization"] == "int8"
        return load_entailment(self.profile.entailment_model, quantized=quantized)

    @cached_property
    def calibration(self) -> Calibration | None:
        given = self.chosen_calibration
        calibration = self.profile.calibration if given == "auto" else given
        if not isinstance(calibration, Calibration):
            return None
        quantization = self.scorer.details.get("quantization")
        # The default prompts have been reworded since, but still ask for the same scores.
        carried_over = calibration.prompts == FIRST_FINGERPRINT and self.prompts == Prompts()
        prompts = calibration.prompts if carried_over else self.prompts.fingerprint
        other = calibration.mismatch(
            self.model.name, self.scorer.name, prompts, quantization, same=same_model
        )
        if other and given != "auto":
            raise InputError(f"This calibration was fitted for {other}. Fit another with argllm eval --fit.")
        return None if other else calibration
