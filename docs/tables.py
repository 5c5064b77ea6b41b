"""Writes the tables of the manual that follow from the code: `python docs/tables.py`."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel

from kaartspel.agents.games import knowledge_of
from kaartspel.cli.main import app
from kaartspel.envs import game_spec, new_game
from kaartspel.envs.eenendertigen.notation import CALLS
from kaartspel.train.config import Config

BLOCK = re.compile(r"(<!-- table: (\w+) ?(\w*) -->\n).*?(<!-- end -->)", re.DOTALL)


def _table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    columns = list(header)
    lines = [columns, ["---"] * len(columns), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def settings(game: str) -> str:
    def allowed(it: dict[str, Any]) -> str:
        if "minimum" in it or "ge" in it:
            return f"{it.get('minimum', it.get('ge')):,} to {it.get('maximum', it.get('le')):,}"
        return " or ".join(f"`{json.dumps(value)}`" for value in it.get("enum", [False, True]))

    fields = game_spec(game).settings.model_json_schema()["properties"].items()
    rows = [
        (f"`{k}`", f"`{json.dumps(v['default'])}`", allowed(v), v["description"]) for k, v in fields
    ]
    return _table(("setting", "default", "range", "meaning"), rows)


def actions(game: str) -> str:
    if game == "eenendertigen":
        rows = [(action, f"`{call}`") for action, call in enumerate(CALLS)]
        swaps = f"{len(CALLS)} + 3 × i + j", "`swap` of hand slot i for pot slot j, each 0 to 2"
        return _table(("action", "move"), [*rows, swaps])
    match, rows = new_game(game), []
    numbers = range(match.spec.actions)
    for _, group in itertools.groupby(numbers, key=lambda action: match.move(action).split()[0]):
        ends = sorted({(same := list(group))[0], same[-1]})
        rows.append((" to ".join(map(str, ends)), " to ".join(f"`{match.move(i)}`" for i in ends)))
    return _table(("actions", "moves"), rows)


def observation(game: str) -> str:
    layout = game_spec(game).layout
    rows = [
        (
            f"`{part.name}`",
            layout.dtype.fields[part.name][1],
            " × ".join(map(str, part.shape)) or 1,
            f"{part.low} to {part.high}",
            part.meaning,
        )
        for part in layout.parts
    ]
    return (
        _table(("part", "starts at", "shape", "values", "meaning"), rows)
        + f"\n{layout.size:,} numbers in all.\n"
    )


def features(game: str) -> str:
    known, sections = knowledge_of(game), []
    position, move = known.features.names(more=False)
    for title, record, fast in [
        ("Of a position", known.features.position, position),
        ("Of a move", known.features.move, move),
    ]:
        for kind, is_fast in ("feature", True), ("slow feature", False):
            rows = [(f"`{k}`", it) for k, it in record.metadata.items() if (k in fast) == is_fast]
            sections.append(f"### {title}\n\n" * is_fast + _table((kind, "what it measures"), rows))
    return "\n".join(sections)


def config(_: str) -> str:
    def rows(model: type[BaseModel], prefix: str) -> Iterator[tuple[str, ...]]:
        for key, field in model.model_fields.items():
            if isinstance(field.default, BaseModel):
                yield from rows(type(field.default), f"{key}.")
            else:
                is_blank = field.is_required() or field.default is None
                default = "" if is_blank else f"`{json.dumps(field.default)}`"
                yield f"`{prefix}{key}`", default, field.description or ""

    return _table(("key", "default", "meaning"), rows(Config, ""))


def commands(_: str) -> str:
    def row(it: Any) -> tuple[str, str]:
        is_option = it.param_type_name == "option"
        flags = " / ".join(it.opts + it.secondary_opts)
        name = f"{flags} {it.metavar or ''}".strip() if is_option else it.name.upper()
        return f"`{name}`", (it.help or "") + f" Default: `{it.default}`." * bool(it.default)

    found = typer.main.get_command(app).commands
    rows = {name: [*map(row, command.params)] for name, command in found.items()}
    uses = Counter(it for own in rows.values() for it in own if it[0].startswith("`--"))
    shared = [it for it, count in uses.items() if count > 2]
    sections = [f"## Options of several commands\n\n{_table(('option', 'meaning'), shared)}"]
    for name, command in found.items():
        usage = f"## `{name}`\n\n{' '.join(command.help.partition('Example: ')[0].split())}\n"
        own = _table(("argument", "meaning"), (it for it in rows[name] if it not in shared))
        also = ", ".join(it[0].split()[0].rstrip("`") + "`" for it in rows[name] if it in shared)
        sections.append(f"{usage}\n{own}" + f"\nIt also takes {also}.\n" * bool(also))
    return "\n".join(sections)


def refreshed(text: str) -> str:
    makers = settings, actions, observation, features, config, commands
    tables = {table.__name__: table for table in makers}
    return BLOCK.sub(lambda it: it[1] + tables[it[2]](it[3]) + it[4], text)


if __name__ == "__main__":
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(refreshed(page.read_text(encoding="utf-8")), encoding="utf-8")
