"""One turn of the conversation. The caller keeps the memory, and stores what was settled."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, cast

from typing_extensions import TypedDict

from argllm_graph.conversation import answers, proposals, retiring
from argllm_graph.conversation.commands import command_in
from argllm_graph.conversation.proposals import Proposal
from argllm_graph.errors import ArgLLMError, InputError
from argllm_graph.ledger import Ledger
from argllm_graph.models.requests import Model
from argllm_graph.objections import Exchange, Reading, grammar, interpret
from argllm_graph.objections.interpreter import is_claim
from argllm_graph.verification import (
    CLAIM,
    Add,
    Decision,
    Edit,
    Relation,
    Remove,
    StoredEdit,
    Verification,
    needs_model,
    words,
)
from argllm_graph.verification.fields import MAX_NOTE, clean_note, now

_MOST_EXCHANGES = 3


class Memory(TypedDict, total=False):
    """What the next message may refer to, as plain JSON."""

    id: str
    it: str | None
    """The argument last spoken of."""
    exchanges: list[list[str]]
    """The messages that led to the open question or proposal, each with its reply."""
    proposed: list[dict[str, Any]]
    """Stored edits that wait for a yes."""
    revision: int
    """The revision on which they were shown."""
    aside: bool
    """The last reply was an answer, so an "ok" may only mean "I see"."""
    wanted: str
    """The verdict whose reason was asked for."""


class Signature(TypedDict):
    decision: Decision
    reason: str | None


@dataclass(frozen=True)
class Turn:
    lines: list[str] = field(default_factory=list)
    """The reply, as plain text. It includes any proposal."""
    memory: Memory = field(default_factory=lambda: Memory())
    proposal: Proposal | None = None
    revised: Verification | None = None
    """The verification after an exact command or a yes, for the caller to store and show."""
    sign_off: Signature | None = None
    show: bool = False
    claim: str | None = None
    """A new claim to verify."""
    open: str | None = None
    """The id of another verification to turn to."""
    reading: Reading | None = None
    error: ArgLLMError | None = None
    """A failure, which `lines` tell of."""


def respond(
    words: str,
    v: Verification | None,
    memory: Memory | dict[str, Any] | None,
    *,
    model: Callable[[], Model],
    preview: Callable[[Verification, list[Edit]], Verification],
    author: str | None = None,
    reason: str | None = None,
    new_claims: bool = False,
    attached: Callable[[Verification], Verification] | None = None,
    ledger: Ledger | None = None,
) -> Turn:
    """Answer `words` about `v`. Pass the turn's `memory` to the next call.

    `preview` makes edits that need a model, and `attached` adds the arguments of a document that came with
    the message. Neither may store anything. The `ledger` is only for retiring and restoring sources.
    A failure is told in the reply, and forgets nothing.

    >>> attack = {"id": "A1", "parent": "C", "relation": "attack", "text": "Bats see.", "base_score": 0.9}
    >>> v = Verification.load({"claim": "Bats are blind.", "arguments": [attack]})
    >>> turn = respond("what if A1 were false?", v, None, model=None, preview=None)
    >>> turn.proposal["edits"]
    ['Lower A1 from 0.90 to 0.00: "Bats see."']
    >>> respond("yes", v, turn.memory, model=None, preview=None).revised.verdict
    'undecided'
    """
    said = words.strip()
    kept = cast(Memory, memory) if memory and v and memory.get("id") == v.id else Memory()
    try:
        if ledger and not attached and (lines := retiring.carry_out(said, v, ledger, author)):
            return Turn(lines, kept | {"aside": True})
        if v is None:
            return _opening(said, model)
        conversation = _Conversation(said, v, kept, model, preview, author, reason, new_claims)
        if attached and not (new_claims and command_in(said)[0] == "verify"):
            return conversation.propose(attached(v), nothing=answers.NO_BEARING)
        turn = conversation.turn()
        if ledger and turn.revised:
            turn.lines.extend(retiring.offers(turn.revised.edits[v.revision :]))
        elif ledger and command_in(said)[0] == "help":
            turn.lines.append(retiring.HELP)
        return turn
    except ArgLLMError as error:
        return Turn([f"Nothing was changed. {error}" if v else str(error)], kept, error=error)


def _opening(said: str, model: Callable[[], Model]) -> Turn:
    match command_in(said):
        case "help", _:
            return Turn([*answers.HELP, answers.HELP_WITH_CLAIMS])
        case "open", {"id": id}:
            return Turn(open=id)
        case "verify", {"claim": str(claim)}:
            return Turn(claim=grammar.sentence(claim))
        case None, _ if len(said) > MAX_NOTE or is_claim(said, model()):
            return Turn(claim=said)
    return Turn(['There is no verdict yet. State a claim, such as "Bats are blind.", or say "verify ...".'])


@dataclass
class _Conversation:
    said: str
    v: Verification
    memory: Memory
    model: Callable[[], Model]
    preview: Callable[[Verification, list[Edit]], Verification]
    author: str | None
    reason: str | None
    new_claims: bool

    def __post_init__(self) -> None:
        self.exchanges = [Exchange(*pair) for pair in self.memory.get("exchanges", [])]
        self.proposed = [StoredEdit.model_validate(edit) for edit in self.memory.get("proposed", [])]
        current = self.proposed if self.memory.get("revision") == self.v.revision else []
        self.added = [node.id for edit in current if edit.op in ("add", "expand") for node in edit.after]
        self.shown = self.v.rebase(current) if self.added else self.v
        """With any proposed arguments, which can be asked about and changed before they count."""
        self.it = it if (it := self.memory.get("it")) and it in self.shown else None
        self.reading: Reading | None = None
        self.follows = False

    def turn(self) -> Turn:
        match command_in(self.said):
            case "yes" | "ok" as name, _ if self.proposed:
                return self.accept() if name == "yes" or not self.memory.get("aside") else self.remind()
            case "yes" | "ok", _:
                return self.tell("Nothing is waiting for a yes.")
            case "no", _:
                return self.drop()
            case "help", _:
                return self.tell(*answers.HELP, *[answers.HELP_WITH_CLAIMS] * self.new_claims)
            case "show", _:
                return replace(self.tell(), show=True)
            case "history", _:
                return self.tell(*answers.history(self.v))
            case "flips", _:
                return self.tell(*answers.flips(self.v))
            case "why", ids:
                return self.explain([label for label in ids.values() if label])
            case "sign", {"decision": decision, "reason": reason}:
                return self.sign("approved" if decision.lower() == "approve" else "rejected", reason)
            case "mark", {"verdict": verdict}:
                return self.ask_why(verdict.lower())
            case "open", {"id": id} if self.new_claims:
                return Turn(open=id)
            case "verify", {"claim": claim} if self.new_claims and self.is_new(claim):
                return Turn(claim=grammar.sentence(claim or self.exchanges[0].said))
        return self.act_on(self.read())

    def is_new(self, claim: str | None) -> bool:
        """Unlike "verify A1"."""
        if claim is None:
            return bool(self.exchanges)
        return not any(label in self.v for label in grammar.mentioned(claim, self.v))

    def read(self) -> Reading:
        earlier = [] if "wanted" in self.memory else self.exchanges  # A reason is a message of its own.
        with suppress(InputError):
            # A command's positions count only the arguments that are stored.
            if self.added and (edits := grammar.parse(self.said, self.v)):
                return Reading(edits, exact=True)
        return interpret(self.said, self.shown, self.model, earlier=earlier, it=self.it)

    def act_on(self, reading: Reading) -> Turn:
        self.reading, self.follows = reading, reading.follows
        if (wanted := self.memory.get("wanted")) and (edits := self.as_reason(reading, wanted)):
            return self.reach(wanted, edits)
        if reading.edits and all(getattr(edit, "target", None) in self.added for edit in reading.edits):
            return self.amend(reading.edits)
        if reading.edits:
            return self.change(reading)
        match reading.kind:
            case "suppose":
                return self.propose(self.make(reading.supposed), supposed=True)
            case "why":
                return self.explain(reading.about)
            case "flips":
                return self.tell(*answers.flips(self.v))
            case "history":
                return self.tell(*answers.history(self.v))
            case "verdict":
                return self.ask_why(reading.about[0])
            case "claim" if self.new_claims:
                return Turn(claim=self.said)
            case "claim":
                return self.tell(
                    'To add that as an argument, begin with "add an objection:" or "add support:".'
                )
            case "yes" if self.proposed:
                return self.remind()
            case "no":
                return self.drop()
            case "unclear":
                return self.ask(reading.question or "")
        return self.tell(answers.standing(self.v, self.new_claims))

    def as_reason(self, reading: Reading, wanted: str) -> list[Edit]:
        """The edits that a reason for another verdict stands for. None, if the person has moved on."""
        if reading.exact or any(map(needs_model, proposals.scored(reading.edits))):
            return []
        if reading.edits and not all(
            isinstance(edit, Add) and edit.parent == CLAIM for edit in reading.edits
        ):
            return reading.edits
        side: Relation = "support" if wanted == "true" else "attack"
        states = reading.edits or reading.kind in ("claim", "verdict", "other")
        return [Add(relation=side, text=grammar.sentence(self.said))] if states else []

    def reach(self, verdict: str, edits: Sequence[Edit]) -> Turn:
        self.follows = True
        return self.propose(self.make(proposals.reaching(verdict, self.v, proposals.scored(edits))))

    def change(self, reading: Reading) -> Turn:
        if self.proposed and all(edit.op == "undo" for edit in reading.edits):
            return self.drop()  # It is the proposal that they want taken back.
        after = self.make(reading.edits)
        if reading.side:
            after = proposals.one_sided(self.v, after, reading.side)
        # A person sees the score of their own argument before it counts.
        unscored = any(isinstance(edit, Add) and edit.score is None for edit in reading.edits)
        if not reading.exact or unscored or after.revision == self.v.revision:
            expands = any(edit.op == "expand" for edit in reading.edits)
            return self.propose(after, nothing=answers.NO_ARGUMENT if expands else answers.ALREADY_SO)
        return self.settle(after, *["The earlier proposal was dropped."] * bool(self.proposed))

    def amend(self, changes: list[Edit]) -> Turn:
        """Change arguments that are only proposed so far."""
        self.follows = True
        own = all(
            node.origin == "person" for edit in self.proposed for node in edit.after if node.id not in self.v
        )
        if own and (edits := proposals.amended(self.proposed, changes)):
            return self.propose(self.make(edits))
        if len(self.added) == 1 and changes == [Remove(target=self.added[0])]:
            return self.drop()
        # A quotation keeps its source, and a model's argument its origin, so these are edited as any other.
        return self.propose(self.shown.contest(changes, author=self.author, group=self.proposed[0].group))

    def make(self, edits: Sequence[Edit]) -> Verification:
        """The next revision, with the person's own words as the reason unless one was given."""
        said = [*(exchange.said for exchange in self.exchanges if self.follows), self.said]
        spoken = None if grammar.is_json(self.said) else words.one_line(" / ".join(said), MAX_NOTE)
        stated = {grammar.sentence(words.one_line(message)) for message in said}

        def reason(edit: Edit) -> str | None:
            says_it_all = edit.text in stated if isinstance(edit, Add) else spoken == edit.op
            return edit.reason or self.reason or (None if says_it_all else spoken)

        edits = [edit.model_copy(update={"reason": reason(edit)}) for edit in proposals.scored(edits)]
        if any(map(needs_model, edits)):
            return self.preview(self.v, edits)
        return self.v.contest(edits, author=self.author)

    def propose(
        self, after: Verification, *, supposed: bool = False, nothing: str = answers.ALREADY_SO
    ) -> Turn:
        proposal, made = proposals.describe(self.v, after), after.edits[self.v.revision :]
        notes = [note for note in words.planted(after) if note not in words.planted(self.v)]
        if not proposal["edits"]:
            return self.tell(nothing)
        if (aim := proposals.aim(made)) and aim != after.verdict:
            notes.append(f'If that settles it, say "mark it {aim}".')
        ask = 'Say "yes" to make that change' + ("." if supposed else ', "no" to drop it, or correct me.')
        lines = [*proposal["edits"], proposal["summary"], *notes, f"Nothing is stored yet. {ask}"]
        if sum(edit.op == "add" for edit in made) == 1:
            alone = ' "verify it" checks it as a claim of its own.' * (
                self.new_claims and self.reading is not None and not (self.follows or self.reading.exact)
            )
            lines[-1] += f' A number, such as "0.6", gives the argument another score.{alone}'
        memory = self.remembering(" ".join(proposal["edits"]), _subject(made))
        memory |= {
            "proposed": [edit.to_dict() for edit in made],
            "revision": self.v.revision,
            "aside": supposed,
        }
        return Turn(lines, memory, proposal, reading=self.reading)

    def accept(self) -> Turn:
        stamp = {"time": now(), "author": self.author}
        try:
            after = self.v.rebase(edit.model_copy(update=stamp) for edit in self.proposed)
        except ArgLLMError as error:
            return Turn([f"Nothing was changed, since the proposal no longer applies. {error}"])
        if self.memory.get("revision") == self.v.revision:
            return self.settle(after)
        turn = self.propose(after)
        return Turn(["It has been edited since I proposed that.", *turn.lines], turn.memory, turn.proposal)

    def settle(self, after: Verification, *lines: str) -> Turn:
        memory = Memory(id=self.v.id, it=_subject(after.edits[self.v.revision :]))
        return Turn([*lines], memory, revised=after, reading=self.reading)

    def remind(self) -> Turn:
        return self.tell('Nothing is stored yet. Say "yes" to make the change that I proposed, or "no".')

    def drop(self) -> Turn:
        return Turn(["Nothing was changed."], Memory(id=self.v.id, it=self.it))

    def sign(self, decision: Decision, reason: str | None) -> Turn:
        if self.proposed:
            return self.tell(answers.STILL_OPEN)
        signature = Signature(decision=decision, reason=reason and clean_note(reason))
        return Turn(
            [f"You {decision} revision {self.v.revision}, which is {self.v.verdict}."], sign_off=signature
        )

    def ask_why(self, verdict: str) -> Turn:
        if verdict not in ("true", "false"):
            return self.tell('To sign off on this verdict, say "approve", or "reject: " and your reason.')
        if verdict == self.v.verdict:
            return self.tell(f'The verdict is {verdict} already. Say "approve" to sign off on it.')
        if proposals.aim(self.proposed) == verdict:  # They have just given their reason.
            return self.reach(verdict, [edit.request() for edit in self.proposed])
        question = (
            f"The verdict follows from the arguments. What is your reason for calling the claim {verdict}?"
        )
        return Turn([question], self.remembering(question, None) | {"wanted": verdict}, reading=self.reading)

    def ask(self, question: str) -> Turn:
        named = [label for label in grammar.mentioned(self.said, self.v) if label in self.v]
        it = named[0] if len(named) == 1 else None
        return Turn([question], self.remembering(question, it), reading=self.reading)

    def explain(self, labels: Sequence[str]) -> Turn:
        ids = [self.shown[label].id for label in labels]
        lines = [
            line
            for label in ids or [CLAIM]
            for line in answers.about(self.v if label in self.v else self.shown, label)
        ]
        self.memory = self.memory | {
            "id": self.v.id,
            "it": ids[0] if len(ids) == 1 and ids != [CLAIM] else None,
        }
        return self.tell(*lines)

    def tell(self, *lines: str) -> Turn:
        """Answer, and leave open what was open."""
        return Turn([*lines], self.memory | {"aside": True}, reading=self.reading)

    def remembering(self, reply: str, it: str | None) -> Memory:
        exchanges = [*(self.exchanges if self.follows else []), (self.said, words.one_line(reply, 400))]
        return {"id": self.v.id, "it": it, "exchanges": [list(pair) for pair in exchanges[-_MOST_EXCHANGES:]]}


def _subject(made: Sequence[StoredEdit]) -> str | None:
    added = [edit for edit in made if edit.op == "add"]
    touched = {node.id for edit in added or made for node in edit.after or edit.before[:1]}
    return touched.pop() if len(touched) == 1 else None
