"""The review that `argllm verify --review` holds in the terminal."""

import sys

from argllm_graph.chat.host import Host
from argllm_graph.cli.conversation import converse
from argllm_graph.cli.output import console, note
from argllm_graph.ledger import Ledger
from argllm_graph.nodes.review_form import APPROVALS
from argllm_graph.render.terminal import verification_view
from argllm_graph.verification import Verification
from argllm_graph.verifier import Verifier

_ENDINGS = APPROVALS | {"", "y", "okay", "lgtm", "looks good", "i approve", "quit", "exit"}


def review_in_terminal(
    v: Verification, verifier: Verifier, ledger: Ledger, author: str | None
) -> Verification:
    """Show the tree, and store each objection until an empty line, an approval or the end of input."""
    screen = console(stderr=not sys.stdout.isatty())
    v = ledger.save(v)
    screen.print(verification_view(v), "")
    note('Object in words or with a JSON edit, or ask "why?". An empty line approves.')
    host = Host(verifier, ledger, author, takes_claims=False)
    return converse(host, v, screen, lambda line: line.lower().strip(".!") in _ENDINGS) or v
