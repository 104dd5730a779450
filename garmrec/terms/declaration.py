"""The settings of the further terms and their blend, and where their code is."""

from pydantic import Field

from garmrec.declaration import Part, Section


class BlendSettings(Section):
    folds: int = Field(
        default=3,
        ge=0,
        le=5,
        description="Most fifths of the outfits that are held out in turn to weigh the terms",
    )


CLOTH = Part(
    name="cloth",
    title="Cloth",
    build="garmrec.terms.cloth:Cloth",
    fit="garmrec.terms.trainer:fit_cloth",
    model=None,
)
GROUPS = Part(
    name="groups",
    title="Groups",
    needs=("projection",),
    build="garmrec.terms.groups:Groups",
    fit="garmrec.terms.trainer:fit_groups",
    model=None,
)
BLEND = Part(
    name="blend",
    title="Blend",
    settings=BlendSettings,
    needs=("fhn", "cloth", "groups"),
    build="garmrec.terms.blend:Blend",
    fit="garmrec.terms.trainer:fit_blend",
    plan="garmrec.terms.trainer:plan_blend",
    model=None,
)
