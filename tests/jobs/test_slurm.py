"""Runs on Slurm, with its programs faked. test_real_slurm.py uses a cluster."""

import os
import signal
import sys
from types import SimpleNamespace

import psutil
import pytest
from fake_slurm import FakeSlurm, forget_answers, has_ended
from helpers import until, write
from ranges import SMALL, Range, trained
from streamlit.testing.v1 import AppTest

import garmrec
from garmrec import GarmrecError
from garmrec.cli import main
from garmrec.evaluation.sweeps import experiments, results, runner
from garmrec.jobs import cluster, control, placement, requests, worker
from garmrec.model.item_reader import ItemReader
from garmrec.slurm import partitions, queue
from garmrec.workspace import runs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no Slurm")
ON_SLURM = {"preset": "quick", "settings": SMALL, "on": "slurm", "detach": True}


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    garmrec.import_catalog(Range(tmp_path / "shop").write(), "shop")
    yield FakeSlurm(tmp_path / "slurm", monkeypatch)
    forget_answers(monkeypatch)


@pytest.fixture
def on_node(slurm, monkeypatch):
    """Do a job's task in this process, as if these signals had come."""

    def launch(run, share, should_stop):
        if should_stop():
            return False
        worker._take_part(run, share, 0, None)
        return True

    def do(run, *signals, index=None, share=()):
        with monkeypatch.context() as patch:
            patch.setattr(worker, "launch", launch)
            patch.setattr(cluster, "_Signals", lambda: SimpleNamespace(received=lambda: {*signals}))
            patch.setenv("SLURM_JOB_ID", run.slurm.id)
            if index is not None:
                patch.setenv("SLURM_ARRAY_JOB_ID", run.slurm.id)
                patch.setenv("SLURM_ARRAY_TASK_ID", str(index))
            cluster.task(run.id, list(share))

    return do


def sent(**options):
    return garmrec.train("shop", **ON_SLURM | options)


def state(run):
    return runs.get(run.id).state


def test_the_script_asks_for_what_was_chosen_and_the_next_remembers_it(slurm, monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "main")
    monkeypatch.setenv("SBATCH_ACCOUNT", "ours")
    first = sent(partition="gpu", gpus=4, time="1h30m", name="$(reboot)\n#SBATCH --exclusive")
    wanted = {"partition": "gpu", "gpus-per-node": "4", "time": "90", "cpus-per-task": "16"}
    assert slurm.asked(first).items() >= (wanted | {"requeue": "", "nodes": "1"}).items()
    assert "reboot" not in slurm.script(first)
    passed = (slurm.folder / "1.env").read_text()
    assert "SBATCH_ACCOUNT=ours" in passed and "SBATCH_PARTITION" not in passed
    assert slurm.asked(sent(epochs=2, settings={})).items() >= wanted.items()
    assert "gpus-per-node" not in slurm.asked(sent(partition="main"))
    assert slurm.asked(sent(partition="gpu"))["gpus-per-node"] == "1"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--on slurm --partition x;y", "no partition 'x;y'. It has: main, gpu."),
        (
            "--on slurm --partition gpu --gpus 8",
            "8 GPUs, and the nodes of the partition gpu have up",
        ),
        ("--on slurm --gpus 1", "the partition main have none"),
        ("--on slurm", "Slurm refused the job: Invalid account."),
        ("--on slurm --partition gpu --time 1-0", "allows 2h at most"),
        ("--on slurm --time soon", "no time limit"),
        ("--on slurm --cpus 17", "have up to 16"),
        ("--on slurm --device cuda:1", "Slurm picks the GPUs"),
        ("--on slurm --partition gpu --gpu-type h100", "type 'h100'. It names: a100, v100."),
        ("--on slurm --partition gpu --gpus 0 --gpu-type a100", "a run on the CPU"),
        ("--gpu-type a100", "go with --on slurm"),
        ("--partition gpu", "go with --on slurm"),
        ("--gpus -1", "from 0 to 64"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing(slurm, home, capsys, options, words):
    slurm.fail("sbatch", "sbatch: error: Invalid account\n")
    assert main(["train", "shop", "--preset=quick", *options.split()]) == 1
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1) and words in err
    assert not [*home.glob("runs/*"), *home.glob("slurm.json")]


def test_a_gpu_type_is_asked_for_and_kept_by_a_resume(slurm):
    run = sent(partition="gpu", gpus=2, gpu_type="a100")
    assert slurm.asked(run)["gpus-per-node"] == "a100:2"
    assert "--gpu-type a100" in requests.command(run)
    for options, asked in (({}, "a100:2"), ({"gpu_type": "v100"}, "v100:2")):
        garmrec.cancel(run.id)
        assert slurm.asked(garmrec.resume(run.id, detach=True, **options))["gpus-per-node"] == asked


