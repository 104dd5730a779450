"""The FHN's settings, and where its code is."""

from typing import Literal, Self

from pydantic import Field, model_validator

from garmrec.declaration import Fitting, Part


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
        default=2, ge=0, le=20, description="How much more negatives of the same group count"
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


FHN = Part(
    name="fhn",
    title="FHN",
    settings=FHNSettings,
    needs=("projection",),
    build="garmrec.fhn.network:FHN",
    build_for_training="garmrec.fhn.network:FHN.for_training",
    fit="garmrec.fhn.trainer:fit",
    check="garmrec.fhn.trainer:check",
    plan="garmrec.fhn.trainer:plan",
)
