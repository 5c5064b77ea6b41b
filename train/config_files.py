"""Reading, overriding and writing training configs in TOML."""

import inspect
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel

from kaartspel.agents.blueprint import Blueprint
from kaartspel.common.errors import KaartspelError, quoted, unknown, validated
from kaartspel.configs.reading import check_size, parse
from kaartspel.envs.engine.registry import GAMES, game_spec
from kaartspel.envs.engine.versions import check_versions
from kaartspel.train.config import FORMAT, Config

CONFIG = "config.toml"  # The name of the config in a run's folder.
MAX_BYTES = 100_000
BUDGETS = ("minutes", "steps")
ConfigSource = str | Path | Mapping[str, Any] | Config


def shipped() -> dict[str, Path]:
    folder = Path(str(resources.files("kaartspel.configs")))
    return {file.stem: file for file in sorted(folder.glob("*.toml"))}


def load_config(source: ConfigSource, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a training config, and check it.

    Args:
        source: A shipped config's name, a TOML file, a dict or a config.
        overrides: Values by their dotted keys, as in `{"ppo.keep": 1}`.

    Raises:
        KaartspelError: If it cannot be read, or a key or a value is wrong.
    """
    if isinstance(source, Config):
        values = source.model_dump(exclude_none=True, exclude_unset=True)
    else:
        check_size(source)
        values = _copied(source) if isinstance(source, Mapping) else read_values(source)
    for key, value in (overrides or {}).items():
        check_size(value)
        _override(values, key.strip(), _copied(value))
    check_versions(values, FORMAT)
    return validated(Config, values, "key")


def read_values(name: str | Path) -> dict[str, Any]:
    if not isinstance(name, str | os.PathLike):
        raise KaartspelError(
            f"a config is a name, a TOML file or a dict, not {quoted(name)}. A game from OpenSpiel "
            'or another library has to be written as one of ours first: see "Add a game"'
        )
    path = Path(name).expanduser()
    if not path.is_file():
        return _shipped_values(str(name))
    if path.stat().st_size > MAX_BYTES:
        raise KaartspelError(f"{path} is too large for a config: over {MAX_BYTES:,} bytes")
    try:
        values = parse(_text(path))
        check_versions(values, FORMAT)
    except UnicodeDecodeError:
        raise KaartspelError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise KaartspelError(f"{path} is not valid TOML: {error}.{_advice(_text(path))}") from None
    except KaartspelError as error:
        raise KaartspelError(f"{path}: {error}") from None
    return values


def _shipped_values(name: str) -> dict[str, Any]:
    """Every registered game has a config of its own name. A variant has those of its base game."""
    files, plain = shipped(), name.strip().lower()
    for game, spec in GAMES.items():
        for base in spec.family if plain.startswith(game) else ():
            if file := files.get(base + plain.removeprefix(game)):
                return read_values(file) | {"game": game}
    if plain not in GAMES:
        raise KaartspelError(f"no such file, and {unknown('config', name, files | GAMES)}")
    return {"game": plain}


def _advice(text: str) -> str:
    if re.search(r"\d(\.\d{3}){2}|\d,\d{3}", text):
        return " Write numbers as 1_000_000 and 0.004."
    return " Write a Windows path in 'single quotes'." if "\\" in text else ""


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _copied(value: Any) -> Any:
    """Sections are copied, and users' functions are not."""
    return {key: _copied(it) for key, it in value.items()} if isinstance(value, Mapping) else value


def _override(values: dict[str, Any], key: str, value: Any) -> None:
    if key in BUDGETS:
        for budget in BUDGETS:
            values.pop(budget, None)
    if key == "start_from" and value:
        values.pop("network", None)  # The agent brings its own.
    # At most three parts, because an opponent's path may have dots of its own.
    *sections, last = key.split(".", 2)
    for section in sections:
        values = values.setdefault(section, {})
        if not isinstance(values, dict):
            raise KaartspelError(f"cannot set {key}: {section} is a value, not a section")
    values[last] = value


def resolved(config: Config) -> Config:
    """The same config with nothing left to defaults, which a later release may change."""
    rules = config.first_rules() | config.rules
    network = config.network.spelled_out(config.game)
    return config.model_copy(update={"rules": rules, "network": network})


def with_network(config: Config, network: Blueprint) -> Config:
    """`config`, resolved, with the `network` that its first agent has turned out to have."""
    return resolved(config.model_copy(update={"network": network}))


def to_toml(config: Config) -> str:
    return tomli_w.dumps(config.model_dump(exclude_none=True))


def flattened(config: Config) -> dict[str, Any]:
    """Every value by its dotted key."""
    flat: dict[str, Any] = {}
    for key, value in config.model_dump().items():
        is_section = isinstance(value, dict)
        flat |= {f"{key}.{k}": v for k, v in value.items()} if is_section else {key: value}
    return flat


def dotted(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values of `table` by their dotted keys, which TOML has read as nested tables."""
    if not isinstance(table, dict):
        yield prefix.removesuffix("."), table
        return
    for key, value in table.items():
        yield from dotted(value, f"{prefix}{key}.")


def template(config: Config) -> str:
    """A commented config: what `config` sets, and every other key commented out at its default."""
    lines = ["# A kaartspel training config. Lines that are commented out show the defaults."]
    sections = {key: value for key, value in config if isinstance(value, BaseModel)}
    for key, value in config:
        if key not in sections and key != "rules":
            example = 1_000_000 if key == "steps" else 10
            is_set = value is not None and key in {*config.model_fields_set, "format"}
            lines += _entry(Config, key, example if value is None else value, is_set)
    settings = game_spec(config.game).settings
    lines += ["", f"# {Config.model_fields['rules'].description}", "[rules]"]
    for key, value in (config.first_rules() | config.rules).items():
        lines += _entry(settings, key, value, key in config.rules)
    for name, section in sections.items():
        note = [f"# {inspect.getdoc(section)}"] if type(section).__doc__ else []
        lines += ["", *note, f"[{name}]"]
        for key, value in section:
            lines += _entry(type(section), key, value, key in section.model_fields_set)
    return "\n".join(lines) + "\n"


def _entry(model: type[BaseModel], key: str, value: Any, is_set: bool) -> list[str]:
    line = f"{key} = {_inline(value)}"
    return ["", f"# {model.model_fields[key].description}", line if is_set else f"# {line}"]


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)} = {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"x": value}).removeprefix("x = ").strip()