def test_a_job_is_followed_on_the_cluster_that_it_was_sent_to(slurm, monkeypatch):
    monkeypatch.setenv("SBATCH_CLUSTERS", "far,near")
    with pytest.raises(GarmrecError, match="must name one cluster"):
        sent()
    monkeypatch.setenv("SBATCH_CLUSTERS", "far")
    run = sent()
    assert slurm.calls("sinfo --clusters=far") == slurm.calls("sinfo")
    monkeypatch.delenv("SBATCH_CLUSTERS")  # as in another terminal
    forget_answers(monkeypatch)
    assert runs.get(run.id).slurm.reason == "Priority"
    garmrec.cancel(run.id)
    assert "CANCELLED" in (slurm.folder / "queue-far").read_text()
    assert slurm.asked(garmrec.resume(run.id, detach=True))["clusters"] == "far"


def test_what_is_missing_is_named(slurm, monkeypatch):
    monkeypatch.setattr(placement, "find_spec", lambda name: None)
    with pytest.raises(GarmrecError, match=r"needs submitit.*\[slurm\]"):
        sent()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(GarmrecError, match="sbatch is not on this machine's PATH"):
        sent()


def test_time_limits_are_read_as_slurm_reads_them():
    forms = {"90": 90, "1:30": 2, "4:00:00": 240, "1-12": 2160, "1-0:30": 1470, "1d2h3m": 1563}
    assert {form: partitions.minutes(form) for form in forms} == forms
    assert all(partitions.minutes(partitions.written(n)) == n for n in forms.values())


def test_a_queued_job_has_its_reason_and_blocks_only_what_it_should(slurm):
    run = sent()
    assert sent().id == run.id and len(slurm.calls("sbatch")) == 1
    (listed,) = garmrec.list_runs("shop")
    assert listed.items() >= {"state": "queued", "reason": "Priority", "slurm_job": "1"}.items()
    with pytest.raises(GarmrecError, match="Cancel the run first"):
        control.delete(run.id)
    with pytest.raises(GarmrecError, match="still going"):
        garmrec.delete_catalog("shop")
    slurm.set("1", "RUNNING")
    assert (state(run), trained("shop").state) == ("running", "done")
    assert garmrec.cancel(run.id).state == "cancelled"
    assert slurm.calls("scancel") == [f"scancel --name=garmrec-{run.id} 1"]


@pytest.mark.parametrize(
    ("ending", "becomes", "words"),
    [
        ("CANCELLED", "cancelled", ""),
        ("OUT_OF_MEMORY", "failed", "more memory"),
        ("NODE_FAIL", "failed", "node failed"),
        ("FAILED", "failed", "see the workspace"),
        ("COMPLETED", "failed", "one of its tasks"),
        (None, "failed", "no longer says why"),
    ],
)
def test_a_job_that_wrote_nothing_ends_as_slurm_says(slurm, monkeypatch, ending, becomes, words):
    run = sent()
    slurm.set("1", ending)
    seen = runs.get(run.id)
    assert seen.state == becomes and words in seen.error
    slurm.set("1", None)
    forget_answers(monkeypatch)
    asked = slurm.calls("squeue")
    assert runs.get(run.id) == seen and slurm.calls("squeue") == asked
    again = garmrec.resume(run.id, time="8h", detach=True)
    assert (again.slurm.id, state(run), slurm.asked(again)["time"]) == ("2", "queued", "480")


def test_one_answer_serves_many_looks_but_not_a_newer_job(slurm, monkeypatch):
    monkeypatch.setattr(queue, "FRESH_SECONDS", 600)
    first = sent()
    assert state(first) == "queued"
    second = sent(time=5)
    assert {state(run) for run in (first, second) * 10} == {"queued"}
    assert len(slurm.calls("squeue")) == 2


def test_a_silent_slurm_kills_no_run_and_no_run_gets_two_workers(slurm, on_node):
    run = sent()
    slurm.fail("squeue")
    seen = runs.get(run.id)
    assert seen.state == "queued" and "Unable to contact" in seen.slurm.problem
    with pytest.raises(GarmrecError, match="nothing to resume"):
        garmrec.resume(run.id)
    garmrec.cancel(run.id)  # Slurm does not hear of it
    with pytest.raises(GarmrecError, match="Unable to contact"):
        garmrec.resume(run.id)
    on_node(run)
    assert state(run) == "cancelled"
    slurm.mend("squeue")
    garmrec.resume(run.id, detach=True)
    until(lambda: runs.get(run.id).slurm.reason == "Priority")
    on_node(run)  # the first job again
    assert state(run) == "queued" and len(slurm.calls("scancel")) == 1


def test_another_cluster_does_not_take_the_job_for_dead(slurm, monkeypatch):
    run = sent()
    slurm.set("1", None)
    write(slurm.folder / "config", "ClusterName = two\n")
    forget_answers(monkeypatch)
    assert state(run) == "queued"


