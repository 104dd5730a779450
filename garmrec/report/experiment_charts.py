"""The charts of each experiment, from its table of results."""

from collections.abc import Callable

import pandas as pd
import plotly.graph_objects as go

from garmrec.evaluation.sweeps import results
from garmrec.evaluation.sweeps.experiments import REFERENCE_BACKBONE
from garmrec.recommender.baselines import BASELINES
from garmrec.report import metric_names
from garmrec.report.charts import PALETTE, Chart, dots, lines

_INTERVAL = ("low", "high")
_BARS = "Bars are 95% intervals; where they overlap, the gap may be chance."
_PAIRED_BARS = "Bars are paired 95% intervals; where one crosses zero, the gap may be chance."
NAMES = {
    **metric_names.MEANINGS,
    "pool_recall": "The bottom really worn is among the candidates",
    "accuracy@10": "A bottom of the right category and colour is among the ten best bottoms",
    "auc_matched": "A real outfit outscores a shuffled one (AUC, matched)",
    "ndcg_matched": "Real outfits come before shuffled ones (NDCG, matched)",
    "fitb_matched": "The missing piece is picked out of four (fill in the blank)",
    "auc_users": "A user's outfit outscores another user's (AUC)",
    "bytes_per_item": "Bytes per item",
    "search_ms": "Milliseconds per search",
    "mf_auc": "Own bottoms outscore others' (MF, AUC)",
    "fhn_auc": "Own outfits outscore others' (FHN, AUC)",
}


def of(name: str, table: pd.DataFrame) -> list[Chart]:
    """The charts that the table has numbers for."""
    table = results.over_seeds(name, table)
    return [chart for chart in _CHARTS[name](table) if len(chart.table)]


def _axis(metric: str) -> str:
    """A meaning that is too long for an axis stands in the chart's title."""
    return NAMES[metric] if len(NAMES[metric]) <= 30 else metric


def _only(table: pd.DataFrame, metric: str, *methods: str) -> pd.DataFrame:
    return table[(table["metric"] == metric) & (table["method"].isin(methods) if methods else True)]


def _cases(rows: pd.DataFrame) -> str:
    """How many cases the rows rest on, if they were counted."""
    fewest, most = rows["cases"].min(), rows["cases"].max()
    if not most > 0:
        return ""
    span = f"{fewest:,.0f} to " if fewest < most else ""
    return f" Of {span}{most:,.0f} {'case' if most == 1 else 'cases'}."


def _estimates(
    title: str, reading: str, figure: go.Figure, rows: pd.DataFrame, bars: str = _BARS
) -> Chart:
    """A chart that says what it rests on, and speaks only of the bars that it has."""
    missing = rows["low"].isna()
    if missing.all():
        bars = "There are too few independent cases for intervals, so any gap may be chance."
    elif missing.any():
        bars += " A point without a bar has too few independent cases for one."
    return Chart(title, f"{reading}{_cases(rows)} {bars}", figure, rows)


def _compared(table: pd.DataFrame, metric: str, label: str, reading: str) -> Chart:
    own = _only(table, metric)
    return _estimates(NAMES[metric], reading, dots(own, label, _axis(metric)), own)


def _ranking(table: pd.DataFrame) -> list[Chart]:
    shown = table[table["method"].isin(["garmrec", "simulated-profile", "no-profile", *BASELINES])]
    readings = {
        "accuracy": (
            "Accuracy@K",
            "How often the first K hold a bottom of the true category and colour. A fixed, "
            "varied list does well on this without looking at the top.",
        ),
        "map": (
            "mAP@K",
            "How early in the first K the bottoms of the true category and colour come. "
            "Higher is earlier.",
        ),
        "recall": (
            "Recall@K",
            "How often the first K hold the very bottom that was worn. Variety alone does "
            "not help here.",
        ),
    }
    found = []
    for metric, (title, reading) in readings.items():
        own = shown[shown["metric"].str.startswith(f"{metric}@")]
        own = own.assign(k=own["metric"].str.split("@").str[-1].astype(int))
        figure = lines(own, "k", "value", "method", titles=("K", title), band=_INTERVAL)
        found.append(_estimates(title, reading, figure, own))
    reading = (
        "Each `no-` row is the product without that part, so its distance from the top row is "
        "what the part adds."
    )
    outfits, bottoms = (
        [_compared(table, metric, "method", reading) for metric in metrics]
        for metrics in (
            ("outfit_recall@10", "shoes_recall@10", "exposure@10"),
            ("accuracy@5", "recall@10", "auc_matched"),
        )
    )
    return outfits + found + bottoms


