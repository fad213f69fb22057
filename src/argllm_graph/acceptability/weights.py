"""Save and load either network as safetensors. Importing this loads torch."""

from functools import lru_cache
from pathlib import Path

from argllm_graph.acceptability.network import Network
from argllm_graph.acceptability.paper import PaperNetwork
from argllm_graph.errors import InputError, needs_extra

with needs_extra("gcn"):
    import torch
    from safetensors import SafetensorError, safe_open
    from safetensors.torch import save

SHIPPED = Path(__file__).with_name("weights.safetensors")


def save_network(network: Network | PaperNetwork, path: Path) -> None:
    paper = (
        {"task": network.task, "blocks": str(len(network.blocks))}
        if isinstance(network, PaperNetwork)
        else None
    )
    path.write_bytes(save(network.state_dict(), paper))


def load_network(path: Path = SHIPPED) -> Network | PaperNetwork:
    try:
        return _load(path, path.stat().st_mtime_ns)
    except (OSError, SafetensorError, RuntimeError, KeyError, ValueError):
        raise InputError(
            f"{path} does not hold the weights of an acceptability network. "
            "Make them with: python -m argllm_graph.acceptability.training OUTPUT"
        ) from None


@lru_cache(maxsize=4)
def _load(path: Path, _modified: int) -> Network | PaperNetwork:
    # Building the layers must not advance the caller's random generator.
    with safe_open(path, "pt") as file, torch.random.fork_rng(devices=[]):
        paper = file.metadata()
        network = PaperNetwork(paper["task"], int(paper["blocks"])) if paper else Network()
        network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    return network.eval()
