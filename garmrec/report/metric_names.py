"""What each metric means, in words for someone who has read neither paper."""

MEANINGS = {
    "outfit_recall@10": "The bottom really worn is in the ten outfits",
    "shoes_recall@10": "The shoes really worn are in the ten outfits",
    "outfit_accuracy@5": "A bottom of the right category and colour is in the first five outfits",
    "recall@10": "The bottom really worn is among the ten best bottoms",
    "accuracy@5": "A bottom of the right category and colour is among the five best bottoms",
    "pairwise_auc": "A user's own bottom outscores a random one",
    "pairwise_auc_new": "A bottom that is new to its user outscores a random one",
    "exposure@10": "Lists that hold the most shown bottom",
    "shoes_exposure@10": "Lists that hold the most shown shoes",
    "outfit_coverage@10": "Bottoms of the catalog that are in any list",
    "outfit_variety@10": "Outfits of a list that bring another category and colour of bottom",
}


def meaning(metric: str) -> str:
    """What is counted, as a sentence without its full stop."""
    return MEANINGS[metric]