def _memory(table: pd.DataFrame) -> list[Chart]:
    lead = _only(table, "pool_recall", "difference")
    lead = lead.assign(size=[f"Up to {share:.0%} of the pairs" for share in lead["x"]])
    table = table[table["method"] == "garmrec"]
    growth = table[table["metric"].str.startswith("entries_after:") & (table["series"] != "Random")]
    labels = [
        f"Controller, up to {x:.0%}" if s == "Controller" else "Writing everything"
        for s, x in zip(growth["series"], growth["x"], strict=True)
    ]
    growth = growth.assign(
        seen=growth["metric"].str.split(":").str[-1].astype(int), setting=labels
    )[["setting", "seen", "value"]]
    reading = (
        "Writing everything is the diagonal. A controller's curve flattens as new pairs repeat "
        "what it can already recall."
    )
    found = [
        Chart(
            "Memory growth",
            reading,
            lines(growth, "seen", "value", "setting", titles=("Pairs seen", "Entries")),
            growth,
        )
    ]
    sizes = _only(table, "entries")[["series", "x", "value"]].rename(columns={"value": "entries"})
    reading = (
        "How much more often the true bottom reaches the pool than with a random memory of the "
        "same size. Above zero is a lead."
    )
    title = "The controller's lead"
    found.append(_estimates(title, reading, dots(lead, "size", title), lead, _PAIRED_BARS))
    for metric in ("pool_recall", "accuracy@5", "recall@10"):
        own = _only(table, metric).merge(sizes).round({"entries": 0})
        figure = lines(
            own,
            "entries",
            "value",
            "series",
            titles=("Entries in memory", _axis(metric)),
            band=_INTERVAL,
            log=True,
        )
        reading = (
            "The controller earns its place where it lies above a random memory of the same size."
        )
        found.append(_estimates(f"{NAMES[metric]}, by memory size", reading, figure, own))
    return found


def _bits(table: pd.DataFrame) -> list[Chart]:
    readings = {
        "auc_matched": "How often a real outfit outscores a shuffled one; 0.5 is chance.",
        "ndcg_matched": (
            "How near the top real outfits stand among ten times as many shuffled ones; about "
            "0.28 is chance."
        ),
        "fitb_matched": "How often the missing piece is picked from four; 0.25 is chance.",
        "bytes_per_item": "What one item's code takes to store.",
        "search_ms": "The median time to find the ten best outfits, where the sweep ran.",
    }
    found = []
    for metric, reading in readings.items():
        own = _only(table, metric, "garmrec").rename(columns={"x": "bits"})
        figure = lines(
            own,
            "bits",
            "value",
            "series",
            titles=("Bits", _axis(metric)),
            band=("least", "most"),
            log=True,
        )
        if metric != "bytes_per_item":
            has_bars = own["seeds"].max() > 1
            spread = "Bars span the seeds." if has_bars else "One seed, so any gap may be chance."
            reading += f"{_cases(own)} {spread}"
        figure.update_layout(showlegend=False, height=280)
        found.append(Chart(NAMES[metric], reading, figure, own))
    return found


