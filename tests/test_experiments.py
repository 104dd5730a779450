import pytest

from garmrec.experiments import definitions, results
from garmrec.jobs import control, requests, worker
from garmrec.report import experiment_charts
from garmrec.store import catalogs
from garmrec.training import loop


def swept(name, **options):
    changes = {"autoencoder.epochs": 1, "fhn.epochs": 12}
    request = requests.sweep("tiny", name, preset="quick", changes=changes, device="cpu", **options)
    return results.read(worker.execute(control.start(request, here=True)))


@pytest.mark.parametrize("name", [name for name in definitions.EXPERIMENTS if name != "folds"])
def test_no_chart_of_the_sample_is_empty(name):
    (run,) = results.sweeps(catalogs.manifest("sample"), name)
    charts = experiment_charts.of(name, results.read(run))
    assert len(charts) >= 2
    assert all(chart.reading and chart.figure.data and len(chart.table) > 1 for chart in charts)


def test_ten_likes_close_most_of_the_gap():
    (run,) = results.sweeps(catalogs.manifest("sample"), "likes")
    got = results.read(run).set_index(["metric", "series", "x"])["value"]
    for metric, share in (("mf_auc", 0.5), ("fhn_auc", 0.7)):
        none, full = got[metric, "No profile", 0], got[metric, "Full training", 0]
        assert got[metric, "Built from likes", 10] - none >= share * (full - none) > 0


def test_a_sweep_reuses_what_is_unchanged(tiny, monkeypatch):
    first = swept("bits", seeds=1)
    sizes = first[first["metric"] == "bytes_per_item"]
    assert sizes["value"].tolist() == (sizes["x"] / 8).tolist() == [2, 4, 8, 16, 32]
    fitted, fit = [], loop.fit
    monkeypatch.setattr(
        loop, "fit", lambda task, *rest: fitted.append(task.data.settings.seed) or fit(task, *rest)
    )
    second = swept("bits", seeds=2)
    assert fitted == [1] * 5
    assert second[second["seed"] == 0].equals(first)


def test_random_memories_have_the_controllers_sizes(tiny):
    table = swept("memory")
    sizes = (
        table[table["metric"] == "entries"]
        .pivot(index="x", columns="series", values="value")
        .drop(1)
    )
    assert sizes["Controller"].tolist() == sizes["Random"].tolist()


def test_the_rivals_learn(tiny):
    table = swept("rivals", split="test")
    got = table[table["metric"] == "auc_matched"].set_index("method")["value"]
    assert (got[["SiameseNet", "Bi-LSTM", "CSN", "GP-BPR", "GP-BPR, no user"]] > 0.58).all()


def test_likes_help_users_whom_the_model_never_met(tiny):
    got = swept("likes", split="test").set_index(["metric", "series", "x"])["value"]
    assert got["mf_auc", "Built from likes", 20] > got["mf_auc", "No profile", 0] + 0.08
