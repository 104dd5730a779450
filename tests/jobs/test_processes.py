"""A run's several processes on this machine, and machines that share a workspace."""

import errno
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest
import torch
from filelock import FileLock
from helpers import until
from ranges import SMALL, Range, queued

import garmrec
from garmrec import GarmrecError, devices
from garmrec.catalog.catalog import Catalog
from garmrec.jobs import requests, worker
from garmrec.jobs.placement import Resources
from garmrec.presets import preset
from garmrec.training import loop, pipeline
from garmrec.training.session import Session
from garmrec.vision import features
from garmrec.workspace import atomic, runs


@pytest.fixture(autouse=True)
def shop(tmp_path):
    garmrec.import_catalog(Range(tmp_path / "shop").write(), "shop")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("victim", [0, 2], ids=["the leader", "a member"])
def test_no_process_outlives_a_killed_one(victim):
    run = garmrec.train("shop", preset="quick", epochs=5000, device="cpu", gpus=2, detach=True)
    leader = run.process()
    until(lambda: len(leader.children()) == 2)
    family = [leader, *leader.children()]
    family[victim].kill()
    until(lambda: all(map(has_ended, family)))
    assert (runs.get(run.id).state, runs.get(run.id).error) == ("failed", runs.KILLED)


def test_several_gpus_are_checked_and_wait_for_a_run_on_any_of_them(monkeypatch):
    monkeypatch.setattr(devices, "_gpu_ids", lambda: ["cuda:0", "cuda:1", "cuda:2"])
    monkeypatch.setattr(devices, "_tried", lambda gpu, here: devices.Device(gpu, "Card"))
    with pytest.raises(GarmrecError, match="4 GPUs, and this machine has 3"):
        requests.training("shop", resources=Resources(gpus=4))
    two = requests.training("shop", preset="quick", resources=Resources(gpus=2))
    assert "--device cuda --gpus 2" in requests.command(two)
    other = replace(queued("shop"), state="running")
    for device, is_in_the_way in (("cuda:1", True), ("cuda:2", False)):
        runs.save(replace(other, device=device))
        assert worker._someone_is_ahead(two) == is_in_the_way


def test_variants_side_by_side_compute_what_they_share_once(tmp_path, monkeypatch):
    photos, fitted, see, fit = [], [], features.see, loop.fit
    monkeypatch.setattr(features, "see", lambda own, *rest: photos.extend(own) or see(own, *rest))
    monkeypatch.setattr(
        loop, "fit", lambda task, *rest: fitted.append(task.part) or fit(task, *rest)
    )
    catalog, together = Catalog.open("shop"), threading.Barrier(2)

    def train(bits):
        settings = preset("quick").changed(SMALL | {"fhn.bits": bits})
        session = Session(torch.device("cpu"), tmp_path / "stages", shared=True)
        together.wait()
        pipeline.train(catalog, settings, session, parts=("fhn", "mf"))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(train, (16, 32)))
    assert len(photos) == len(catalog.items) and sorted(fitted) == ["fhn", "fhn", "mf"]


def test_a_run_on_another_machine_lives_while_it_holds_its_lock():
    run = runs.save(replace(queued("shop"), state="running", process_birth=-1.0))
    with FileLock(run.worker_lock):
        assert runs.get(run.id).state == "running"
        with pytest.raises(GarmrecError, match="on another machine"):
            garmrec.cancel(run.id)
    assert runs.get(run.id).state == "failed"


def test_a_file_that_another_machine_replaced_is_read_again():
    answers = [b"new", OSError(errno.ESTALE, "Stale file handle")]

    def read():
        if isinstance(answer := answers.pop(), OSError):
            raise answer
        return answer

    assert atomic.patiently(read) == b"new"
