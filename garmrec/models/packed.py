"""A linear layer that answers faster on a CPU once it is frozen."""

from functools import cached_property

import torch
from torch import Tensor, nn

_ONEDNN = torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()


class Linear(nn.Linear):
    """Keeps its weights in oneDNN's layout, as torch.compile would, instead of repacking them
    on every call. The arithmetic stays float32.
    """

    def forward(self, values: Tensor) -> Tensor:
        frozen = not (self.training or self.weight.requires_grad or values.requires_grad)
        if _ONEDNN and frozen and values.is_cpu and values.dtype == torch.float32:
            linear = torch.ops.mkldnn._linear_pointwise
            return linear(values, self._packed, self.bias, "none", [], "")
        return super().forward(values)

    @cached_property
    def _packed(self) -> Tensor:
        return torch.ops.mkldnn._reorder_linear_weight(self.weight, 100)
