"""Choosing a narrator by its name."""

from scenecaps.core.installed import require_torch
from scenecaps.pretrained import hub
from scenecaps.pretrained.address import is_address, without_secrets
from scenecaps.pretrained.devices import Device
from scenecaps.pretrained.narration import Narrator


def load_narrator(name: str, device: Device, threads: int | None = None) -> Narrator:
    """A server's URL, the default model, or a Transformers model's name or folder.

    Only a Transformers model runs on `device`, and only the default one heeds `threads`.
    """
    if is_address(name):
        from scenecaps.pretrained.server_narrator import ServerNarrator

        return ServerNarrator(name)
    if name == hub.NARRATOR:
        from scenecaps.pretrained.smolvlm import SmolVlm

        return SmolVlm(threads)
    require_torch(f"the narrator {name!r}")
    from scenecaps.pretrained.torch_narrator import TorchNarrator

    return TorchNarrator(name, device)


def shown_name(name: str) -> str:
    """Without a URL's user, password or query, so it may be printed and stored."""
    return without_secrets(name) if is_address(name) else name
