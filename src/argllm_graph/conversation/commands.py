"""The messages that steer the conversation, and need no model."""

import re
from typing import Any

from argllm_graph.objections import grammar

_YES = r"y|yes|yeah|yep|sure|confirm|go ahead|do (?:it|that)|apply(?: it| that)?|make (?:it so|that change)"

# Like the grammar of edits, each must match the whole message. Other wordings go to the model.
_COMMANDS = {
    name: re.compile(rf"/?(?:{pattern})", re.IGNORECASE | re.DOTALL)
    for name, pattern in {
        "help": r"|help|\?",
        "yes": rf"(?:ok(?:ay)?,? )?(?:{_YES})(?:,? (?:{_YES}|please|thanks))*[.!]?",
        "ok": r"ok(?:ay)?[.!]?",
        "no": r"(?:n|no|nope|cancel|never ?mind)(?:,? thanks)?[.!]?",
        "show": r"(?:show|tree|show(?: me)? the tree)\.?",
        "history": r"(?:show )?(?:the )?history\.?",
        "why": rf"(?:why|explain)(?: (?P<id>{grammar.ID})| is (?P<subject>{grammar.ID}) so \w+)?[?.]?",
        "flips": r"what would change your mind\??",
        "sign": r"(?:i )?(?P<decision>approve|reject)d?(?:[.!]?|: *(?P<reason>.+))",
        "mark": r"(?:ok,? )?mark it (?:as )?(?P<verdict>true|false)[.!]?",
        "open": r"(?:open|resume) (?P<id>[\w-]+)",
        "verify": r"verify it\.?|(?:verify(?: that)?:?|(?:new )?claim:|is it true that) (?P<claim>.+?)\??",
    }.items()
}


def command_in(said: str) -> tuple[str | None, dict[str, Any]]:
    """Its name, if it is one, and its parts."""
    found = ((name, pattern.fullmatch(said)) for name, pattern in _COMMANDS.items())
    return next(((name, match.groupdict()) for name, match in found if match), (None, {}))
