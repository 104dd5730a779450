"""A run's several processes on this machine, and machines that share a workspace."""

import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from fake_slurm import has_ended
from filelock import FileLock
from helpers import until
from ranges import SMALL, Range, queued

import garmrec
from garmrec import GarmrecError, devices
from garmrec.catalog.catalog import Catalog
from garmrec.jobs import distributed, requests, worker
from garmrec.jobs.placement import Resources
from garmrec.presets import preset
from garmrec.training import loop, pipeline
from garmrec.training.session import Session
from garmrec.vision import features
from garmrec.workspace import atomic, runs


@pytest.fixture(autouse=True)
def shop(tmp_path):
    garmrec.import_catalog(Range(tmp_path / "shop").write(), "shop")


@pytest.mark.parametrize(
    ("victim", "is_training"),
    [(0, False), (0, True), (-1, True)],
    ids=["the leader while they load", "the leader", "a member"],
)
def test_no_process_outlives_a_killed_one(victim, is_training):
    run = garmrec.train("shop", preset="quick", epochs=5000, device="cpu", gpus=2, detach=True)
    leader = run.process()
    until(lambda: len(leader.children()) == 3)  # the first is Python's resource tracker
    if is_training:
        until(lambda: runs.get(run.id).stage != "Starting")
    family = [leader, *sorted(leader.children(), key=lambda child: child.create_time())]
    family[victim].kill()
    until(lambda: all(map(has_ended, family)))
    assert (runs.get(run.id).state, runs.get(run.id).error) == ("failed", runs.KILLED)


def test_the_first_process_that_fails_gives_the_cause():
    run = queued("shop", resources=Resources(gpus=2))
    with pytest.raises(GarmrecError, match="^There is no run 'gone'"):
        worker.execute(replace(run, base="gone"))
    assert runs.get(run.id).state == "failed" and "_take_part" in run.log.read_text()


@pytest.mark.parametrize(("bound_to", "said", "threads"), [(4, "16", "2"), (16, "6", "3")])
def test_the_processes_share_the_cores_that_slurm_gives(monkeypatch, bound_to, said, threads):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", said)
    monkeypatch.setattr(os, "process_cpu_count", lambda: bound_to)
    assert distributed._environment(2)["OMP_NUM_THREADS"] == threads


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
