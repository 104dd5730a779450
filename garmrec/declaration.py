"""What a part of the model declares. Each folder of parts has a `declaration.py` made of these."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    """Settings that are checked when made and never change."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Fitting(Section):
    """What every gradient trainer needs."""

    epochs: int = Field(default=30, ge=1, le=10_000, description="Passes over the training outfits")
    batch: int = Field(default=256, ge=4, le=65_536, description="Outfits in one step")
    rate: float = Field(default=3e-3, gt=0, le=10, description="Peak learning rate")
    decay: float = Field(default=0.01, ge=0, le=10, description="Weight decay")


@dataclass(frozen=True, kw_only=True)
class Part:
    """One piece of the model that is trained and stored by itself, such as the FHN.

    Functions are given as `"module:function"`, and imported when they are first called. That is
    why listing the settings loads no torch.

    Attributes:
        name: Names its section of the settings, its stored weights and `model.parts[name]`.
        title: What the Train page calls it.
        settings: Its own settings, which `--set NAME.FIELD=VALUE` changes.
        needs: The parts that are trained before it. When one of them is trained again, so is it.
        build: `(settings, metadata) -> Network`, with fresh weights; mostly the class itself. Its
            parameters and buffers are stored.
        build_for_training: Takes the place of `build` when no stored weights will be loaded.
        fit: `(data, session, key) -> list[Point] | None`. It trains `data.model.parts[name]` on a
            catalog with photos, and may return its curves. `key` names its checkpoints.
        fit_on_ids: The same for a catalog without photos. A part is left out of a model if it has
            no function for that catalog.
        check: `(data) -> None`. It refuses settings that do not suit the catalog, before any work.
        plan: `(data) -> dict[str, float]`: rough seconds for each label of its progress.
        model: The word of `--models` that trains it again. By default that is its own name. With
            None it has no such word, and is trained again only for a part that it needs.
        needs_users: Whether it is left out for a catalog without users.
        ignores: General settings that do not change its result, so that sweeps can reuse it.
        first_process_only: Whether only the first of several processes trains it.
    """

    name: str
    title: str
    settings: type[Section] | None = None
    needs: tuple[str, ...] = ()
    build: str
    build_for_training: str = ""
    fit: str = ""
    fit_on_ids: str = ""
    check: str = ""
    plan: str = ""
    model: str | None = ""
    needs_users: bool = False
    ignores: tuple[str, ...] = ()
    first_process_only: bool = False

    @property
    def model_name(self) -> str | None:
        """The word of `--models` that trains it again, if there is one."""
        return self.name if self.model == "" else self.model

    def fit_for(self, *, has_photos: bool, has_users: bool) -> str:
        """The function that trains it on such a catalog; empty if it is left out."""
        if self.needs_users and not has_users:
            return ""
        return self.fit if has_photos else self.fit_on_ids


def resolve(function: str) -> Callable[..., Any]:
    """Import a function that a declaration names."""
    return pkgutil.resolve_name(function)
