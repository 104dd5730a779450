"""Each part's own settings."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class Section(BaseModel):
    """Settings that are checked when made and never change."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Fitting(Section):
    """What every gradient trainer needs."""

    epochs: int = Field(default=30, ge=1, le=10_000, description="Passes over the training outfits")
    batch: int = Field(default=256, ge=4, le=65_536, description="Outfits in one step")
    rate: float = Field(default=3e-3, gt=0, le=10, description="Peak learning rate")
    decay: float = Field(default=0.01, ge=0, le=10, description="Weight decay")


class FHNSettings(Fitting):
    batch: int = Field(default=512, ge=4, le=65_536, description="Outfits in one step")
    rate: float = Field(default=6e-3, gt=0, le=10, description="Peak learning rate")
    decay: float = Field(default=0.5, ge=0, le=10, description="Weight decay")
    bits: int = Field(
        default=256, ge=8, le=512, multiple_of=8, description="Code length per modality"
    )
    pair_share: float = Field(
        default=0, ge=0, le=0.5, description="Share of the bits that remember a bottom's shoes"
    )
    modality: Literal["image", "text", "both"] = Field(
        default="image", description="What codes are made of"
    )
    weighting: Literal["T0", "T1", "T2", "T3"] = Field(
        default="T3", description="Learned bit weights: none, taste, match, both"
    )
    terms: Literal["both", "match", "taste"] = Field(
        default="both", description="Which terms are trained"
    )
    loss: Literal["softmax", "bpr"] = Field(
        default="softmax",
        description="Rank against the whole batch, or one negative as in the paper",
    )
    hard: float = Field(
        default=0, ge=0, le=1, description="Share of negatives from other users (FHN-H)"
    )
    hidden: int = Field(default=512, ge=8, le=4096, description="Width of each hashing head")
    dropout: float = Field(default=0.4, ge=0, le=0.9, description="Dropout in the heads")
    noise: float = Field(
        default=0.35, ge=0, le=3, description="Noise on the features while training"
    )
    scale: float = Field(
        default=8, gt=0, le=100, description="The score of codes that agree in full"
    )
    same_group: float = Field(
        default=2, ge=0, le=20, description="How much more negatives of the same season count"
    )
    finetune: Literal["no", "dinov2", "alexnet"] = Field(
        default="no", description="A backbone to train end to end"
    )
    pretrained: bool = Field(
        default=True, description="Start that backbone from ImageNet or DINOv2 weights"
    )

    @model_validator(mode="after")
    def _pair_bits_need_the_match(self) -> Self:
        if self.terms == "taste" and self.pair_share:
            raise ValueError("with fhn.terms=taste, fhn.pair_share must be 0")
        return self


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


class MFSettings(Fitting):
    epochs: int = Field(default=20, ge=1, le=10_000, description="Passes over the users' bottoms")
    rate: float = Field(default=1e-2, gt=0, le=10, description="Peak learning rate")
    factors: int = Field(default=32, ge=2, le=512, description="Numbers that describe a taste")


class BlendSettings(Section):
    folds: int = Field(
        default=3,
        ge=0,
        le=5,
        description="Most fifths of the outfits that are held out in turn to weigh the terms",
    )
