import errno
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest
import torch
from helpers import until
from safetensors.torch import load_file

import garmrec
from garmrec.errors import GarmrecError
from garmrec.jobs import control, monitor, requests, worker
from garmrec.query import Query
from garmrec.report import replay
from garmrec.workspace import cases, runs

QUICK = {"preset": "quick", "device": "cpu"}


def weights(run):
    return load_file(run.folder / "weights.safetensors")


def test_runs_queue_and_cancel_and_a_double_click_starts_one(tiny):
    long = garmrec.train("tiny", epochs=5000, detach=True, **QUICK)
    assert garmrec.train("tiny", epochs=5000, detach=True, **QUICK).id == long.id
    short = garmrec.train("tiny", epochs=1, detach=True, **QUICK)
    until(lambda: monitor.curves(long))
    listed = {run["id"]: run for run in garmrec.list_runs("tiny")}
    assert (listed[long.id]["state"], listed[short.id]["state"]) == ("running", "queued")
    process = psutil.Process(listed[long.id]["pid"])
    assert garmrec.cancel(long.id).state == "cancelled"
    until(lambda: not process.is_running(), 5)
    control.wait(short.id)
    assert garmrec.load("tiny").run_id == tiny.run_id
    garmrec.activate(short.id)
    assert garmrec.load("tiny").run_id == short.id


def test_a_killed_run_fails_and_resumes_to_the_same_weights(tiny):
    run = garmrec.train("tiny", detach=True, **QUICK)
    until(lambda: "autoencoder" in monitor.curves(run))
    run.process().kill()
    until(lambda: runs.get(run.id).state == "failed", 10)
    assert garmrec.recommend(catalog="tiny", top="t001").outfits
    resumed, unbroken = weights(garmrec.resume(run.id)), weights(runs.get(tiny.run_id))
    assert all(torch.equal(resumed[name], unbroken[name]) for name in unbroken)
    assert monitor.log(run).count("fhn: loss") <= 9  # its epochs were not trained again


def test_cancel_ends_the_tree_but_spares_a_reused_id(tiny):
    script = (
        "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import time; "
        "time.sleep(60)'])"
    )
    parent = psutil.Popen([sys.executable, "-c", script])
    (child,) = until(parent.children)
    record = replace(requests.training("tiny", **QUICK), state="running", pid=parent.pid)
    runs.save(replace(record, process_birth=runs.birth(parent) - 60))
    with pytest.raises(GarmrecError, match="failed"):
        garmrec.cancel(record.id)
    assert parent.poll() is None
    runs.save(replace(record, process_birth=runs.birth(parent)))
    garmrec.cancel(record.id)
    assert parent.wait(5) != 0
    until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 5)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate"), "batch size"),
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (RuntimeError("No CUDA GPUs are available"), "GPU cannot be reached"),
    ],
)
def test_a_failure_has_a_plain_cause(tiny, monkeypatch, error, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(worker, "carry_out", fail)
    run = control.start(requests.training("tiny", **QUICK), here=True)
    with pytest.raises(GarmrecError, match=words):
        worker.execute(run)
    assert (runs.get(run.id).state, runs.get(run.id).error) == ("failed", worker.explain(error))


def test_a_missing_gpu_is_refused_before_a_run_exists(tiny):
    with pytest.raises(GarmrecError, match="no device 'cuda:9'"):
        garmrec.train("tiny", device="cuda:9")
    assert len(garmrec.list_runs("tiny")) == 1


def test_models_left_out_come_from_the_run_on_show(tiny):
    request = requests.training(
        "tiny", changes={"fhn.bits": 32, "fhn.epochs": 2}, models=["fhn"], device="cpu"
    )
    assert "--models fhn" in requests.command(request)
    new, old = (
        weights(worker.execute(control.start(request, here=True))),
        weights(runs.get(tiny.run_id)),
    )
    assert all(
        torch.equal(new[name], old[name]) for name in old if name.startswith(("autoencoder", "mf"))
    )
    assert garmrec.load("tiny", run=request.id).recommend("t001").ranked


def test_a_setting_that_would_have_no_effect_is_refused(tiny):
    for changes in ({"autoencoder.epochs": 3}, {"mirror": True}, {"backbone": "dinov2"}):
        with pytest.raises(GarmrecError, match=f"{next(iter(changes))} would have no effect"):
            requests.training("tiny", changes=changes, models=["fhn"], **QUICK)
    as_on_show = {"autoencoder.epochs": 8, "epochs": 2}
    assert requests.training("tiny", changes=as_on_show, models=["fhn"], **QUICK).base
    with pytest.raises(GarmrecError, match="fit_valid does not go"):
        requests.sweep("tiny", "bits", changes={"fit_valid": True}, **QUICK)


def test_a_second_name_is_a_second_run(tiny):
    def started(name):
        return control.start(requests.training("tiny", name=name, **QUICK), here=True)

    first, second = started("First"), started("Second one")
    assert (first.name, second.name) == ("First", "Second one")
    assert started("First").id == first.id and started(None).id in (first.id, second.id)
    assert "'--name=Second one'" in requests.command(second)


def test_deleting_a_run_loses_no_note(tiny):
    case = cases.save(
        cases.Case(
            tiny.catalog.manifest.uid, tiny.run_id, "Title", Query.of(top="t001"), note="Keep me"
        )
    )
    assert cases.using(tiny.run_id) == [case]
    control.delete(tiny.run_id)
    assert "Keep me" in replay.slide(cases.listed()[0])


def test_two_processes_train_as_well_as_one(tiny, home):
    for cached in (home / "cache").glob("features-*"):
        cached.unlink()
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    done = subprocess.run(
        [*torchrun, "-m", "garmrec", "train", "tiny", "--preset=quick", "--device=cpu"],
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("finished in") == 1
    together, alone = garmrec.list_runs("tiny")
    two, one = (
        {s.metric: s.value for s in garmrec.evaluate("tiny", run=r["id"]) if s.method == "garmrec"}
        for r in (together, alone)
    )
    assert two["auc_matched"] == pytest.approx(one["auc_matched"], abs=0.04)
    assert two["recall@10"] == pytest.approx(one["recall@10"], abs=0.1)
