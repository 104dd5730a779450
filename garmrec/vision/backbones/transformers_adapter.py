"""A vision model, or the image tower of a CLIP-style model, in transformers' format."""

import math
from typing import Any

import torch
import transformers
from PIL import Image
from torch import Tensor, nn

from garmrec.errors import GarmrecError
from garmrec.vision.backbones.base import Adapter, Output, tapped
from garmrec.vision.backbones.sources import Source

#: By these keys a configuration can ask for code, kernels or weights from elsewhere.
_REFERS_ELSEWHERE = ("auto_map", "implementation", "quantization_config", "transformers_weights")


class TransformersAdapter(Adapter):
    """The architecture comes from the installed transformers, and never from the source."""

    def __init__(self, source: Source, config: dict[str, Any]) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        checked = _image_model_config(source, config)
        self._is_masked_autoencoder = checked.model_type == "vit_mae"
        if self._is_masked_autoencoder:  # it would hide most patches, as in its pretraining
            checked.mask_ratio = 0.0
        source.check_image_processor()
        folder = source.weights()[0].parent
        local = {"local_files_only": True, "trust_remote_code": False}
        self._processor = transformers.AutoImageProcessor.from_pretrained(folder, **local)
        whole, report = transformers.AutoModel.from_pretrained(
            folder, config=checked, use_safetensors=True, output_loading_info=True, **local
        )
        # A classifier is often saved without its pooler, which would then have random weights.
        untrained = list(report["missing_keys"])
        self._has_pooler = not any("pooler" in key for key in untrained)
        if lacking := [key for key in untrained if "pooler" not in key]:
            raise GarmrecError(
                f"The weights of the backbone {source.name} do not fit its config.json: "
                f"they lack {min(lacking)}."
            )
        self.tower = getattr(whole, "vision_model", whole)
        self.projection = getattr(whole, "visual_projection", nn.Identity())

    def preprocess(self, pictures: list[Image.Image]) -> Tensor:
        return self._processor(images=pictures, return_tensors="pt")["pixel_values"]

    def forward(self, pixels: Tensor) -> Output:
        order = {"noise": self._in_order(pixels)} if self._is_masked_autoencoder else {}
        output = self.tower(pixel_values=pixels, output_hidden_states=True, **order)
        layers = list(output.hidden_states or ())[1:]  # the first is the input to the first layer
        return Output(self._summary(output), [_as_grid(layer) for layer in tapped(layers)])

    def _in_order(self, pixels: Tensor) -> Tensor:
        """ViT-MAE sorts its patches by random noise. This noise leaves them where they are."""
        patches = self.tower.embeddings.patch_embeddings.num_patches
        return torch.arange(patches, device=pixels.device).expand(len(pixels), -1)

    def _summary(self, output: Any) -> Tensor:
        """The pooled output if there is one, or else the class token, or else the mean."""
        pooled, last = getattr(output, "pooler_output", None), output.last_hidden_state
        if pooled is not None and self._has_pooler:
            return self.projection(pooled.flatten(1))
        has_class_token = last.ndim == 3 and math.isqrt(last.shape[1]) ** 2 < last.shape[1]
        return last[:, 0] if has_class_token else _as_grid(last).mean((2, 3))


def _image_model_config(source: Source, config: dict[str, Any]) -> Any:
    """The configuration, if it is that of an image encoder. No weights are downloaded for this."""
    model_type = config.get("model_type")
    if model_type not in transformers.CONFIG_MAPPING:
        raise GarmrecError(
            f"The backbone {source.name} is of no type that the installed timm or transformers "
            "knows. Code that comes with a model is never run."
        )
    checked = transformers.AutoConfig.for_model(**_self_contained(config))
    tower = getattr(checked, "vision_config", checked)
    reads_pixels = any(hasattr(tower, name) for name in ("num_channels", "image_size"))
    if not reads_pixels or getattr(checked, "is_encoder_decoder", False):
        raise GarmrecError(
            f"The backbone {source.name} is a {model_type} model, which is not an image encoder. "
            "Choose a vision model, or a CLIP-style one."
        )
    return checked


def _self_contained(config: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _self_contained(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if not any(word in key for word in _REFERS_ELSEWHERE)
    }


def _as_grid(layer: Tensor) -> Tensor:
    """A layer's output as (n, width, rows, columns), without class and register tokens."""
    if layer.ndim == 4:
        return layer
    side = math.isqrt(layer.shape[1])
    patches = layer[:, -(side**2) :]
    return torch.unflatten(patches.transpose(1, 2), 2, (side, side))
