"""Fetch a pretrained model once, and never touch the network for it again."""

import os
from pathlib import Path

from garmrec.errors import GarmrecError


def cached(repository: str, name: str) -> Path | None:
    """A model's file, if it has been downloaded."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, name)
    return Path(path) if isinstance(path, str) else None


def fetch(repository: str, name: str) -> Path:
    """A model's file, downloaded if need be."""
    if path := cached(repository, name):
        return path
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name))
    except Exception as error:  # the client raises from several HTTP libraries, by version
        raise GarmrecError(
            f"The pretrained model {repository} could not be downloaded from huggingface.co. "
            "It is needed once. Check the connection and try again, or set HF_HOME to a folder "
            "that holds it."
        ) from error
