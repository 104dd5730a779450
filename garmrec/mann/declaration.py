"""The settings of the autoencoder and the memory, and where their code is."""

from typing import Literal, Self

from pydantic import Field, model_validator

from garmrec.declaration import Fitting, Part, Section


class AutoencoderSettings(Fitting):
    epochs: int = Field(default=60, ge=1, le=10_000, description="Passes over the training pairs")
    batch: int = Field(default=64, ge=4, le=65_536, description="Pairs in one step")
    architecture: Literal["features", "paper"] = Field(
        default="features", description="Encode backbone features, or pixels as the paper does"
    )
    joint: bool = Field(default=True, description="Blend the top's and the bottom's code")


class MemorySettings(Section):
    writes: Literal["controller", "all", "random"] = Field(
        default="controller", description="What decides which pairs are kept"
    )
    share: float = Field(
        default=0.48, gt=0, le=1, description="Most of the pairs that memory may keep"
    )
    limit: int = Field(default=20_000, ge=16, le=1_000_000, description="Most entries in memory")
    reads: int = Field(default=300, ge=1, le=2000, description="K of the best-of-K error")
    error: Literal["codes", "pixels"] = Field(
        default="codes", description="Where that error is measured"
    )
    key: Literal["match", "autoencoder"] = Field(
        default="match", description="What tops are compared by"
    )
    merge: bool = Field(
        default=True, description="A pair that is not written joins the entry that has it"
    )
    demand: bool = Field(
        default=True, description="A missing bottom counts for more the more often it is worn"
    )
    epochs: int = Field(default=7, ge=1, le=100, description="Passes that train the controller")

    @model_validator(mode="after")
    def _pixels_are_few(self) -> Self:
        if self.error == "pixels" and self.reads > 50:
            raise ValueError("with memory.error=pixels, memory.reads can be at most 50")
        return self


AUTOENCODER = Part(
    name="autoencoder",
    title="Autoencoder",
    settings=AutoencoderSettings,
    needs=("projection",),
    build="garmrec.mann.autoencoder:build",
    fit="garmrec.mann.autoencoder_trainer:fit",
    plan="garmrec.mann.autoencoder_trainer:plan",
    model="mann",
)
MEMORY = Part(
    name="memory",
    title="Memory",
    settings=MemorySettings,
    needs=("fhn", "autoencoder", "groups"),
    build="garmrec.mann.memory:Memory",
    fit="garmrec.mann.memory_trainer:fit",
    plan="garmrec.mann.memory_trainer:plan",
    model="mann",
    first_process_only=True,
)
