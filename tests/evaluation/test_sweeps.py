import shutil

import pytest
from helpers import ROOT

from garmrec.evaluation.sweeps import experiments, results
from garmrec.jobs import control, requests, worker
from garmrec.report import experiment_charts
from garmrec.training import code_version, loop, losses, pipeline
from garmrec.workspace import catalogs

#: Models that train in a moment, for tests of a sweep's workings.
BRIEF = {"epochs": 1, "fhn.epochs": 1, "fhn.hidden": 16, "memory.epochs": 1, "blend.folds": 0}


def swept(name, changes=None, **options):
    changes = {"autoencoder.epochs": 1, "fhn.epochs": 12} | (changes or {})
    request = requests.sweep("tiny", name, preset="quick", changes=changes, device="cpu", **options)
    return results.read(worker.execute(control.start(request, here=True)))


@pytest.mark.parametrize("name", [name for name in experiments.EXPERIMENTS if name != "folds"])
def test_no_chart_of_the_sample_is_empty(name):
    (run,) = results.sweeps(catalogs.manifest("sample"), name)
    charts = experiment_charts.of(name, results.read(run))
    assert len(charts) >= 2
    assert all(chart.reading and chart.figure.data and len(chart.table) > 1 for chart in charts)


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


def test_an_edited_loss_gives_new_numbers_and_the_old_cache_goes(tiny, home, tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "garmrec", tmp_path / "garmrec")
    monkeypatch.setattr(code_version, "_PACKAGE", package)
    monkeypatch.setitem(
        experiments.EXPERIMENTS,
        "bits",
        experiments.Experiment("One", "codes", [experiments.Variant("FHN", {})]),
    )

    def auc():
        monkeypatch.setattr(code_version, "DIGEST", code_version._digest())  # as a new process does
        table = swept("bits").set_index(["method", "metric"])
        return table["value"]["garmrec", "auc_matched"]

    before, loss = auc(), losses.batch_ranking_loss
    cached = set(home.glob("cache/sweeps/*/*/*"))
    monkeypatch.setattr(losses, "batch_ranking_loss", lambda scores, rows: loss(-scores, rows))
    (package / "ui" / "navigation.py").write_text("# A page is edited, which trains nothing.")
    assert auc() == before
    (package / "training" / "losses.py").write_text("# The loss is edited.")
    assert auc() < 0.5 < before
    assert cached and not any(path.exists() for path in cached)


def test_five_folds_hold_out_each_top_once_and_never_see_the_test_split(tiny, monkeypatch):
    trained_on, train = [], pipeline.train

    def spy(catalog, *rest, **options):
        trained_on.append(catalog)
        return train(catalog, *rest, **options)

    monkeypatch.setattr(pipeline, "train", spy)
    table = swept("folds", BRIEF, split="test")
    held = [top for catalog in trained_on for top in catalog.split("valid")["top"].unique()]
    assert sorted(held) == sorted(tiny.catalog.split("train", "valid")["top"].unique())
    for catalog in trained_on:
        assert set(catalog.split("train")["top"]) == set(held) - set(catalog.split("valid")["top"])
    own = table.query("method == 'garmrec' and metric == 'recall@10'")
    assert own["x"].tolist() == [0, 1, 2, 3, 4]
    (pooled,) = results.over_seeds("folds", own).itertuples()
    assert (pooled.value, pooled.cases) == (pytest.approx(own["value"].mean()), own["cases"].sum())
    assert experiment_charts.of("folds", table)


@pytest.mark.downloads
def test_backbones_are_set_against_dinov2_and_their_cost(tiny, monkeypatch):
    whole = experiments.EXPERIMENTS["backbones"]
    reference_alone = whole._replace(variants=whole.variants[:1])
    monkeypatch.setitem(experiments.EXPERIMENTS, "backbones", reference_alone)
    table = swept("backbones", BRIEF)  # the quick preset's own backbone, `none`, joins in
    got = table.set_index(["metric", "method", "series"])["value"].sort_index()
    auc, cost = got["auc_matched"], got["ms_per_photo", "garmrec"]
    gap = auc["garmrec", "none"] - auc["garmrec", "dinov2"]
    assert auc["difference", "none"] == pytest.approx(gap) != 0
    assert 0 < cost["none"] < cost["dinov2"]
    assert len(experiment_charts.of("backbones", table)) == 6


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
