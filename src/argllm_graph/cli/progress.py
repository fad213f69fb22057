"""A spinner for slow steps, on standard error and only in a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from argllm_graph.cli.output import console

if TYPE_CHECKING:
    from argllm_graph.verifier import Verifier


@contextmanager
def spinner(message: str) -> Iterator[Callable[[str], None]]:
    """Yields a function that changes the message."""
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    screen = console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as progress:
        task = progress.add_task(message)
        yield lambda text: progress.update(task, description=text)


def load_models(verifier: "Verifier") -> None:
    """Load local weights where the wait can be seen. Downloads come first, since they draw their own bars."""
    verifier.resources.download()
    with spinner("Loading the model"):
        verifier.resources.load()
