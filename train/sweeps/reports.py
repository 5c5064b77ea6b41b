"""A sweep's results as files: all of them as JSON, and two tables and a figure for a paper."""

import csv
import io
import itertools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from kaartspel.arena.reports import inert, printable
from kaartspel.arena.results import Results
from kaartspel.common.files import replacing, write_atomically
from kaartspel.common.outputs import Kind, check_outputs, text_kind
from kaartspel.train.sweeps.comparison import Curve, Mean, Ranked

FORMAT = 1
_STYLE: Any = {"text.parse_math": False, "pdf.fonttype": 42, "font.size": 9}
_DASHES = ("-", "--", ":", "-.")
_SUMMARY = text_kind("a sweep's results", r'\{\s*"format":\s*\d+,\s*"ranking":')


def _is_our_figure(path: Path) -> bool:
    """Ours is as matplotlib wrote it, and comes after the `sweep.json` beside it."""
    return path.with_suffix(".json").is_file() and b"Matplotlib" in path.read_bytes()


_FILES = {
    _SUMMARY: "sweep.json",
    text_kind("a sweep's ranking", "setting,rules,seeds,win_rate,"): "sweep.csv",
    text_kind("a sweep's curves", "setting,rules,against,steps,"): "curves.csv",
    Kind("a sweep's PNG figure", _is_our_figure): "sweep.png",
    Kind("a sweep's PDF figure", _is_our_figure): "sweep.pdf",
}


def check(folder: Path) -> None:
    """Raise `KaartspelError` if `write` would replace a file that no sweep wrote."""
    paths = {kind: folder / name for kind, name in _FILES.items()}
    check_outputs(paths, advice="move it, or choose another folder with --out")


def write(folder: Path, ranking: list[Ranked], curves: list[Curve], played: list[Results]) -> None:
    """Write all five files, after checking them again, since the training took a while."""
    check(folder)
    _write_summary(folder / "sweep.json", ranking, played)
    _write_tables(folder, ranking, curves)
    with matplotlib.rc_context(_STYLE):
        drawn = figure(ranking, curves)
        for kind in "png", "pdf":
            with replacing(folder / f"sweep.{kind}") as file:
                drawn.savefig(file, format=kind, dpi=200, bbox_inches="tight")


def _write_summary(path: Path, ranking: list[Ranked], played: list[Results]) -> None:
    tournaments = [results.as_dict() for results in played]
    summary = {
        "format": FORMAT,
        "ranking": [
            {key: it._asdict() if isinstance(it, Mean) else it for key, it in vars(row).items()}
            for row in ranking
        ],
        "tournament": next(iter(tournaments), None),
        "other_tournaments": tournaments[1:],
    }
    write_atomically(path, json.dumps(summary, indent=2))


def _write_tables(folder: Path, ranking: list[Ranked], curves: list[Curve]) -> None:
    header = "setting rules seeds win_rate low high difference difference_low difference_high"
    finals = {it.setting: [it.against, *it.final] for it in reversed(curves)}
    rows = []
    for row in ranking:
        rates = row.win_rate, row.low, row.high, *(row.difference or [None] * 3)
        more = *finals[row.setting], *(row.margin or [])
        rows.append([row.setting, row.rules, len(row.runs), *rates, *more])
    margins = "margin margin_low margin_high" * any(row.margin for row in ranking)
    _write_csv(folder / "sweep.csv", f"{header} against final final_low final_high {margins}", rows)
    points = (
        [it.setting, it.rules, it.against, steps, *rate]
        for it in curves
        for steps, rate in zip(it.steps, it.win_rates, strict=True)
    )
    _write_csv(folder / "curves.csv", "setting rules against steps win_rate low high", points)


def figure(ranking: list[Ranked], curves: list[Curve]) -> Figure:
    """A row for each set of rules: curves against its first yardstick, and the tournament."""
    groups = [list(rows) for _, rows in itertools.groupby(ranking, key=lambda it: it.rules)]
    heights = [max(3.2, 0.22 * len(rows)) for rows in groups]
    drawn = Figure(figsize=(8, sum(heights)))
    panels = drawn.subfigures(len(groups), squeeze=False, height_ratios=heights)[:, 0]
    for rows, panel in zip(groups, panels, strict=True):
        left, right = panel.subplots(1, 2, width_ratios=[3, 2], gridspec_kw={"bottom": 0.18})
        panel.suptitle(rows[0].rules)
        own = [it for it in curves if it.rules == rows[0].rules]
        _draw_curves(left, rows, [it for it in own if it.against == own[0].against])
        _draw_ranking(right, rows)
        for axes in left, right:
            axes.spines[["top", "right"]].set_visible(False)
    return drawn


def _draw_curves(axes: Axes, rows: list[Ranked], curves: list[Curve]) -> None:
    places = {row.setting: place for place, row in enumerate(rows)}
    for curve in curves:
        place, (values, lows, highs) = places[curve.setting], zip(*curve.win_rates, strict=True)
        style = _DASHES[place // 10 % len(_DASHES)]
        axes.plot(curve.steps, values, color=f"C{place}", linestyle=style, marker=".")
        if lows[0] is not None:
            axes.fill_between(curve.steps, lows, highs, color=f"C{place}", alpha=0.15, linewidth=0)
    axes.set(xlabel="steps", ylabel=f"matches won against {printable(curves[0].against)}")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(_percent)


def _draw_ranking(axes: Axes, rows: list[Ranked]) -> None:
    """Draw what ranks the settings. The coloured labels serve as the curves' legend too."""
    for place, row in enumerate(rows):
        value, *ends = np.array(row.margin or [row.win_rate, row.low, row.high], float)
        by_seed = row.margins or row.win_rates
        axes.plot(ends, [place] * 2, color=f"C{place}")
        axes.plot(by_seed, [place] * len(by_seed), "|", color=f"C{place}")
        axes.plot([value], [place], "o", color=f"C{place}")
    axes.yaxis.tick_right()
    axes.set_yticks(range(len(rows)), [printable(row.setting) for row in rows])
    for place, label in enumerate(axes.get_yticklabels()):
        label.set_color(f"C{place}")
    measure = "margin a round" if rows[0].margin else "matches won"
    axes.set(xlabel=f"{measure} in the tournament", ylim=(len(rows) - 0.5, -0.5))
    axes.tick_params(right=False)
    axes.locator_params("x", nbins=4)
    axes.xaxis.set_major_formatter("{x:g}" if rows[0].margin else _percent)


def _percent(rate: float, place: float) -> str:
    return f"{round(100 * rate, 6):g}%"


def _write_csv(path: Path, header: str, rows: Iterable[Sequence[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([header.split(), *([_cell(it) for it in row] for row in rows)])
    write_atomically(path, text.getvalue().encode("utf-8-sig"))  # Excel needs the BOM.


def _cell(value: object) -> object:
    if isinstance(value, str):
        return inert(value)
    return round(value, 6) if isinstance(value, float) else value
