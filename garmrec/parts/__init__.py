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
        build="garmrec.model.builders:projection",
        fit="garmrec.training.closed_form:projection",
        encode="garmrec.model.encoders:projection",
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
        build="garmrec.model.builders:fhn",
        build_for_training="garmrec.model.builders:fhn_for_training",
        fit="garmrec.fhn.training:fit",
        encode="garmrec.model.encoders:fhn",
        check="garmrec.fhn.training:check",
        plan="garmrec.fhn.training:plan",
    )
)
declare(
    Part(
        name="autoencoder",
        title="Autoencoder",
        settings=sections.AutoencoderSettings,
        needs=("projection",),
        build="garmrec.model.builders:autoencoder",
        fit="garmrec.mann.autoencoder_training:fit",
        encode="garmrec.model.encoders:autoencoder",
        plan="garmrec.mann.autoencoder_training:plan",
        model="mann",
    )
)
declare(
    Part(
        name="mf",
        title="MF",
        settings=sections.MFSettings,
        needs=("projection",),
        build="garmrec.model.builders:mf",
        fit="garmrec.mf.training:fit",
        fit_on_ids="garmrec.mf.training:fit_on_ids",
        encode="garmrec.model.encoders:mf",
        plan="garmrec.mf.training:plan",
        needs_users=True,
    )
)
declare(
    Part(
        name="cloth",
        title="Cloth",
        build="garmrec.model.builders:cloth",
        fit="garmrec.training.closed_form:cloth",
        encode="garmrec.model.encoders:cloth",
        model=None,
    )
)
declare(
    Part(
        name="groups",
        title="Groups",
        needs=("projection",),
        build="garmrec.model.builders:groups",
        fit="garmrec.training.closed_form:groups",
        encode="garmrec.model.encoders:groups",
        model=None,
    )
)
declare(
    Part(
        name="blend",
        title="Blend",
        settings=sections.BlendSettings,
        needs=("fhn", "cloth", "groups"),
        build="garmrec.model.builders:blend",
        fit="garmrec.terms.blend_training:fit",
        plan="garmrec.terms.blend_training:plan",
        model=None,
    )
)
declare(
    Part(
        name="memory",
        title="Memory",
        settings=sections.MemorySettings,
        needs=("fhn", "autoencoder", "groups"),
        build="garmrec.model.builders:memory",
        fit="garmrec.mann.memory_training:fit",
        encode="garmrec.model.encoders:memory",
        plan="garmrec.mann.memory_training:plan",
        model="mann",
        first_process_only=True,
    )
)
declare(
    Part(
        name="history",
        title="History",
        needs=("mf",),
        build="garmrec.model.builders:history",
        fit_on_ids="garmrec.mf.history_training:fit",
        model="mf",
        needs_users=True,
    )
)
