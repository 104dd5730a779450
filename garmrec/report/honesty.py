"""How good a model is known to be, as the board's footer says it."""

from garmrec.evaluation import headline
from garmrec.recommender.answer import UPLOADED, Answer
from garmrec.recommender.recommender import Recommender

_DRAWN = "These garments are drawn and the profiles simulated: no evidence of real quality."
_BORROWED = (
    "This model learned from other outfits than this catalog's. How good it is here is unknown."
)


def footer(recommender: Recommender, answer: Answer) -> str:
    """The held-out figures of the rows that this answer shows, or why there are none."""
    catalog = recommender.catalog
    if recommender.model.facts.fingerprint != catalog.fingerprint:
        return _BORROWED
    if answer.start.slot != "top":
        measured = "Only outfits that start from a top have been measured."
    elif figures := headline.stored(recommender):
        measured = _measured(recommender, answer, figures)
    else:
        measured = "The Errors page measures how good this model is."
    return f"{_DRAWN} {measured}" if catalog.manifest.drawn else measured


def _measured(recommender: Recommender, answer: Answer, figures: headline.Figures) -> str:
    def rate(metric: str) -> str:
        return f"{figures[metric]['value']:.0%}"

    def trivial(metric: str) -> str:
        return f"{figures[metric]['trivial']:.0%}"

    catalog, outfits, shoes = recommender.catalog, "outfit_recall@10", "shoes_recall@10"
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
    text += f". The reordered ten held the bottom {rate('recall@10')} of the time."
    if answer.start.row == UPLOADED and recommender.model.facts.groups:
        text += " Those tops' groups were known; a photo's is guessed, so it does a little worse."
    if catalog.sources is None:
        text += " Some of those pairs may overlap training, until the catalog is imported again."
    return text
