"""Find a model's files, and download them the first time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch  # noqa: F401  Without it, gigabytes would be fetched for nothing.
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError

from argllm_graph.errors import ModelUnavailableError
from argllm_graph.models.failures import without_keys

# Repositories also hold the same weights in other formats, in subfolders.
_WANTED: dict[str, Any] = {
    "allow_patterns": ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"],
    "ignore_patterns": ["*/*"],
}


@contextmanager
def reported(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, HfHubHTTPError) as error:
        cause = without_keys(str(error).strip().partition("\n")[0])
        raise ModelUnavailableError(
            f"Cannot load {name}. Check its name and the network. ({cause})"
        ) from None


def folder_of(name: str) -> str:
    """A model that is already here is used without asking the hub, so it starts offline and never changes."""
    name = name.removeprefix("huggingface:")
    if Path(name).is_dir():
        return name
    with suppress(OSError, ValueError):
        folder = snapshot_download(name, local_files_only=True, **_WANTED)
        if any(Path(folder).glob("*.safetensors")):
            return str(folder)
    with reported(name):
        return str(snapshot_download(name, **_WANTED))


@contextmanager
def opened(name: str) -> Iterator[str]:
    """The model's folder. Its files are on disk by then, so the bar that transformers draws says nothing."""
    from transformers.utils import logging

    folder, drew, collected = folder_of(name), logging.is_progress_bar_enabled(), gc.isenabled()
    logging.disable_progress_bar()
    gc.disable()  # A vocabulary is so many objects that the collector would search the heap many times.
    try:
        with reported(name):
            yield folder
    finally:
        if collected:
            gc.enable()
        if drew:
            logging.enable_progress_bar()
