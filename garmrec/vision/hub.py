"""Fetch one revision of a pretrained model once, and never touch the network for it again."""

import hashlib
import os
from pathlib import Path

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache
lazy from huggingface_hub.errors import GatedRepoError
lazy from safetensors import SafetensorError, safe_open

from garmrec.errors import GarmrecError


class DownloadError(GarmrecError):
    """A file of a model that the hub did not give."""


class DamagedDownloadError(GarmrecError):
    """A downloaded file that is cut off or garbled."""

    def __init__(self, repository: str, file: Path) -> None:
        folder = next(p for p in file.parents if p.name == "snapshots").parent
        super().__init__(
            f"The download of the pretrained model {repository} is damaged. Delete the folder "
            f"{folder} and try again."
        )


def cached(repository: str, name: str, revision: str) -> Path | None:
    """A model's file at a commit, branch or tag, if it has been downloaded."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    path = try_to_load_from_cache(repository, name, revision=revision)
    return Path(path) if isinstance(path, str) else None


def fetch(repository: str, name: str, revision: str) -> Path:
    """A model's file, downloaded if need be. It lies in a folder that is named after the commit."""
    path = cached(repository, name, revision) or _download(repository, name, revision)
    if not _is_intact(path):
        raise DamagedDownloadError(repository, path)
    return path


def _download(repository: str, name: str, revision: str) -> Path:
    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except GatedRepoError as error:
        raise GarmrecError(
            f"The pretrained model {repository} is gated. Ask for access at "
            f"huggingface.co/{repository}, and then run `hf auth login` or set HF_TOKEN."
        ) from error
    except Exception as error:  # those of the client, of its HTTP library and of the disk
        raise DownloadError(
            f"The pretrained model {repository} could not be downloaded from huggingface.co. "
            "It is needed once. Check the connection and try again, or set HF_HOME to a folder "
            "that holds it."
        ) from error


def _is_intact(path: Path) -> bool:
    """The hub's cache links a large file's name to a blob that is named after its SHA-256.

    Where there is no such link, a file of weights must at least have its stated length.
    """
    if path.is_symlink() and len(expected := path.readlink().name) == 64:
        return sha256(path) == expected
    return path.suffix != ".safetensors" or is_whole(path)


def is_whole(weights: Path) -> bool:
    """Whether a safetensors file has a header, and all the bytes that the header promises."""
    try:
        with safe_open(weights, "np"):
            return True
    except OSError, SafetensorError:
        return False


def sha256(path: Path) -> str:
    """The digest of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
