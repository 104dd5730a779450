"""Plotly figures in the project's one style."""

from html import escape
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go

from garmrec.parts import PARTS

#: Readable on light and dark, and apart for colour-blind readers.
PALETTE = ("#c2593a", "#5f86ab", "#3f9b78", "#c99a2e", "#9a72b5", "#8b8680", "#d17ba0", "#4aa8b8")


class Chart(NamedTuple):
    """A figure, a sentence on how to read it, and its numbers."""

    title: str
    reading: str
    figure: go.Figure
    table: pd.DataFrame


def lines(
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str,
    *,
    titles: tuple[str, str],
    band: tuple[str, str] | None = None,
    log: bool = False,
) -> go.Figure:
    """A line per value of `by`. `band` names the columns of each point's error bar."""
    figure = _figure(*titles)
    for number, (name, own) in enumerate(table.groupby(by, sort=False)):
        own = own.sort_values(x)
        figure.add_scatter(
            x=own[x].tolist(),
            y=own[y].tolist(),
            name=escape(str(name)),
            mode="lines+markers" if len(own) < 25 else "lines",
            line={"color": PALETTE[number % len(PALETTE)], "width": 3 if number == 0 else 1.8},
            error_y=_errors(own, y, band) if band else None,
        )
    if log:
        ticks = sorted(table[x].unique())
        figure.update_xaxes(
            type="log", **({"tickvals": ticks} if len(ticks) < 9 else {"dtick": "D2"})
        )
    return figure


def dots(table: pd.DataFrame, label: str, title: str) -> go.Figure:
    """A value and its interval for each row, the first on top."""
    figure = _figure(title, "")
    figure.add_scatter(
        x=table["value"].tolist(),
        y=[escape(str(name)) for name in table[label]],
        mode="markers",
        marker={"size": 9, "color": [PALETTE[min(i, 1)] for i in range(len(table))]},
        error_x=_errors(table, "value", ("low", "high")) | {"color": PALETTE[5]},
    )
    return figure.update_layout(
        height=90 + 26 * len(table),
        yaxis={"autorange": "reversed", "type": "category"},
        showlegend=False,
    )


def bars(counts: pd.Series, title: str) -> go.Figure:
    """A count for each label."""
    figure = _figure(title, "")
    figure.add_bar(
        x=counts.tolist(),
        y=[escape(str(name)) for name in counts.index],
        orientation="h",
        marker_color=PALETTE[1],
    )
    return figure.update_layout(
        height=80 + 22 * len(counts),
        yaxis={"autorange": "reversed", "type": "category"},
        showlegend=False,
    )


def histogram(values: list[int], titles: tuple[str, str]) -> go.Figure:
    """How values are spread."""
    return (
        _figure(*titles)
        .add_histogram(x=values, marker_color=PALETTE[1], nbinsx=60)
        .update_layout(height=220, showlegend=False)
    )


def training(curves: dict[str, list[dict[str, Any]]]) -> list[tuple[str, go.Figure]]:
    """A small chart for each thing that a run has measured."""
    found = []
    for part, points in curves.items():
        table, owner = pd.DataFrame(points), PARTS[part].title if part in PARTS else part
        for measure, own in table.groupby(table["name"].str.removeprefix("valid "), sort=False):
            if measure == "entries":
                title, x = "Memory filling", "Pairs seen"
            else:
                title, x = f"{owner}: {'valid AUC' if measure == 'AUC' else measure}", "Epoch"
            figure = lines(own, "x", "y", "name", titles=(x, ""))
            figure.update_layout(height=170, showlegend=own["name"].nunique() > 1)
            found.append((title, figure))
    return found


def _errors(table: pd.DataFrame, value: str, band: tuple[str, str]) -> dict[str, Any]:
    below, above = (
        (table[value] - table[band[0]]).tolist(),
        (table[band[1]] - table[value]).tolist(),
    )
    return {"array": above, "arrayminus": below, "thickness": 1, "width": 3}


def _figure(x: str, y: str) -> go.Figure:
    layout = {
        "height": 340,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "xaxis": {"title": {"text": x}},
        "yaxis": {"title": {"text": y}},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        "showlegend": True,
        "uirevision": "kept",
    }
    return go.Figure(layout=layout)
