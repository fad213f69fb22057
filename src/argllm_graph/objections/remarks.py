"""Read each clause on its own: which arguments it speaks of, and what it asks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from argllm_graph.objections import lexicon
from argllm_graph.objections.amounts import NUMBER, in_digits
from argllm_graph.objections.clauses import Clause
from argllm_graph.objections.intents import ORDER, Intent, imperative, intent_of
from argllm_graph.objections.mentions import Mention
from argllm_graph.objections.phrases import any_of, content_words, has, without_lead_in
from argllm_graph.objections.referee import Referee
from argllm_graph.objections.targets import Targets
from argllm_graph.verification import CLAIM, Argument

PRONOUN = any_of("""
    it, its, them, they, both, which,
    (?:that|this|those|these)(?! (?:\\w+ )?\\w+(?<!really) (?:is|are|was|were|has|have|does|did|seems?
    |looks?)\\b)
""")
DEFINITE = r"\b(?:the|that|those|your)\b"
# An opinion of "the survey" is one of the argument that cites it. An opinion of "the accidents" is not.
_SOURCE = r"\b(?:the|that|those) (?:[\w%-]+ ){0,2}?" + any_of("""
    stud(?:y|ies), surveys?, trials?, figures?, results?, findings?, reviews?, reports?, research, data,
    statistics?, numbers?, sources?, papers?, polls?, estimates?, examples?, comparison, testimony,
    experiments?, analysis
""")
# An unknown verb may mean "remove", and an unread number may be a score: neither is just an opinion.
_NO_OPINION = rf"^\w+ X$|(?:{ORDER}) X|\b0?\.\d"


@dataclass(eq=False)
class Remark:
    clause: Clause
    intent: Intent | None
    mentions: list[Mention] = field(default_factory=list)
    echoed: bool = False
    """It names no argument, but shares words with one."""

    @property
    def meant(self) -> bool:
        return self.clause.mood == "meant"

    @property
    def orders(self) -> bool:
        return self.meant and self.intent is not None and self.intent.ordered and self.intent.kind != "vague"

    @property
    def bare(self) -> bool:
        """It only names an argument."""
        return has(r"^(?:about |as for |re |for |i mean )?X$", without_lead_in(self.clause.text))


def remarks_in(clauses: Sequence[Clause], targets: Targets, referee: Referee) -> list[Remark]:
    remarks = [_remark(clause, targets) for clause in clauses]
    understood = any(r.meant and r.intent and r.intent.kind != "vague" for r in remarks)
    _ask_about([r for r in remarks if not understood or _stray(r, remarks)], referee)
    return remarks


def own_words(text: str) -> str:
    """What is left of a clause without the vocabulary of editing."""
    text = without_lead_in(text)
    if re.match(ORDER, order := imperative(text)):
        text = order.partition(" ")[2]
    if score := re.search(rf"(?:^|\b(?:to|at|by|say|like|about|maybe) ){NUMBER}$", digits := in_digits(text)):
        text = digits[: score.start()]
    return " ".join(content_words(re.sub(lexicon.EDITING, "", text)))


def _remark(clause: Clause, targets: Targets) -> Remark:
    groups = [group for group in clause.mentions if group[0].label != CLAIM]
    own, text = own_words(clause.text), without_lead_in(clause.text)
    if groups:
        return Remark(clause, intent_of(clause.text, named=True), list(groups[0]))
    points_back = has(rf"^(?:{PRONOUN})|{PRONOUN}(?: \w+)?$", text)
    if clause.mentions:
        # Saying that the claim is false changes nothing. Its base score moves only when asked outright.
        intent = intent_of(clause.text, named=True)
        if intent and intent.ordered and intent.kind != "side" and not points_back and not own:
            return Remark(clause, intent, list(clause.mentions[0]))
        if text.startswith(("X", "i ")) or not intent or intent.ordered:
            return Remark(clause, intent if points_back else None)
    if not points_back and (echo := targets.sharing_words(own)):
        return Remark(clause, _intent_towards(echo, text, own), [Mention(label=echo.id)], echoed=True)
    return Remark(clause, intent_of(clause.text, named=points_back or not own))


def _intent_towards(echo: Argument, text: str, own: str) -> Intent | None:
    """Calling the fan broken only repeats an argument that says so, and calling coal weak is about coal."""
    repeated = set(re.findall(r"\w{4,}", echo.text.lower()))
    first, *rest = text.split()
    intent = intent_of(" ".join([first, *("_" if word in repeated else word for word in rest)]), named=False)
    names = {name.lower() for name in re.findall(r"(?<=\w )[A-Z0-9]\w+", echo.text)}
    definite = has(f"{DEFINITE}|'s |{lexicon.SCORE}|{lexicon.IRRELEVANT}", text) or names & set(own.split())
    return intent if intent and (definite or intent.ordered) else None


def _stray(remark: Remark, remarks: list[Remark]) -> bool:
    """A comment on one argument, in the midst of edits to others."""
    if remark.clause.joint not in ("", "and", "but", "while", "whereas") or remark.echoed:
        return False
    later = remarks[remarks.index(remark) + 1 :]
    return bool(remark.mentions) and not any(other.intent and not other.mentions for other in later)


def _ask_about(remarks: list[Remark], referee: Referee) -> None:
    comments: dict[Remark, str] = {}
    for index, remark in enumerate(remarks):
        text = remark.clause.text
        if remark.echoed:
            text = re.sub(_SOURCE, "X", text, count=1)
        elif not remark.mentions:
            follows_one = any(earlier.mentions and not earlier.echoed for earlier in remarks[:index])
            text = re.sub(PRONOUN, "X", text, count=1) if follows_one and "X" not in text else ""
        unread = remark.meant and remark.intent is None and not remark.bare
        if unread and text.count("X") == 1 and not has(_NO_OPINION, without_lead_in(text)):
            comments[remark] = text
    for remark, opinion in zip(comments, referee.opinions(list(comments.values())), strict=True):
        remark.intent = opinion
