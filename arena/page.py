"""A tournament's results as one self-contained HTML page."""

import base64
import functools
import io
from importlib import resources

import jinja2
import numpy as np
from matplotlib.figure import Figure

from kaartspel.arena import reports
from kaartspel.arena.intervals import Estimate
from kaartspel.arena.results import Results


def as_html(results: Results) -> str:
    """The page, with its plots inside it, so that it can be sent as one file."""
    order, (duels, even) = results.ranking, results.duels
    agents = [results.agents[i] for i in order]
    names = [reports.printable(agent.name) for agent in agents]
    rates = [Estimate(100 * a.win_rate, 100 * a.low, 100 * a.high) for a in agents]
    plots = {
        "Win rate (%)": _plot(names, rates, 100 * results.par),
        "Rating": _plot(names, [agent.rating for agent in agents], 0),
    }
    if results.leads is not None:
        plots = {"Margin a round": _plot(names, [it.margin for it in agents], 0)} | plots
    source = resources.files("kaartspel.arena").joinpath("page.html").read_text(encoding="utf-8")
    return jinja2.Template(source, autoescape=True).render(
        title=f"{results.game.title()} tournament",
        conditions=reports.conditions(results),
        remarks=reports.remarks(results),
        columns=reports.COLUMNS,
        rows=[reports.cells(agent) for agent in agents],
        names=names,
        versus=[[duels[i][j] for j in order] for i in order],
        cell=functools.partial(reports.versus, results),
        even=even,
        plots=plots,
    )


def _plot(names: list[str], estimates: list[Estimate], par: float) -> str:
    """Points with their intervals, as a base64 SVG."""
    figure = Figure(figsize=(7, 0.8 + 0.35 * len(names)))
    axes = figure.subplots()
    values, lows, highs = np.reshape(estimates, (-1, 3)).T
    places = np.arange(len(names))
    axes.axvline(par, color="#999", linestyle="--", linewidth=1)
    axes.errorbar(values, places, xerr=[values - lows, highs - values], fmt="o", color="#17573d")
    axes.set_yticks(places, [name[-48:] for name in names], parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.6)
    axes.spines[["top", "right"]].set_visible(False)
    file = io.BytesIO()
    figure.savefig(file, format="svg", bbox_inches="tight", metadata={"Date": None})
    return base64.b64encode(file.getvalue()).decode()
