"""Start clean on a claim, and find the passages that bear on it."""

from argllm_graph.evidence import Evidence
from argllm_graph.evidence.excerpts import Retrieved
from argllm_graph.evidence.search import Unwanted
from argllm_graph.options import Options
from argllm_graph.resources import Resources
from argllm_graph.state import Candidate, State, blank_slate
from argllm_graph.verification import CLAIM, clean_claim, clean_context


def retrieve(
    claim: object,
    context: object,
    evidence: Evidence | None,
    options: Options,
    resources: Resources,
    without: Unwanted | None,
) -> State:
    claim, context = clean_claim(claim), clean_context(context)
    sources = [source for source in (evidence, resources.evidence) if source is not None]
    passages, unread = (
        Evidence(sources, embeddings=resources.embeddings).search(claim, options.passages, without)
        if sources
        else ([], 0)
    )
    argues = not sources and options.levels > 0
    root: Candidate = {
        "id": CLAIM,
        "parent": None,
        "parent_text": "",
        "relation": None,
        "text": claim,
        "origin": "model",
    }
    # With evidence the verdict says what the passages show, so the model's own belief stays out of it.
    if sources or options.claim_score == "neutral":
        root |= {"origin": "neutral", "base_score": 0.5}
    return {
        **blank_slate(),
        "inquiry": {
            "claim": claim,
            "context": context,
            "options": options.model_dump(),
            "evidence": bool(sources),
            "unread_passages": unread,
            "unread_files": Evidence(sources).skipped,
        },
        "topics": [{"id": CLAIM, "text": claim, "levels": options.levels}] if argues else [],
        "candidates": [root],
        "retrieved": Retrieved.of(passages).to_dict() if passages else None,
        "verification": None,
        "edits": [],
        "reviewed_revision": 0,
        "approved": False,
        "sign_off": None,
        "memory": None,
        "turn": None,
        "problem": None,
    }
