"""Exact products of 8-bit codes, by the fastest route that the device has."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from garmrec.devices import CPU
from garmrec.progress import Progress, silent


@cache
def _has_int8() -> bool:
    """Whether the CPU has instructions for torch's private 8-bit product, and may use them.

    It builds a large catalog's search index several times faster. Without it, float32 is used.
    """
    has_instructions = torch.cpu.get_capabilities().get("avx512_vnni", False)
    may_use_them = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return bool(has_instructions and may_use_them and torch.backends.mkldnn.is_available())


def operand(codes: np.ndarray, device: torch.device = CPU) -> Tensor:
    """Codes in the type that `product` is fastest with. Sums stay far below float32's 2^24."""
    tensor = torch.from_numpy(np.ascontiguousarray(codes, np.int8)).to(device)
    return tensor if device.type == "cpu" and _has_int8() else tensor.float()


def product(first: Tensor, second: Tensor) -> Tensor:
    """first @ second.T as int32."""
    if first.shape[1] == 1:  # _int_mm misreads the strides of a single column
        return first.int() * second.T.int()
    if first.dtype == torch.int8:
        return torch._int_mm(first, second.T)
    return (first @ second.T).int()


def linear(codes: Tensor, weights: np.ndarray) -> np.ndarray:
    """weights @ codes.T, for rows of whole weights of up to 14 bits."""
    large, small = np.divmod(weights + 128, 256)
    high, low = operand(large), operand(small - 128)
    scores = []
    # Two products of one part follow each other, while that part is in the CPU's cache.
    for part in codes.split(65_536):
        scores.append(product(low, part))
        if large.any():
            scores[-1].add_(product(high, part), alpha=256)
    return torch.cat(scores, 1).numpy()


def with_each(queries: np.ndarray, items: Tensor) -> np.ndarray:
    """(queries, items) products of whole numbers. Items are shared, or a row of them per query."""
    if items.ndim == 2 and items.dtype == torch.int8:
        return linear(items, queries.astype(np.int32))
    # In torch, not numpy: two libraries' idle threads would spin against each other.
    asked = torch.from_numpy(queries.astype(np.float32))
    sums = asked @ items.T if items.ndim == 2 else (items * asked[:, None]).sum(2)
    return sums.int().numpy()


def maxima(
    rows: np.ndarray, columns: np.ndarray, device: torch.device = CPU, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """The largest product in each row and each column, computed in blocks."""
    first, second = operand(rows, device), operand(columns, device)
    best = [
        torch.full((len(x),), -(2**30), dtype=torch.int32, device=device) for x in (rows, columns)
    ]
    tall, wide = (512, 1024) if device.type == "cpu" else (8192, 16384)
    for i in range(0, len(rows), tall):
        progress("Building the search index", min(i + tall, len(rows)), len(rows))
        for j in range(0, len(columns), wide):
            block = product(first[i : i + tall], second[j : j + wide])
            best[0][i : i + tall].clamp_(min=block.amax(1))
            best[1][j : j + wide].clamp_(min=block.amax(0))
    return best[0].cpu().numpy(), best[1].cpu().numpy()