@pytest.mark.parametrize(
    ("shown", "requeues"),
    [
        ("JobState=COMPLETING Reason=None Restarts=0 PreemptTime=None", False),  # a cancel
        ("JobState=COMPLETING Reason=None Restarts=1 PreemptTime=2026-01-01T00:00:00", False),
        ("JobState=COMPLETING Reason=None Restarts=0 PreemptTime=2026-01-01T00:00:00", True),
        ("JobState=COMPLETING Reason=TimeLimit Restarts=0 PreemptTime=None", True),
        ("JobState=RUNNING Reason=None Restarts=0", True),
    ],
)
def test_a_job_that_is_told_to_end_queues_again_only_if_it_must(slurm, on_node, shown, requeues):
    write(slurm.folder / "job", shown)
    on_node(sent(), signal.SIGTERM)
    assert slurm.calls("scontrol requeue") == ["scontrol requeue 1"] * requeues


def test_a_limit_too_short_for_an_epoch_does_not_queue_for_ever(slurm, on_node):
    run = sent(time=1)
    on_node(run, signal.SIGUSR2)
    on_node(run, signal.SIGUSR2)
    with pytest.raises(GarmrecError):
        on_node(run, signal.SIGUSR2)
    slurm.set("1", "FAILED")
    assert f"garmrec resume {run.id} --time 4m" in runs.get(run.id).error
    assert len(slurm.calls("scontrol requeue")) == 2


def test_the_script_trains_in_two_processes_after_a_requeue_and_packs(slurm, tmp_path, monkeypatch):
    run = sent(device="cpu", gpus=2)
    job = slurm.start(run)
    family = psutil.Process(job.pid).children
    until(lambda: len(family(recursive=True)) == 4)  # the task, its resource tracker and the two
    warned = family(recursive=True)
    for process in warned:
        os.kill(process.pid, signal.SIGUSR2)
    assert job.wait(60) == 0
    until(lambda: all(map(has_ended, warned)))
    assert slurm.calls("scontrol requeue") == ["scontrol requeue 1"]
    slurm.set("1", "PENDING", "BeginTime")
    assert runs.get(run.id).activity.startswith("Queued on Slurm: BeginTime")
    assert slurm.start(run).wait(120) == 0
    assert state(run) == "done" and garmrec.load("shop").run_id == run.id
    garmrec.pack("shop", out=tmp_path / "shop.garmrec")
    monkeypatch.setenv("GARMREC_HOME", str(tmp_path / "elsewhere"))
    garmrec.unpack(tmp_path / "shop.garmrec")
    moved = runs.get(run.id)
    assert (moved.slurm, moved.processes) == (None, 2) and not (moved.folder / "slurm").exists()


def test_a_sweep_is_an_array_and_a_resume_sends_only_what_failed(slurm, on_node, monkeypatch):
    three = [experiments.Variant("FHN", {"fhn.bits": bits}, bits) for bits in (16, 32, 64)]
    experiment = experiments.Experiment("Three", "codes", three)
    monkeypatch.setitem(experiments.EXPERIMENTS, "bits", experiment)
    run = garmrec.sweep("shop", "bits", **ON_SLURM)
    assert slurm.asked(run)["array"] == "0-2%3"
    on_node(run, index=2, share=[2])
    monkeypatch.setattr(
        ItemReader, "_seen", lambda self, rows, view: [] if not len(rows) else 1 / 0
    )
    with monkeypatch.context() as patch, pytest.raises(GarmrecError, match="out of memory"):
        patch.setitem(runner.MEASURES, "codes", lambda trial: bytearray(2**62))
        on_node(run, index=1, share=[1])
    slurm.set("1_2", "COMPLETED")
    slurm.set("1_1", "FAILED")
    assert state(run) == "queued"
    on_node(run, index=0, share=[0])
    slurm.set("1_0", "COMPLETED")
    failed = runs.get(run.id)
    assert (failed.state, failed.stage) == ("failed", "2 of 3 models done")
    assert "out of memory" in failed.error
    assert results.read(run)["x"].unique().tolist() == [16, 64]
    again = garmrec.resume(run.id, detach=True)
    assert "array" not in slurm.asked(again)
    on_node(again, share=[1])
    assert state(run) == "done" and results.read(run)["x"].unique().tolist() == [16, 32, 64]
    in_pairs = slurm.asked(garmrec.sweep("shop", "bits", partition="gpu", gpus=2, **ON_SLURM))
    assert (in_pairs["array"], in_pairs["gpus-per-node"]) == ("0-1%2", "2")


def test_the_form_offers_slurm_only_while_it_is_usable(slurm, monkeypatch):
    def form():
        import streamlit as st

        from garmrec.ui import device_form

        st.session_state["chosen"] = device_form.choose()

    sent(partition="gpu", gpus=2, time=45)
    # AppTest leaves its script as __main__, which later tests' child processes would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    page = AppTest.from_function(form, default_timeout=60).run()
    page.selectbox[0].set_value("slurm").run()
    assert page.session_state["chosen"] == ("auto", placement.Resources(2, "slurm", "gpu", "45m"))
    page.selectbox[2].set_value("v100").run()
    assert page.session_state["chosen"][1].gpu_type == "v100"
    slurm.fail("sinfo")
    forget_answers(monkeypatch)
    page.run()
    assert "Slurm cluster" not in page.selectbox[0].options
    assert "Unable to contact" in page.caption[-1].value
