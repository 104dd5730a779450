"""Backbones of the user's choice. The folders hold tiny models with random weights."""

import json
import shutil
from unittest import mock

import numpy as np
import pytest
import timm
import torch
import transformers
from helpers import write
from huggingface_hub.errors import GatedRepoError
from PIL import Image
from safetensors.torch import load_file, save_file

import garmrec
from garmrec.errors import GarmrecError
from garmrec.jobs import control, requests, worker
from garmrec.model.item_reader import ItemReader
from garmrec.vision import backbones, features, hub
from garmrec.vision.backbones import Widths, sources
from garmrec.workspace import formats

RESNET = "timm/resnet18.a1_in1k"
TINY = {"hidden_size": 24, "intermediate_size": 32, "num_attention_heads": 2}
TINY_VIT = TINY | {"num_hidden_layers": 4, "image_size": 32, "patch_size": 8}
TINY_TEXT = TINY | {"num_hidden_layers": 1, "vocab_size": 16}


def save_timm(folder):
    torch.manual_seed(0)
    arguments = {"depth": 3, "embed_dim": 24, "num_heads": 2, "img_size": 32}
    model = timm.create_model("test_vit", num_classes=5, **arguments).eval()
    preprocessing = {"input_size": [3, 32, 32], "mean": [0.1, 0.2, 0.3], "std": [0.9, 0.5, 0.2]}
    config = {"architecture": "test_vit", "num_classes": 5, "model_args": arguments}
    write(folder / "config.json", config | {"pretrained_cfg": preprocessing | {"crop_pct": 0.8}})
    save_file(model.state_dict(), folder / "model.safetensors")
    transform = timm.data.create_transform(
        (3, 32, 32),
        mean=[0.1, 0.2, 0.3],
        std=[0.9, 0.5, 0.2],
        crop_pct=0.8,
        interpolation="bicubic",
    )
    model.reset_classifier(0)
    return lambda picture: model(transform(picture)[None])


def save_transformers(folder, model, processor, summary, **options):
    model.eval().save_pretrained(folder, **options)
    processor.save_pretrained(folder)
    return lambda picture: summary(processor(images=picture, return_tensors="pt")["pixel_values"])


def save_vit(folder):
    """A classifier in several shards. It is saved without a pooler."""
    model = transformers.ViTForImageClassification(transformers.ViTConfig(**TINY_VIT))
    processor = transformers.ViTImageProcessor(size={"height": 32, "width": 32}, image_mean=0.1)
    return save_transformers(
        folder,
        model,
        processor,
        lambda pixels: model.vit(pixels).last_hidden_state[:, 0],
        max_shard_size="40KB",
    )


def save_clip(folder):
    config = transformers.CLIPConfig(
        text_config=TINY_TEXT, vision_config=TINY_VIT, projection_dim=10
    )
    model = transformers.CLIPModel(config)
    processor = transformers.CLIPImageProcessor(size={"shortest_edge": 40}, crop_size=32)
    return save_transformers(
        folder,
        model,
        processor,
        lambda pixels: model.visual_projection(model.vision_model(pixels).pooler_output),
    )


def save_clip_with_its_tokenizer(folder):
    """transformers 5 then writes the image processor into processor_config.json."""
    by_its_library = save_clip(folder)
    images = transformers.CLIPImageProcessor.from_pretrained(folder)
    (folder / "preprocessor_config.json").unlink()
    transformers.CLIPProcessor(images, transformers.CLIPTokenizer()).save_pretrained(folder)
    assert not (folder / "preprocessor_config.json").exists()
    return by_its_library


def save_mae(folder):
    """With its decoder. It is saved to hide three quarters of the patches at random."""
    decoder = {f"decoder_{name}": size for name, size in TINY.items()}
    config = transformers.ViTMAEConfig(**TINY_VIT, **decoder, decoder_num_hidden_layers=1)
    model = transformers.ViTMAEForPreTraining(config)
    processor = transformers.ViTImageProcessor(size={"height": 32, "width": 32})

    def class_token_of_all_patches(pixels):
        model.config.mask_ratio = 0.0
        return model.vit(pixels).last_hidden_state[:, 0]

    return save_transformers(folder, model, processor, class_token_of_all_patches)


def save_convnet(folder):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 12, 100], depths=[1] * 3)
    model = transformers.ResNetModel(config)
    processor = transformers.ConvNextImageProcessor(size={"shortest_edge": 48})
    return save_transformers(
        folder, model, processor, lambda pixels: model(pixels).pooler_output.flatten(1)
    )


def edit(path, **changes):
    write(path, json.loads(path.read_text()) | changes)


