"""A model that reads messages as the test says, and argues as `Scripted` does."""

from argllm_graph.prompts import objections as prompts
from tests.scripted import Scripted

_STEPS = {
    "kind": prompts.KIND,
    "commands": prompts.COMMANDS,
    "match": prompts.MATCH,
    "topic": prompts.TOPIC,
    "side": prompts.SIDE,
    "verdict": prompts.VERDICT,
    "opening": prompts.OPENING,
}
_USUAL = {"kind": "Edit", "opening": "Statement", "match": "None", "side": "Unrelated"}


def override(answers):
    """`answers` maps the steps above to a label or a line, and may be changed between messages."""

    def answer(system, _):
        for step, template in _STEPS.items():
            if system.startswith(template.system):
                said = (_USUAL | answers)[step]
                return said if step in ("commands", "topic") or isinstance(said, dict) else {said: 1.0}
        return None

    return answer


def reader(answers):
    return Scripted(override=override(answers))
