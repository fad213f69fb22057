"""What a framework may cost, and the errors for those that have no answer within that."""

from argllm_graph.errors import InputError

MAX_UPDATES = 5_000_000


class ConvergenceError(InputError):
    """The strengths on a cycle do not settle."""


class TooLargeError(InputError):
    """The attributions asked for would take more work than the stated limit."""


class Budget:
    """Counts strength updates, so that work which can grow faster than the framework always ends."""

    def __init__(self, scale: float = 1.0) -> None:
        self.limit = round(MAX_UPDATES * scale)
        self.spent = 0

    def spend(self, updates: int) -> None:
        self.spent += updates
        if self.spent > self.limit:
            raise TooLargeError(
                f"These attributions need more than {self.limit:,} strength updates, because changes travel "
                "far in this framework. Ask about an argument with fewer others leading to it."
            )
