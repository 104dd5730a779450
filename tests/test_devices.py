"""There is no GPU, Mac or Windows here, so each test injects the documented behaviour of one."""

import json
import os
import subprocess
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch
from helpers import objects
from ranges import Range, queued, trained

import garmrec
from garmrec import GarmrecError, cli, devices
from garmrec.catalog.catalog import Catalog
from garmrec.jobs import control, processes, requests, worker
from garmrec.model.item_reader import ItemReader
from garmrec.training import data, loop, pipeline
from garmrec.vision import backbones, features
from garmrec.workspace import atomic, catalogs, formats, runs

NO_DRIVER = "Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU"
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 11040). Please update"
OLD_CARD = "CUDA error: no kernel image is available for execution on the device"
FULL = "CUDA error: out of memory"


@pytest.fixture
def gpus(monkeypatch):
    """Give the machine a GPU for each error that using it raises; None for one that works."""

    def have(*errors):
        used = []

        def compute_on(gpu):
            used.append(gpu)
            if error := errors[torch.device(gpu).index]:
                raise RuntimeError(error)

        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(errors))
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda gpu: "Card")
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu: (2**33, 2**33))
        monkeypatch.setattr(devices, "_compute_on", compute_on)
        return used

    devices._tried_apart.cache_clear()
    yield have
    devices._tried_apart.cache_clear()


@pytest.fixture
def shop(tmp_path):
    return garmrec.import_catalog(Range(tmp_path / "shop").write(), "shop")


@pytest.mark.parametrize(
    ("error", "cause"),
    [(NO_DRIVER, "No NVIDIA driver"), (OLD_DRIVER, "too old"), (OLD_CARD, "no code for the GPU")],
)
def test_a_gpu_that_cannot_run_is_explained_and_not_taken(gpus, error, cause):
    gpus(error)
    request = requests.training("sample", here=True)
    assert request.device == "cpu" and cause in request.device_note
    with pytest.raises(GarmrecError, match=f"cuda:0 cannot be used. .*{cause}"):
        requests.training("sample", device="cuda", here=True)
    assert cause in worker.explain(RuntimeError(error))


def test_auto_takes_the_first_gpu_that_works_even_if_it_is_full(gpus):
    used = gpus(OLD_CARD, FULL, None)
    assert devices.choose("auto", here=True) == ("cuda:1", "")
    assert used == ["cuda:0", "cuda:1"]


def test_under_torchrun_a_process_touches_its_own_gpu_alone(gpus, monkeypatch):
    used = gpus(None, None)
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert devices.resolve("cuda:0") == "cuda:1" and used == ["cuda:1"]


def test_the_server_leaves_the_gpus_to_a_passing_process(gpus, monkeypatch):
    def crashing_on_the_second(command, **options):
        asked.append(command)
        first = json.dumps({"id": "cuda:0", "name": "Card", "free_bytes": 2**33})
        return SimpleNamespace(stdout=f"A driver's own line\n{first}\n".encode())

    used, asked = gpus(None, None), []
    monkeypatch.setattr(subprocess, "run", crashing_on_the_second)
    monkeypatch.setattr(devices, "_FRESH_SECONDS", float("inf"))
    first, second, cpu = devices.listed()
    assert first.label == "Card · 8 GB free" and "crashed" in second.problem and not cpu.problem
    assert requests.training("sample").device == "cuda:0"
    assert not used and len(asked) == 1


def test_the_doctor_trains_where_it_can_and_says_why_not_elsewhere(gpus, monkeypatch, capsys):
    gpus(OLD_CARD)
    assert cli.main(["doctor"]) == 0
    printed = capsys.readouterr().out
    assert "cuda:0 (Card) cannot be used. This torch has no code" in printed
    assert "trained and answered" in printed and "auto takes cpu" in printed
    assert catalogs.names() == ["sample"]
    monkeypatch.setattr(pipeline, "train", lambda *_: [][0])
    assert cli.main(["doctor", "--json"]) == 1
    assert "IndexError" in objects(capsys.readouterr().out)[-1]["problem"]