def train(backbone):
    changes = {"backbone": backbone, "epochs": 1, "memory.epochs": 1, "blend.folds": 0}
    request = requests.training("tiny", preset="quick", changes=changes, device="cpu")
    return worker.execute(control.start(request, here=True))


@pytest.fixture(autouse=True)
def nothing_loaded():
    backbones.pinned.cache_clear()


@pytest.mark.parametrize(
    ("save", "widths"),
    [
        (save_timm, Widths(24, (24, 24, 24))),
        (save_vit, Widths(24, (24, 24, 24))),
        (save_clip, Widths(10, (24, 24, 24))),
        (save_clip_with_its_tokenizer, Widths(10, (24, 24, 24))),
        (save_mae, Widths(24, (24, 24, 24))),
        (save_convnet, Widths(100, (8, 12, 100))),
    ],
)
def test_a_folder_gives_what_its_own_library_does(tmp_path, save, widths):
    torch.manual_seed(0)
    by_its_library = save(tmp_path / "model")
    backbone = backbones.named(str(tmp_path / "model"))
    coarse = np.random.default_rng(0).integers(256, size=(6, 6, 3), dtype=np.uint8)
    picture = Image.fromarray(coarse).resize((168, 168))
    cutouts = features.as_tensor(torch.from_numpy(np.array(picture.convert("RGBA")))[None])
    embedded, expected = backbone.embed(cutouts), by_its_library(picture).detach()
    assert backbone.widths == widths
    assert embedded.shape == (1, widths.total)
    error = (embedded[:, : widths.summary] - expected).norm() / expected.norm()
    assert error < 0.03  # bfloat16, where the processor has it
    assert torch.equal(backbone.embed(cutouts), embedded)


def test_a_backbone_whose_features_are_random_is_refused(tmp_path, monkeypatch):
    save_timm(tmp_path)
    monkeypatch.setattr(timm.layers.Mlp, "forward", lambda _, values: torch.randn_like(values))
    with pytest.raises(GarmrecError, match="not give the same features twice"):
        _ = backbones.named(str(tmp_path)).identity


def test_the_processors_file_is_part_of_a_folders_model(tmp_path):
    save_clip_with_its_tokenizer(tmp_path)
    before = backbones.named(str(tmp_path)).revision
    edit(tmp_path / "processor_config.json", image_processor={"do_normalize": False})
    assert tmp_path / "processor_config.json" in sources.files_in(tmp_path)
    assert backbones.named(str(tmp_path)).revision != before


@pytest.mark.downloads
def test_a_run_keeps_to_the_folder_that_it_was_trained_on(tiny, tmp_path, monkeypatch):
    save_timm(tmp_path / "mine")
    monkeypatch.chdir(tmp_path)
    run = train("mine")
    assert run.settings["backbone"] == str((tmp_path / "mine").resolve())
    photo = tiny.catalog.photo(0)
    assert garmrec.load("tiny", run=run.id).photo(photo).encoded.hashes.any()
    with pytest.raises(GarmrecError, match="train all the models"):
        requests.training("tiny", changes={"backbone": "mine"}, models=["fhn"], device="cpu")

    weights = load_file(tmp_path / "mine" / "model.safetensors")
    save_file({name: 2 * w for name, w in weights.items()}, tmp_path / "mine" / "model.safetensors")
    backbones.pinned.cache_clear()
    opened = garmrec.load("tiny", run=run.id)
    assert len(opened.recommend("t001").outfits) == 10  # catalog items need no network
    with pytest.raises(GarmrecError, match="have changed since"):
        opened.photo(photo)
    assert len(ItemReader(tiny.catalog, backbones.named("mine")).missing(np.arange(5))) == 5


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    """A copy of ResNet-18's download, which a test may change."""
    download = hub.fetch(RESNET, "model.safetensors", backbones.named(RESNET).revision).parents[2]
    copy = shutil.copytree(download, tmp_path / "hub" / download.name, symlinks=True)
    shutil.rmtree(copy / "blobs")  # they may be links themselves, to files that downloads share
    shutil.copytree(download / "blobs", copy / "blobs")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(copy.parent))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    backbones.pinned.cache_clear()
    return copy


