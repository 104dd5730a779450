"""How good a model is known to be, as the board's footer says it."""

from contextlib import suppress

from garmrec.evaluation import headline
from garmrec.evaluation.held_out import NothingHeldOutError
from garmrec.recommender.answer import UPLOADED
from garmrec.recommender.method import Answer

_DRAWN = "These garments are drawn and the profiles simulated: no evidence of real quality."
_BORROWED = (
    "This run was made on other outfits than this catalog's. How good it is here is unknown."
)


def footer(answer: Answer) -> str:
    """The held-out figures of the rows that this answer shows, or why there are none."""
    method, catalog = answer.method, answer.method.catalog
    if method.fingerprint != catalog.fingerprint:
        return _BORROWED
    if method.stages is None:  # a finished list is measured at once
        with suppress(NothingHeldOutError):
            headline.measure(method)
    if answer.start.slot != "top":
        measured = "Only outfits that start from a top have been measured."
    elif figures := headline.stored(method):
        measured = _measured(answer, figures)
    else:
        measured = "The Errors page measures how good this model is."
    return f"{_DRAWN} {measured}" if catalog.manifest.drawn else measured


def _measured(answer: Answer, figures: headline.Headline) -> str:
    def rate(metric: str) -> str:
        return f"{figures[metric]['value']:.0%}"

    def trivial(metric: str) -> str:
        return f"{figures[metric]['trivial']:.0%}"

    method, catalog = answer.method, answer.method.catalog
    outfits, shoes = "outfit_recall@10", "shoes_recall@10"
    whose = "with each user's profile" if catalog.has_real_users else "with no profile"
    text = (
        f"On {figures[outfits]['cases']:,} held-out pairs, {whose} and no filter, the ten outfits "
        f"held the bottom really worn {rate(outfits)} of the time "
        f"(best simple rule: {trivial(outfits)})"
    )
    if shoes in figures:
        text += (
            f", and the shoes {rate(shoes)} of {figures[shoes]['cases']:,} times ({trivial(shoes)})"
        )
    text += "."
    if method.stages:
        text += f" The ten best bottoms held it {rate('recall@10')} of the time."
        if answer.start.row == UPLOADED and method.stages.model.metadata.groups:
            text += (
                " Those tops' groups were known; a photo's is guessed, so it does a little worse."
            )
    if method.caveat:
        text += f" {method.caveat}"
    if catalog.sources is None:
        text += " Some of those pairs may overlap training, until the catalog is imported again."
    return text