def _fhn(table: pd.DataFrame) -> list[Chart]:
    simulated = table["method"].eq("simulated-profile").any()
    plain = table[table["series"] == "Default"]
    dropped = [
        plain[plain["method"].isin(methods)].assign(series=f"{term} dropped after training")
        for term, methods in (
            ("Match", ["taste-only", "simulated-taste-only"]),
            ("Taste", ["garmrec" if simulated else "no-profile"]),
        )
    ]
    general = table[table["method"] == "garmrec"]
    personal = pd.concat(
        [table[table["method"] == ("simulated-profile" if simulated else "garmrec")], *dropped]
    )
    reading = "Each row changes one thing of the default, which has the paper's weighting T3."
    whose = "With simulated profiles, which are no evidence of real quality. " * bool(simulated)
    return [
        *(
            _compared(general, metric, "series", reading)
            for metric in ("auc_matched", "fitb_matched")
        ),
        _compared(personal, "auc_matched", "series", whose + reading)._replace(
            title="AUC with the profile, matched negatives"
        ),
        _compared(personal, "auc_users", "series", whose + "Only taste can tell these apart."),
    ]


def _mann(table: pd.DataFrame) -> list[Chart]:
    own = table[table["method"] == "garmrec"]
    paper = table[
        (table["series"] == "The paper's MANN")
        & table["method"].isin(
            ["garmrec", "no-reranking", "random-reranking", "simulated-profile", "no-profile"]
        )
    ]
    return [
        *(
            _compared(own, m, "series", "Each row changes one thing of the default.")
            for m in ("accuracy@5", "accuracy@10", "recall@10")
        ),
        _compared(
            paper,
            "accuracy@5",
            "method",
            "The same pool in memory's order, shuffled, and sorted by MF.",
        )._replace(title="The paper's MANN, by re-ranking"),
    ]


def _methods(table: pd.DataFrame) -> list[Chart]:
    return [
        _compared(table, metric, "method", "All methods see the same features and the same cases.")
        for metric in ("auc_matched", "fitb_matched", "accuracy@5", "recall@10")
    ]


def _likes(table: pd.DataFrame) -> list[Chart]:
    found = []
    for metric in ("mf_auc", "fhn_auc"):
        own = _only(table, metric)
        built = own[own["series"] == "Built from likes"]
        level = [
            own[own["series"] != "Built from likes"].assign(x=x)
            for x in (built["x"].min(), built["x"].max())
        ]
        own = pd.concat([built, *level]).rename(columns={"x": "likes"})
        reading = (
            "For users left out of training: how often their held-out choices outscore other "
            "users'. Full training knows all their outfits. A case is a user."
        )
        titles = ("Likes", "AUC")
        figure = lines(own, "likes", "value", "series", titles=titles, band=_INTERVAL, log=True)
        found.append(_estimates(NAMES[metric], reading, figure, own))
    return found


def _backbones(table: pd.DataFrame) -> list[Chart]:
    costs = _only(table, "ms_per_photo").set_index("series")["value"].round(1)
    found = []
    for metric in ("outfit_recall@10", "shoes_recall@10", "auc_matched"):
        own = _only(table, metric, "garmrec")
        own = own.assign(ms_per_photo=own["series"].map(costs))
        titles = ("Milliseconds per photo, where the sweep ran", _axis(metric))
        figure = lines(
            own, "ms_per_photo", "value", "series", titles=titles, band=_INTERVAL, log=True
        )
        figure.update_traces(mode="markers", marker_size=11)
        reading = (
            "Higher is better, and further left is cheaper. Each backbone has a model trained on "
            "it in the same way."
        )
        found.append(_estimates(f"{NAMES[metric]}, against cost", reading, figure, own))
        gaps, title = _only(table, metric, "difference"), f"Difference from {REFERENCE_BACKBONE}"
        reading = f"Each backbone less {REFERENCE_BACKBONE}, on the same cases."
        figure = dots(gaps, "series", title).update_traces(marker_color=PALETTE[1])
        figure.add_vline(0, line_width=1, line_color=PALETTE[5])
        title = f"{NAMES[metric]}, beside {REFERENCE_BACKBONE}"
        found.append(_estimates(title, reading, figure, gaps, _PAIRED_BARS))
    return found


_CHARTS: dict[str, Callable[[pd.DataFrame], list[Chart]]] = {
    "ranking": _ranking,
    "memory": _memory,
    "bits": _bits,
    "fhn": _fhn,
    "mann": _mann,
    "rivals": _methods,
    "likes": _likes,
    "backbones": _backbones,
    "folds": _ranking,
}
