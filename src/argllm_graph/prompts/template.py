"""A prompt with gaps."""

from dataclasses import dataclass
from string import Formatter

from argllm_graph.models.requests import Prompt, Role


@dataclass(frozen=True)
class Template:
    """`question` has gaps such as {statement}. `examples` are whole questions, each with its answer.

    A claim's context fills the gap {context}, or else comes before the question.
    `lead` and `cue` are as in `Prompt`.

    >>> Template("Is it so? {statement}").fill(statement="Ann is tall.", context="Ann is 2 m.").messages
    (('user', 'Given: Ann is 2 m.\\nIs it so? Ann is tall.'),)
    """

    question: str
    system: str = ""
    examples: tuple[tuple[str, str], ...] = ()
    lead: str = ""
    cue: str = ""

    @property
    def gaps(self) -> set[str]:
        """Each gap as it is written. One with a format, such as {statement:.20}, is no plain name."""
        return {
            name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
            for _, name, spec, conversion in Formatter().parse(self.question)
            if name is not None
        }

    def fill(self, context: str | None = None, **texts: str) -> Prompt:
        question = self.question.format(context=context or "", **texts)
        if context and "context" not in self.gaps:
            question = f"Given: {context}\n{question}"
        messages: list[tuple[Role, str]] = [("system", self.system)] if self.system else []
        for asked, answer in self.examples:
            messages += [("user", asked), ("assistant", answer)]
        return Prompt((*messages, ("user", question)), self.lead, self.cue)
