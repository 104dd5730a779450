"""A chart as a still picture, for a slide. Unlike plotly, matplotlib needs no browser for it."""

import io
from html import unescape
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from garmrec.report import html, pictures
from garmrec.report.charts import PALETTE, Chart

_INCHES, _DOTS_AN_INCH = (9, 5), 160


def markup(chart: Chart) -> Markup:
    """The picture, above the sentence on how to read it."""
    return html.render("chart_picture", chart=chart, src=pictures.uri(png(chart.figure)))


def png(figure: go.Figure) -> bytes:
    """The lines or dots of one of the figures of `charts`."""
    picture = Figure(_INCHES, _DOTS_AN_INCH, layout="constrained")
    axes, layout = picture.add_subplot(), figure.layout
    for trace in figure.data:
        _draw(axes, trace)
    for shape in layout.shapes:  # the line at no difference
        axes.axvline(shape.x0, color=shape.line.color, linewidth=shape.line.width)
    axes.set(xlabel=_plain(layout.xaxis.title.text), ylabel=_plain(layout.yaxis.title.text))
    if layout.xaxis.type == "log":
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        if layout.xaxis.tickvals:
            axes.set_xticks(layout.xaxis.tickvals)
    if layout.yaxis.type == "log":
        axes.set_yscale("log")
    if layout.yaxis.autorange == "reversed":
        axes.invert_yaxis()
    if layout.showlegend:
        picture.legend(loc="outside upper left", ncols=4, frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    file = io.BytesIO()
    picture.savefig(file, format="png", metadata={"Software": None})
    return file.getvalue()


def _draw(axes: Axes, trace: go.Scatter) -> None:
    x, y = trace.x, [_plain(value) if isinstance(value, str) else value for value in trace.y]
    colour, mode = trace.line.color, trace.mode or "lines"
    errors: dict[str, Any] = {"xerr": _errors(trace.error_x), "yerr": _errors(trace.error_y)}
    axes.errorbar(x, y, **errors, fmt="none", ecolor=colour or PALETTE[5], elinewidth=1, capsize=2)
    if "lines" in mode:
        axes.plot(x, y, color=colour, linewidth=trace.line.width, label=_plain(trace.name))
    if "markers" in mode:
        label = None if "lines" in mode else _plain(trace.name)
        axes.scatter(x, y, c=trace.marker.color or colour, s=28, zorder=3, label=label)


def _errors(bars: Any) -> list[list[float]] | None:
    if bars.array is None:
        return None
    sides = (bars.arrayminus, bars.array)
    return [[max(0.0, length or 0.0) for length in side] for side in sides]


def _plain(text: str | None) -> str:
    """Plotly's text is HTML, and matplotlib takes what stands between dollar signs as a formula."""
    return unescape(text or "").replace("$", r"\$")