def test_an_apple_gpu_reads_photos_on_one_thread(shop, monkeypatch):
    def see(photos, slots, backbone, device):
        threads.add(threading.current_thread())
        return real_see(photos, slots, backbone)

    threads, real_see = set(), features.see
    monkeypatch.setattr(features, "see", see)
    reader = ItemReader(Catalog(shop), backbones.named("none"), device=torch.device("mps"))
    reader.prepare(np.arange(shop.counts["photos"]))
    assert threads == {threading.current_thread()}


def test_an_apple_gpu_gets_streamed_batches_on_one_thread(shop, monkeypatch):
    monkeypatch.setattr(data, "RESIDENT_BYTES", 0)
    monkeypatch.setattr(devices, "takes_threads", lambda device: False)
    monkeypatch.setattr(loop, "ThreadPoolExecutor", lambda *_: pytest.fail("started threads"))
    assert trained("shop").state == "done"


@pytest.mark.parametrize("method", ["replace", "read_bytes"])
def test_windows_waits_for_a_file_that_is_open(shop, monkeypatch, method):
    def denied_twice(path, *arguments):
        if next(denials, None):
            raise PermissionError(13, "Access is denied")
        return real(path, *arguments)

    run, real, denials = queued("shop"), getattr(Path, method), iter([True, True])
    monkeypatch.setattr(atomic, "OPEN_FILES_BLOCK", True)
    monkeypatch.setattr(Path, method, denied_twice)
    runs.update(run.id, stage="Going on")
    assert formats.read(run.folder / "run.json")["stage"] == "Going on"


def test_windows_says_when_a_run_is_held_open(shop, monkeypatch):
    def denied(path, target):
        raise PermissionError(13, "Access is denied")

    run = runs.update(queued("shop").id, state="cancelled", pid=None)
    monkeypatch.setattr(atomic, "OPEN_FILES_BLOCK", True)
    monkeypatch.setattr(atomic, "_PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(Path, "replace", denied)
    with pytest.raises(GarmrecError, match="Another program has one of its files open"):
        control.delete(run.id)
    assert runs.get(run.id) == run


@pytest.mark.skipif(not psutil.LINUX, reason="it reads which files Linux has mapped")
def test_windows_keeps_no_file_mapped(shop, home, monkeypatch):
    trained("shop")
    np.save(shop.folder / "text.npy", np.ones((2, 3), np.float16))
    replace(shop, files=shop.files | {"text_vectors": "text.npy"}).write()
    monkeypatch.setattr(atomic, "OPEN_FILES_BLOCK", True)
    method = garmrec.load("shop")
    assert method.recommend("t0").outfits and method.catalog.text_vectors.all()
    assert not [m.path for m in psutil.Process().memory_maps() if str(home) in m.path]


def test_windows_gives_a_run_a_hidden_console(monkeypatch, tmp_path):
    def popen(command, creationflags, **options):
        return SimpleNamespace(pid=creationflags, wait=lambda: None)

    flags = {
        "DETACHED_PROCESS": 0x8,
        "CREATE_NEW_PROCESS_GROUP": 0x200,
        "CREATE_NO_WINDOW": 1 << 27,
    }
    for name, value in (flags | {"Popen": popen}).items():
        monkeypatch.setattr(subprocess, name, value, raising=False)
    given = processes.spawn("garmrec.jobs.worker", "run", tmp_path / "log")
    assert given == flags["CREATE_NO_WINDOW"] | flags["CREATE_NEW_PROCESS_GROUP"]


def test_a_run_on_macos_lives_through_a_step_of_the_clock(shop, monkeypatch):
    def create_time(process, monotonic=False):
        return 1000.0 if monotonic else 1000.0 + step

    step = 0
    monkeypatch.setattr(psutil, "MACOS", True)
    monkeypatch.setattr(psutil, "LINUX", False)
    monkeypatch.setattr(type(psutil.Process()._proc), "create_time", create_time)
    run = queued("shop")
    step = 3600
    assert runs.get(run.id).process().pid == os.getpid()
    with pytest.raises(GarmrecError, match="nothing to resume"):
        control.resume(run.id)
