"""Sentence vectors for item text, in any of some fifty languages."""

from functools import cache
from typing import Any

import numpy as np
import torch
lazy import transformers

from garmrec.vision import hub

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
WIDTH = 384


@torch.no_grad()
def embed(texts: list[str], device: torch.device) -> np.ndarray:
    """The mean of the encoder's token vectors, as the model was trained to be read."""
    tokenizer, encoder = _load(device)
    distinct, places = np.unique(np.array(texts, object), return_inverse=True)
    vectors = []
    for start in range(0, len(distinct), 128):
        words = list(distinct[start : start + 128])
        batch = tokenizer(words, padding=True, truncation=True, max_length=64, return_tensors="pt")
        real = batch.to(device)["attention_mask"][..., None]
        vectors.append(((encoder(**batch).last_hidden_state * real).sum(1) / real.sum(1)).cpu())
    return torch.cat(vectors).half().numpy()[places]


@cache
def _load(device: torch.device) -> tuple[Any, Any]:
    files = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
    folder = [hub.fetch(REPOSITORY, name, REVISION) for name in files][0].parent
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    encoder = transformers.AutoModel.from_pretrained(folder).eval().to(device)
    return transformers.AutoTokenizer.from_pretrained(folder), encoder
