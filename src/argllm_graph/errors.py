"""The errors a user can cause. Each message is one line that names the cause and the way out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ArgLLMError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(ArgLLMError, ValueError):
    """A claim, edit, setting or file cannot be used as given."""


class NotFoundError(ArgLLMError, LookupError):
    """An id names no verification, or more than one."""


class StorageError(ArgLLMError):
    """The ledger cannot be reached, or holds something else under that id."""


class ModelError(ArgLLMError):
    """The model gave no usable answer to this request; another request may succeed."""


class ModelUnavailableError(ModelError):
    """No request can succeed: a wrong model name, a bad key, an exhausted quota."""


class MissingExtraError(ArgLLMError, ImportError):
    """A feature needs an extra that is not installed."""


@contextmanager
def needs_extra(extra: str, feature: str = "This", way_out: str = "") -> Iterator[None]:
    """Turn a failed import into the command that installs what is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        packages = " ".join(f'"{package}"' for package in _missing(extra) or [str(error.name)])
        raise MissingExtraError(
            f'{feature} needs the "{extra}" extra ({error.name} is missing). {way_out}'
            f"To install it, run: pip install {packages}"
        ) from None


def _missing(extra: str) -> list[str]:
    """The extra's own requirements, which install anywhere. This package's name is not on PyPI."""
    from importlib import metadata

    wanted: dict[str, str] = {}
    with suppress(metadata.PackageNotFoundError):
        for line in metadata.requires("argllm-graph") or []:
            if found := re.fullmatch(rf"(([\w.-]+)[^;]*);.*extra == ['\"]{extra}['\"]", line):
                wanted[found[2]] = found[1].strip()
    absent = [wanted[name] for name in wanted if not any(metadata.distributions(name=name))]
    return absent or list(wanted.values())


def first_problem(error: "ValidationError") -> tuple[str, str]:
    """Where pydantic's first complaint is, such as `edits[0].score`, and its cause without a full stop."""
    first = error.errors()[0]
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    return place.removeprefix(".")[:80], first["msg"].removeprefix("Value error, ").rstrip(".")
