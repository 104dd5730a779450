"""Where a pretrained backbone's files are: in a repository on the hub, or in a local folder.

Only JSON and safetensors files are read. Neither can hold code.
"""

import json
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import timm

from garmrec.errors import GarmrecError
from garmrec.vision import hub
from garmrec.workspace import formats

CONFIG = "config.json"
#: An image processor that transformers saves alone, and one that it saves with a tokenizer.
_PREPROCESSOR, _PROCESSOR = "preprocessor_config.json", "processor_config.json"
_WEIGHTS, _SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Source(ABC):
    """One revision of a model's files."""

    name: str
    revision: str

    @abstractmethod
    def file(self, name: str) -> Path:
        """A file that is there and whole. One that is not there raises `MissingFileError`."""

    @abstractmethod
    def damaged(self, file: Path) -> GarmrecError:
        """The error for a file that cannot be read."""

    def json(self, name: str) -> dict[str, Any]:
        """The object that a JSON file holds."""
        file = self.file(name)
        try:
            return dict(json.loads(file.read_bytes()))
        except (ValueError, TypeError) as error:
            raise self.damaged(file) from error

    def check_image_processor(self) -> None:
        """Make sure that transformers finds the image processor's settings beside the weights."""
        try:
            self.json(_PREPROCESSOR)
        except MissingFileError:
            with suppress(MissingFileError):
                if "image_processor" in self.json(_PROCESSOR):
                    return
            raise

    def weights(self) -> list[Path]:
        """The one file of weights, or all of its shards."""
        try:
            return [self.file(_WEIGHTS)]
        except MissingFileError as error:
            try:
                shards = set(self.json(_SHARD_INDEX)["weight_map"].values())
            except MissingFileError:
                raise GarmrecError(
                    f"{error} Weights are read from safetensors only, because a pickle such as "
                    "pytorch_model.bin can run code."
                ) from error
        if not all(shard.endswith(".safetensors") for shard in shards):
            raise self.damaged(self.file(_SHARD_INDEX))
        return [self.file(shard) for shard in sorted(shards)]


class MissingFileError(GarmrecError):
    """A file that a model does not have."""


class Repository(Source):
    """A model on the Hugging Face hub. Its revision is a commit."""

    def file(self, name: str) -> Path:
        try:
            return hub.fetch(self.name, name, self.revision)
        except hub.DownloadError as error:
            raise MissingFileError(
                f"The file {name} of the backbone {self.name} could not be downloaded from "
                "huggingface.co. Check the connection, and that the model has such a file."
            ) from error

    def damaged(self, file: Path) -> GarmrecError:
        return hub.DamagedDownloadError(self.name, file)


class Folder(Source):
    """A model as timm or transformers saves it. Its revision is a digest of its files."""

    def file(self, name: str) -> Path:
        file = Path(self.name, name)
        if not file.is_file():
            raise MissingFileError(f"The backbone's folder {self.name} has no file {name}.")
        if file.suffix == ".safetensors" and not hub.is_whole(file):
            raise self.damaged(file)
        return file

    def damaged(self, file: Path) -> GarmrecError:
        return GarmrecError(f"The backbone's file {file} is damaged. Save or copy the model again.")

    def weights(self) -> list[Path]:
        if _digest(Path(self.name)) != self.revision:
            raise GarmrecError(
                f"The files in {self.name} have changed since this model was trained on them. "
                "Put the earlier files back, or train again."
            )
        return super().weights()


def at(name: str, revision: str) -> Source:
    """The source that `find` once gave this name and revision. No file is touched."""
    return Repository(name, revision) if _REPOSITORY.fullmatch(name) else Folder(name, revision)


def checked(name: str) -> str:
    """The name, if it can stand for a source. A folder's is made absolute."""
    folder = _folder(name)
    if folder:
        return str(folder)
    _repository(name)
    return name


def find(name: str) -> Source:
    """The source that a user's name stands for today. A folder comes before a repository."""
    folder = _folder(name)
    if folder:
        return Folder(str(folder), _digest(folder))
    repository, revision = _repository(name), name.partition("@")[2]
    try:
        commit = hub.fetch(repository, CONFIG, revision or "main").parent.name
    except (hub.DownloadError, ValueError) as error:  # the client refuses some names itself
        raise GarmrecError(
            f"The backbone {name!r} is not a folder, and could not be downloaded from "
            "huggingface.co. Check its name and the connection. A private model needs "
            "`hf auth login`, or a token in HF_TOKEN."
        ) from error
    return Repository(repository, commit)


def files_in(folder: Path) -> list[Path]:
    """The files of a folder that make up its model."""
    names = (CONFIG, _PREPROCESSOR, _PROCESSOR, _SHARD_INDEX, "*.safetensors")
    return sorted(file for name in names for file in folder.glob(name) if file.is_file())


def _folder(name: str) -> Path | None:
    with suppress(OSError, RuntimeError, ValueError):  # too long, an unknown ~user, or a null byte
        if (path := Path(name).expanduser()).is_dir():
            return path.resolve()
    return None


def _repository(name: str) -> str:
    model = name.partition("@")[0]
    repository = model if "/" in model else _timm_repository(model)
    if not _REPOSITORY.fullmatch(repository):
        raise GarmrecError(
            f"There is no backbone {name!r}. Give dinov2, none, a timm model such as "
            "resnet18.a1_in1k, a Hugging Face model as OWNER/NAME, or a folder that exists."
        )
    return repository


def _timm_repository(model: str) -> str:
    """The repository of the weights that timm has under a name; empty if it has none."""
    try:
        config = timm.get_pretrained_cfg(model)
    except RuntimeError:  # a known architecture with an unknown tag
        return ""
    return (config and config.hf_hub_id) or ""


def _digest(folder: Path) -> str:
    """`_PROCESSOR` counts only where it stands in for `_PREPROCESSOR`, as stored runs have it."""
    files = {file.name: file for file in files_in(folder)}
    if _PREPROCESSOR in files:
        files.pop(_PROCESSOR, None)
    return formats.digest({name: hub.sha256(file) for name, file in files.items()})
