"""Output for people and for programs."""

import json
import re
from collections.abc import Iterable
from typing import Any

lazy from garmrec.catalog import draft

_HEADLINES = (
    ("outfit_recall@10", "shoes_recall@10", "outfit_accuracy@5", "outfit_recall_unworn@10"),
    ("exposure@10", "shoes_exposure@10", "outfit_coverage@10"),
    ("accuracy@5", "accuracy@10", "map@10", "recall@10", "recall_unworn@10", "coverage@10"),
    ("pool_recall",),
    ("auc", "auc_matched", "ndcg_matched", "fitb_matched", "auc_users"),
    ("pairwise_auc", "pairwise_auc_new"),
    ("ms_per_photo",),
)


def json_lines(objects: Iterable[dict[str, Any]]) -> None:
    """One object a line."""
    for one in objects:
        print(json.dumps(one))


def plain(value: Any) -> str:
    """Users' text with no characters that a terminal would obey."""
    text = "" if value is None else str(value)
    return text if text.isprintable() else re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def table(rows: list[dict[str, Any]]) -> None:
    """Aligned columns."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[name, *(plain(row.get(name)) for row in rows)] for name in columns]
    layout = "  ".join(f"{{:{max(map(len, column))}}}" for column in cells)
    print("\n".join(layout.format(*line).rstrip() for line in zip(*cells, strict=True)))


def scores(rows: list[dict[str, Any]]) -> None:
    """The main metrics as tables of methods, each with its 95% interval, above their cases."""
    shown = {metric for metrics in _HEADLINES for metric in metrics}
    known = any(row["metric"] in shown for row in rows)
    for metrics in _HEADLINES if known else [tuple(dict.fromkeys(row["metric"] for row in rows))]:
        own = [row for metric in metrics for row in rows if row["metric"] == metric]
        methods: dict[str, dict[str, str]] = {}
        for row in own:
            line = methods.setdefault(row["method"], {"method": row["method"]})
            line[row["metric"]] = _figure(row)
        if methods:
            cases = {row["metric"]: f"{row['cases']:,.0f}" for row in reversed(own) if row["cases"]}
            table([*methods.values(), {"method": "(cases)", **cases}])
            print()


def _figure(row: dict[str, Any]) -> str:
    interval = "" if row["low"] is None else f" ({row['low']:.3f} to {row['high']:.3f})"
    return f"{row['value']:.3f}{interval} {row.get('item') or ''}".rstrip()


def import_report(counts: dict[str, int], report: dict[str, Any]) -> None:
    """What was kept, and what was skipped and why."""
    print(
        "Kept {top:,} tops, {bottom:,} bottoms, {shoes:,} pairs of shoes, {users:,} profiles and "
        "{outfits:,} outfits ({train:,} train, {valid:,} valid, {test:,} test).".format(**counts)
    )
    for line in draft.told(report):
        print(plain(line))