@pytest.mark.downloads
def test_a_run_keeps_to_the_revision_that_it_downloaded(tiny, request, monkeypatch):
    backbones.named("dinov2").embed(torch.zeros(1, 4, 168, 168))  # the finder's, while it is online
    hub_cache = request.getfixturevalue("hub_cache")
    commit = (hub_cache / "refs" / "main").read_text()
    run = train("resnet18.a1_in1k")
    stored = formats.read(run.folder / "model.json")["facts"]["backbone"]
    assert (stored["name"], stored["revision"], len(commit)) == (RESNET, commit, 40)

    write(hub_cache / "refs" / "main", "f" * 40)  # the repository moves on, to something else
    write(hub_cache / "snapshots" / ("f" * 40) / "config.json", {"model_type": "bert"})
    backbones.pinned.cache_clear()
    opened = garmrec.load("tiny", run=run.id)
    uploaded = opened.photo(opened.catalog.photo(0)).encoded.hashes
    assert (uploaded == opened.index.hashes(np.array([0]))).mean() > 0.95
    assert backbones.named(RESNET).revision == "f" * 40
    assert backbones.named(f"{RESNET}@{commit}").widths == Widths(512, (64, 128, 512))


def cut(data):
    return data[: len(data) // 2]


def flip_a_byte(data):
    return data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]


@pytest.mark.downloads
@pytest.mark.parametrize(
    ("name", "harm"),
    [("model.safetensors", cut), ("model.safetensors", flip_a_byte), ("config.json", cut)],
)
def test_a_corrupt_download_gets_a_plain_message(hub_cache, name, harm):
    (link,) = hub_cache.glob(f"snapshots/*/{name}")
    link.write_bytes(harm(link.read_bytes()))
    with pytest.raises(GarmrecError, match="is damaged. Delete the folder") as raised:
        _ = backbones.named(RESNET).identity
    assert str(hub_cache) in str(raised.value)


def text_model(folder):
    transformers.BertModel(transformers.BertConfig(**TINY_TEXT)).save_pretrained(folder)


def without_image_processor(folder):
    save_clip_with_its_tokenizer(folder)
    write(folder / "processor_config.json", {"processor_class": "CLIPProcessor"})


def pickled(folder):
    save_timm(folder)
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def cut_off(folder):
    save_clip(folder)
    write(folder / "model.safetensors", cut((folder / "model.safetensors").read_bytes()))


def weights_of_another_size(folder):
    save_timm(folder)
    edit(folder / "config.json", model_args={"depth": 5})


def weights_for_fewer_layers(folder):
    save_vit(folder)
    edit(folder / "config.json", num_hidden_layers=5)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda folder: None, "There is no backbone"),
        (lambda folder: folder.mkdir(), "has no file config.json"),
        (text_model, "bert model, which is not an image encoder"),
        (without_image_processor, "has no file preprocessor_config.json"),
        (pickled, "safetensors only"),
        (cut_off, "is damaged"),
        (weights_of_another_size, "cannot be used"),
        (weights_for_fewer_layers, "do not fit its config.json"),
    ],
)
def test_a_bad_folder_gets_one_plain_line(tmp_path, make, words):
    make(tmp_path / "model")
    with pytest.raises(GarmrecError, match=words) as raised:
        _ = backbones.named(str(tmp_path / "model")).identity
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("name", ["resnet19", "resnet18.nonsense", "a/b/c", "~nobody-here/x", " "])
def test_an_impossible_name_is_refused_before_a_run_exists(name):
    with pytest.raises(GarmrecError, match="There is no backbone"):
        requests.training("sample", changes={"backbone": name}, device="cpu")


def test_a_repository_that_cannot_be_had_gets_a_plain_message(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(GarmrecError, match="Check its name and the connection"):
        backbones.named("nobody/nothing")


@pytest.mark.parametrize("open_files", [[], ["config.json"]])
def test_a_gated_model_says_how_to_get_access(tmp_path, monkeypatch, open_files):
    snapshot = tmp_path / "snapshots" / ("a" * 40)
    save_timm(snapshot)

    def download(repository, name, revision):
        if name in open_files:
            return snapshot / name
        raise GatedRepoError("401", response=mock.Mock(headers={}))

    monkeypatch.setattr(hub, "hf_hub_download", download)
    with pytest.raises(GarmrecError, match="someone/closed is gated.*hf auth login"):
        _ = backbones.named("someone/closed").identity


@pytest.mark.parametrize("known_type", [True, False])
def test_code_that_comes_with_a_model_is_never_run(tmp_path, known_type):
    folder, trace = tmp_path / "model", tmp_path / "ran"
    save_vit(folder)
    write(folder / "own.py", f"open({str(trace)!r}, 'w')\nclass Own: pass")
    auto_map = dict.fromkeys(["AutoConfig", "AutoModel", "AutoImageProcessor"], "own.Own")
    edit(folder / "config.json", auto_map=auto_map, model_type="vit" if known_type else "own")
    edit(folder / "preprocessor_config.json", auto_map=auto_map)
    if known_type:
        assert backbones.named(str(folder)).widths.summary == 24
    else:
        with pytest.raises(GarmrecError, match="never run"):
            _ = backbones.named(str(folder)).identity
    assert not trace.exists()
