"""The papers' losses."""

import torch
from torch import Tensor
from torch.nn import functional as F


def controller_loss(error: Tensor, write: Tensor) -> Tensor:
    """e(1 - P) + (1 - e)P: MANN equation 3, for an error from 0 to 1."""
    return (error * (1 - write) + (1 - error) * write).mean()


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


def visual_semantic_loss(image: Tensor, text: Tensor, margin: float = 0.1) -> Tensor:
    """FHN equation 13, on the mean product of bits, with the batch as negatives."""
    similarity = image @ text.T / image.shape[1]
    own = similarity.diagonal()
    hinges = F.relu(margin - own[:, None] + similarity) + F.relu(margin - own + similarity)
    others = ~torch.eye(len(own), dtype=torch.bool, device=own.device)
    return (hinges * others).sum() / max(1, len(own) * (len(own) - 1))
