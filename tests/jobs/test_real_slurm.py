"""Runs on a real cluster, if `sinfo` answers. Its nodes must see pytest's temporary folder."""

import subprocess

import pytest
import torch
from helpers import until
from ranges import SMALL, Range
from safetensors.torch import load_file

import garmrec
from garmrec import GarmrecError
from garmrec.evaluation.sweeps import results
from garmrec.jobs import control, monitor, placement
from garmrec.slurm import call, queue
from garmrec.workspace import runs

ON_CPU = {"preset": "quick", "device": "cpu"}


@pytest.fixture(scope="module")
def cluster():
    try:
        placement.usual()
    except GarmrecError as error:
        pytest.skip(str(error))


@pytest.fixture(autouse=True)
def shop(cluster, home, tmp_path, monkeypatch):
    monkeypatch.setattr(queue, "FRESH_SECONDS", 1)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # so that a job computes as a local run does
    garmrec.import_catalog(Range(tmp_path / "shop").write(), "shop")
    yield
    for run in runs.listed():
        if run.live:
            garmrec.cancel(run.id)


def epochs_done(run):
    return monitor.log(run, 10_000).count("autoencoder: loss")


def wait_for_an_epoch(run):
    before = epochs_done(run)
    until(lambda: epochs_done(run) > before, 240)


def test_a_job_goes_on_after_a_time_limit_and_a_requeue_as_if_unbroken():
    options = ON_CPU | {"settings": SMALL | {"autoencoder.epochs": 80}, "gpus": 2}
    run = garmrec.train("shop", on="slurm", detach=True, **options)
    for interruption in (["scancel", "--signal=USR2"], ["scontrol", "requeue"]):
        wait_for_an_epoch(run)
        subprocess.run([*interruption, run.slurm.id], check=True)
        until(lambda: runs.get(run.id).slurm.reason == "BeginTime")
        assert runs.get(run.id).state == "queued"
        # Slurm holds a requeued job back for two minutes.
        call("scontrol", "update", f"JobId={run.slurm.id}", "StartTime=now+2")
    done, unbroken = control.wait(run.id), garmrec.train("shop", **options)
    ours, theirs = (load_file(one.folder / "weights.safetensors") for one in (done, unbroken))
    assert all(torch.equal(ours[name], theirs[name]) for name in theirs)
    assert epochs_done(run) <= 82


def test_a_job_is_cancelled_from_outside_resumed_and_cancelled_from_here():
    settings = SMALL | {"autoencoder.epochs": 5000}
    run = garmrec.train("shop", on="slurm", detach=True, settings=settings, **ON_CPU)
    wait_for_an_epoch(run)
    call("scancel", run.slurm.id)
    until(lambda: runs.get(run.id).state == "cancelled")
    again = garmrec.resume(run.id, detach=True)
    wait_for_an_epoch(again)
    garmrec.cancel(run.id)
    until(lambda: all(task.has_ended for task in queue.present(again.slurm.in_queue(again.folder))))
    assert runs.get(run.id).state == "cancelled"


def test_an_array_that_exports_nothing_gives_the_table_of_a_local_sweep(home, monkeypatch):
    monkeypatch.setenv("SBATCH_EXPORT", "NONE")
    options = ON_CPU | {"settings": SMALL, "seeds": 1}
    array = garmrec.sweep("shop", "bits", on="slurm", **options)
    assert len(queue.present(array.slurm.in_queue(array.folder))) == 5
    for cached in home.glob("cache/sweeps/*/*/*"):
        cached.unlink()
    local = garmrec.sweep("shop", "bits", gpus=2, **options)
    ours, theirs = (results.read(one).query("metric != 'search_ms'") for one in (array, local))
    assert len(ours) and ours.equals(theirs)


def test_more_gpus_than_a_node_has_are_refused(home):
    with pytest.raises(GarmrecError, match="asks for 64 GPUs"):
        garmrec.train("shop", preset="quick", on="slurm", gpus=64)
    assert not list(home.glob("runs/*"))
