"""The parts of the model. Nothing here loads torch.

The order of training, `--models`, the settings and their form, the keys of cached stages and what
is stored all follow from these declarations. `Part` explains each field.
"""

from garmrec.parts import sections
from garmrec.parts.part import Part, resolve
from garmrec.parts.registry import PARTS, declare, models, of_models, with_dependants, with_needs

__all__ = ["PARTS", "Part", "models", "of_models", "resolve", "with_dependants", "with_needs"]

declare(
    Part(
        name="projection",
        title="Projection",
        build="garmrec.models.builders:projection",
        fit="garmrec.training.closed_form:projection",
        encode="garmrec.encoding.encoders:projection",
        model=None,
        ignores=("seed", "fit_valid", "untidy_views"),
    )
)
declare(
    Part(
        name="fhn",
        title="FHN",
        settings=sections.FHNSettings,
        needs=("projection",),
        build="garmrec.models.builders:fhn",
        build_for_training="garmrec.models.builders:fhn_for_training",
        fit="garmrec.training.fhn:fit",
        encode="garmrec.encoding.encoders:fhn",
        check="garmrec.training.fhn:check",
        plan="garmrec.training.fhn:plan",
    )
)
declare(
    Part(
        name="autoencoder",
        title="Autoencoder",
        settings=sections.AutoencoderSettings,
        needs=("projection",),
        build="garmrec.models.builders:autoencoder",
        fit="garmrec.training.autoencoder:fit",
        encode="garmrec.encoding.encoders:autoencoder",
        plan="garmrec.training.autoencoder:plan",
        model="mann",
    )
)
declare(
    Part(
        name="mf",
        title="MF",
        settings=sections.MFSettings,
        needs=("projection",),
        build="garmrec.models.builders:mf",
        fit="garmrec.training.mf:fit",
        fit_on_ids="garmrec.training.mf:fit_on_ids",
        encode="garmrec.encoding.encoders:mf",
        plan="garmrec.training.mf:plan",
        needs_users=True,
    )
)
declare(
    Part(
        name="cloth",
        title="Cloth",
        build="garmrec.models.builders:cloth",
        fit="garmrec.training.closed_form:cloth",
        encode="garmrec.encoding.encoders:cloth",
        model=None,
    )
)
declare(
    Part(
        name="groups",
        title="Groups",
        needs=("projection",),
        build="garmrec.models.builders:groups",
        fit="garmrec.training.closed_form:groups",
        encode="garmrec.encoding.encoders:groups",
        model=None,
    )
)
declare(
    Part(
        name="blend",
        title="Blend",
        settings=sections.BlendSettings,
        needs=("fhn", "cloth", "groups"),
        build="garmrec.models.builders:blend",
        fit="garmrec.training.blend:fit",
        plan="garmrec.training.blend:plan",
        model=None,
    )
)
declare(
    Part(
        name="memory",
        title="Memory",
        settings=sections.MemorySettings,
        needs=("fhn", "autoencoder", "groups"),
        build="garmrec.models.builders:memory",
        fit="garmrec.training.memory:fit",
        encode="garmrec.encoding.encoders:memory",
        plan="garmrec.training.memory:plan",
        model="mann",
        first_process_only=True,
    )
)
declare(
    Part(
        name="history",
        title="History",
        needs=("mf",),
        build="garmrec.models.builders:history",
        fit_on_ids="garmrec.training.history:fit",
        model="mf",
        needs_users=True,
    )
)
