"""A model in timm's format."""

from typing import Any

import timm
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor

from garmrec.errors import GarmrecError
from garmrec.vision.backbones.base import Adapter, Output, tapped
from garmrec.vision.backbones.sources import Source

#: Arguments of timm's factory that would load other files, or change what the model returns.
_FACTORY_ARGUMENTS = ("pretrained", "checkpoint_path", "cache_dir", "features_only")
#: What timm is told of the weights. The other keys may name files or addresses.
_DESCRIBING = ("num_classes", "input_size", "fixed_input_size")


class TimmAdapter(Adapter):
    """The architecture comes from the installed timm, and only its weights from the source."""

    def __init__(self, source: Source, config: dict[str, Any]) -> None:
        super().__init__()
        architecture = config["architecture"]
        if ":" in architecture or not timm.is_model(architecture):
            raise GarmrecError(
                f"The backbone {source.name} is a {architecture}, which the installed timm does "
                "not know. Upgrade timm."
            )
        # Older repositories keep the preprocessing beside the architecture.
        own = config.get("pretrained_cfg", config)
        described = {name: value for name, value in (own | config).items() if name in _DESCRIBING}
        weights = {name: w for file in source.weights() for name, w in load_file(file).items()}
        arguments = {
            name: value
            for name, value in (config.get("model_args") or {}).items()
            if not name.startswith(_FACTORY_ARGUMENTS)
        }
        self.model = timm.create_model(
            architecture,
            pretrained=True,
            pretrained_cfg_overlay=described | {"state_dict": weights, "custom_load": False},
            **arguments,
        )
        preprocessing = timm.data.resolve_data_config(pretrained_cfg=own)
        self._transform = timm.data.create_transform(**preprocessing)

    def preprocess(self, pictures: list[Image.Image]) -> Tensor:
        return torch.stack([self._transform(picture) for picture in pictures])

    def forward(self, pixels: Tensor) -> Output:
        if hasattr(self.model, "forward_intermediates"):
            last, layers = self.model.forward_intermediates(pixels, output_fmt="NCHW")
        else:
            last, layers = self.model.forward_features(pixels), []
        return Output(self.model.forward_head(last, pre_logits=True).flatten(1), tapped(layers))
