"""The settings of the matrix factorization, and where its code is."""

from pydantic import Field

from garmrec.declaration import Fitting, Part


class MFSettings(Fitting):
    epochs: int = Field(default=20, ge=1, le=10_000, description="Passes over the users' bottoms")
    rate: float = Field(default=1e-2, gt=0, le=10, description="Peak learning rate")
    factors: int = Field(default=32, ge=2, le=512, description="Numbers that describe a taste")


MF = Part(
    name="mf",
    title="MF",
    settings=MFSettings,
    needs=("projection",),
    build="garmrec.mf.network:MF",
    fit="garmrec.mf.trainer:fit",
    fit_on_ids="garmrec.mf.trainer:fit_on_ids",
    plan="garmrec.mf.trainer:plan",
    needs_users=True,
)
HISTORY = Part(
    name="history",
    title="History",
    needs=("mf",),
    build="garmrec.mf.network:History",
    fit_on_ids="garmrec.mf.trainer:fit_history",
    model="mf",
    needs_users=True,
)
