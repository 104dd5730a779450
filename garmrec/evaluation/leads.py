"""A method's lead over the best simple rule. A lead over a weaker one says little."""

from garmrec.evaluation.intervals import Figures, Score

#: The metrics that get a verdict. More is better in each.
HEADLINE = (
    "outfit_recall@10",
    "shoes_recall@10",
    "outfit_accuracy@5",
    "recall@10",
    "accuracy@5",
    "pairwise_auc",
    "pairwise_auc_new",
)
#: The method under which a report lists the leads.
LEAD = "lead"


def scores(ours: Figures, baselines: list[Figures]) -> list[Score]:
    """For each headline metric, the paired difference from the baseline that is best in it."""
    best = Figures()
    for metric in HEADLINE:
        if rivals := [own[metric] for own in baselines if metric in own]:
            best[metric] = max(rivals, key=lambda rival: rival.value)
    return [score._replace(method=LEAD) for score in ours.less(best)]
