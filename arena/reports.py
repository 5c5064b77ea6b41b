"""A tournament's results as text, JSON and CSV."""

import csv
import io
import json
import math
from typing import Any

from kaartspel.arena.intervals import Estimate
from kaartspel.arena.results import Results, Standing

COLUMNS = ("agent", "win rate", "95% interval", "margin a round", "rating", "matches")


def printable(text: str) -> str:
    """Someone's text with no control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def rules_text(rules: dict[str, Any]) -> str:
    """Rules on one line, as `--rule` takes them."""
    return ", ".join(f"{key}={str(value).lower()}" for key, value in rules.items())


def conditions(results: Results) -> list[str]:
    """What a reader needs to repeat the tournament."""
    sampled = ", ".join(printable(agent.name) for agent in results.agents if agent.sampled)
    return [
        f"{results.game.title()}: {results.matches:,} matches on {results.deals:,} deals, "
        f"seats rotated, seed {results.seed}.",
        f"Rules: {rules_text(results.rules)}.",
        f"Sampled their moves: {sampled}." if sampled else "No trained agent sampled its moves.",
    ]


def remarks(results: Results) -> list[str]:
    """The lines under the ranking, which say how to read it and what went wrong."""
    anchor = "their mean" if results.anchor is None else printable(results.anchor)
    lines = [f"Par is {results.par:.1%}. Ratings are on the Elo scale, with {anchor} at 0."]
    if results.leads is not None:
        lines.insert(0, "This game pays points, so the margin ranks. Ratings count only wins.")
    for pair in results.inseparable:
        lines.append("{} and {} cannot be told apart.".format(*map(printable, pair)))
    lines += withdrawals(results)
    if results.stopped:
        lines.append(f"Incomplete: {printable(results.stopped.splitlines()[0])}")
    return lines


def withdrawals(results: Results) -> list[str]:
    """A line for each agent that was withdrawn, with the cause."""
    lines = (f"Withdrawn: {name} {cause}" for name, cause in results.withdrawn.items())
    return [printable(" ".join(line.splitlines())) for line in lines]


def cells(agent: Standing) -> list[str]:
    """An agent's row in the ranking, with a text for each of `COLUMNS`."""
    rating = agent.rating
    return [
        printable(agent.name),
        f"{agent.win_rate:.1%}",
        f"{agent.low:.1%} to {agent.high:.1%}",
        margin_text(agent.margin),
        f"{rating.value:z.0f} ({rating.low:z.0f} to {rating.high:z.0f})",
        f"{agent.matches:,}",
    ]


def margin_text(margin: Estimate) -> str:
    """A margin with its error: in tenths if it is of points, and finer if it is of lives."""
    digits = 1 if max(abs(margin.value), margin.high - margin.value) > 1 else 3
    error = f" ± {margin.high - margin.value:.{digits}f}" if math.isfinite(margin.high) else ""
    return f"{margin.value:+z.{digits}f}{error}"


def versus(results: Results, result: Estimate | None, is_short: bool = False) -> str:
    """A cell of the head-to-head table, which shows `results.duels`."""
    if result is None:
        return ""
    if results.leads is not None:
        return margin_text(result)
    interval = "" if is_short else f" ({100 * result.low:.1f} to {100 * result.high:.1f})"
    return f"{result.value:.1%}{interval}"


def as_json(results: Results) -> str:
    """The results as the text of a JSON file."""
    return json.dumps(results.as_dict(), indent=2) + "\n"


def as_csv(results: Results) -> str:
    """A row for each agent, in the order given. Each row repeats the conditions."""
    estimates = [f"{name}{end}" for name in ("margin", "rating") for end in ("", "_low", "_high")]
    header = ["name", "win_rate", "low", "high", "matches", *estimates]
    header += [f"against {agent.name}" for agent in results.agents]
    rows: list[list[Any]] = [[*header, "sampled", "game", "rules", "seed", "complete", "withdrawn"]]
    setting = results.game, rules_text(results.rules), results.seed, not results.stopped
    withdrawn = inert("; ".join(results.withdrawn))
    for agent, against in zip(results.agents, results.head_to_head, strict=True):
        numbers = [
            agent.win_rate,
            agent.low,
            agent.high,
            agent.matches,
            *agent.margin,
            *agent.rating,
        ]
        figures = [round(number, 6) if math.isfinite(number) else "" for number in numbers]
        shares = [round(result.value, 6) if result else "" for result in against]
        rows.append([inert(agent.name), *figures, *shares, agent.sampled, *setting, withdrawn])
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def inert(name: str) -> str:
    """`name` for a CSV cell. One that starts like a formula gets an apostrophe, or it would run."""
    name = printable(name)
    return "'" + name if name.lstrip().startswith(("=", "+", "-", "@")) else name
