"""The questions that can be asked, under their ICCMA names, and the answers, each proved or not."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from argllm_graph.errors import InputError

Task: TypeAlias = Literal["DC-PR", "DS-PR", "DC-ST", "DS-ST", "DC-CO", "DS-CO", "DC-GR", "DS-GR"]
Method: TypeAlias = Literal["auto", "gcn", "exact"]

TASKS: tuple[Task, ...] = get_args(Task)
METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_TASK: Task = "DC-PR"
AUTO_BUDGET = 5.0

GROUNDED_TASKS = ("DC-GR", "DS-GR", "DS-CO")
"""The grounded extension is the least complete one, so it also answers DS-CO."""


def parse_task(name: object) -> Task:
    """
    >>> parse_task("ds-pr")
    'DS-PR'
    """
    for task in TASKS:
        if task == str(name).strip().upper():
            return task
    raise InputError(f'No task "{name}". Choose one of {", ".join(TASKS)}.')


def meaning(task: Task) -> str:
    """
    >>> meaning("DS-ST")
    'in every stable extension'
    """
    if task.endswith("GR"):
        return "in the grounded extension"
    semantics = {"PR": "preferred", "ST": "stable", "CO": "complete"}[task[3:]]
    return f"in {'some' if task.startswith('DC') else 'every'} {semantics} extension"


@dataclass(frozen=True, slots=True)
class Answer:
    accepted: bool | None
    """None where nothing could answer."""
    proved: bool
    probability: float | None = None
    """For an estimate, the network's probability that the argument is accepted. Never 0 or 1."""
    unanswered: tuple[Hashable, ...] = ()
    """For a proved rejection, the attackers known to go unanswered."""
    witness: frozenset[Hashable] | None = None
    """On request, an extension that shows a credulous acceptance or a sceptical rejection."""
    text: str | None = None

    def __bool__(self) -> bool:
        raise TypeError("An answer may be an estimate or unknown. Read its .accepted and .proved.")

    def __str__(self) -> str:
        if self.accepted is None:
            return "unknown"
        word = "accepted" if self.accepted else "rejected"
        if self.proved:
            return f"{word} (proved)"
        return f"probably {word} (estimate, not proved; probability of acceptance {self.probability})"


@dataclass(frozen=True)
class Acceptance:
    task: Task
    arguments: Mapping[Hashable, Answer]
    extensions: tuple[tuple[Hashable, ...], ...] = ()
    """The witnesses, each once. There may be other extensions."""
    notes: tuple[str, ...] = ()
    """What a reader must know to make sense of the answers, such as that no stable extension exists."""

    def __getitem__(self, name: Hashable) -> Answer:
        return self.arguments[name]

    @property
    def proved(self) -> bool:
        """Whether every answer is proved."""
        return all(answer.proved for answer in self.arguments.values())

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON, with names as strings. An argument's `witness` is a position in `extensions`."""
        positions = {frozenset(members): position for position, members in enumerate(self.extensions)}
        witnesses = {id(answer.witness): answer.witness for answer in self.arguments.values()}
        position_of = {key: positions[members] for key, members in witnesses.items() if members is not None}
        arguments = {}
        for name, answer in self.arguments.items():
            optional = {
                "text": answer.text,
                "unanswered": [str(attacker) for attacker in answer.unanswered] or None,
                "witness": position_of.get(id(answer.witness)),
            }
            arguments[str(name)] = {
                "accepted": answer.accepted,
                "proved": answer.proved,
                "probability": answer.probability,
                **{key: value for key, value in optional.items() if value is not None},
            }
        extras = {
            "extensions": [list(map(str, members)) for members in self.extensions],
            "notes": [*self.notes],
        }
        return {"task": self.task, "arguments": arguments, **{k: v for k, v in extras.items() if v}}

    def describe(self, limit: int | None = None) -> str:
        """The result in words. `limit` caps each list in it, and the text says what that leaves out."""
        answers = self.arguments.values()
        proved = [answer.accepted for answer in answers if answer.proved]
        estimated = sum(answer.probability is not None for answer in answers)
        counts = {
            "proved accepted": proved.count(True),
            "proved rejected": proved.count(False),
            "only estimated": estimated,
            "unknown": len(answers) - len(proved) - estimated,
        }
        summary = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count) or "no arguments"
        known = [name for name, answer in self.arguments.items() if answer.accepted is not None]
        unknown = tuple(name for name, answer in self.arguments.items() if answer.accepted is None)
        lines = [f"{self.task} (accepted means {meaning(self.task)}): {summary}."]
        if self.task in ("DC-PR", "DC-ST", "DC-CO") and any(answer.accepted for answer in answers):
            lines.append(
                '"Can be held" is not "must be held": rivals may both be accepted. '
                f"DS-{self.task[3:]} asks what must be held."
            )
        elif self.task in ("DS-PR", "DS-ST", "DS-CO") and False in proved:
            lines.append(
                '"Rejected" is not "cannot be held": rivals may both be rejected. '
                f"DC-{self.task[3:]} asks what can be held."
            )
        lines += _capped((self._line(name, limit) for name in known), len(known), limit)
        if unknown:
            lines.append(f"  unknown: {_listed(unknown, 10)}")
        if self.extensions:
            lines.append("Sets that can be held together (there may be others):")
            sets = (f"  {{{_listed(members, limit)}}}" for members in self.extensions)
            lines += _capped(sets, len(self.extensions), limit)
        # The notes come last, where a long list cannot push them off the screen.
        return "\n".join(map(printable, [*lines, *self.notes]))

    def __str__(self) -> str:
        return self.describe()

    def _line(self, name: Hashable, limit: int | None) -> str:
        answer = self.arguments[name]
        line = f'  {name} "{answer.text}": {answer}' if answer.text else f"  {name}: {answer}"
        if answer.accepted and answer.proved:
            return f"{line}; {'can' if self.task.startswith('DC') else 'must'} be held"
        if name in answer.unanswered:
            return f"{line}; it attacks itself"
        if answer.unanswered:
            how = "cannot always answer" if self.task in ("DS-PR", "DS-ST") else "cannot answer"
            if self.task in ("DC-GR", "DS-GR", "DS-CO"):
                how = "nothing undisputed answers"
            return f"{line}; {how} {_listed(answer.unanswered, limit)}"
        return line


def printable(line: str) -> str:
    """A name or text must not add lines of its own, or drive the terminal."""
    return line if line.isprintable() else "".join(c if c.isprintable() else " " for c in line)


def _listed(names: tuple[Hashable, ...], limit: int | None) -> str:
    return ", ".join(item.strip() for item in _capped(map(str, names), len(names), limit))


def _capped(items: Iterable[str], count: int, limit: int | None) -> list[str]:
    if limit is None or count <= limit:
        return list(items)
    return [*(item for item, _ in zip(items, range(limit), strict=False)), f"  and {count - limit:,} more"]
