"""The ranking losses that the FHN and its rivals share."""

from torch import Tensor
from torch.nn import functional as F


def ranking_loss(positive: Tensor, negative: Tensor) -> Tensor:
    """log(1 + exp(-(r+ - r-))): FHN equation 12."""
    return F.softplus(negative - positive).mean()


def batch_ranking_loss(scores: Tensor, counted: Tensor) -> Tensor:
    """Equation 12 with every other column as a negative, over the counted rows and columns.

    The truth is on the diagonal. A tenth of the target is spread evenly, against overfitting.
    """
    chances = (scores - 1e4 * ~counted).log_softmax(1)
    count = counted.sum().clamp(min=1)
    fit = 0.9 * chances.diagonal() + 0.1 * (chances * counted).sum(1) / count
    return -(fit * counted).sum() / count
