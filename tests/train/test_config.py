import re
import tomllib

import pytest

from kaartspel.envs import KaartspelError
from kaartspel.train import load_config, train
from kaartspel.train.config_files import resolved, shipped, template, to_toml


@pytest.mark.parametrize("config", shipped())
def test_shipped_configs_never_learn_from_heuristics_and_survive_the_template(config):
    loaded = load_config(config)
    assert not loaded.opponents.agents
    assert load_config(tomllib.loads(template(loaded))) == loaded
    assert load_config(tomllib.loads(to_toml(resolved(loaded)))) == resolved(loaded)


def test_the_templates_commented_lines_are_the_defaults(name):
    config = load_config({"game": name})
    text = re.sub(r"(?m)^# (?!steps)(\w+ = )", r"\1", template(config))
    assert resolved(load_config(tomllib.loads(text))) == resolved(config)


def test_a_mix_leaves_out_what_cannot_be_played():
    config = load_config("duizenden", {"rules": {"players": [2, 4], "packs": [2, 1]}})
    assert [(it["players"], it["packs"]) for it in config.variants()] == [(2, 2), (2, 1), (4, 2)]


def test_one_budget_replaces_the_other():
    assert load_config("duizenden", {"steps": 5}).minutes is None
    assert load_config({"game": "duizenden", "steps": 5}, {"minutes": 1}).steps is None


def test_a_config_saved_on_windows(tmp_path):
    text = 'game = "Duizenden"\n\n[ppo]\nkeep = 0.5\n'
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_config("mine.toml") == load_config({"game": "duizenden", "ppo": {"keep": 0.5}})


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        (
            {"ppo.learning_rat": 1},
            "unknown key 'ppo.learning_rat'; did you mean 'ppo.learning_rate'",
        ),
        ({"learning_rate": 1}, "did you mean 'ppo.learning_rate'"),
        ({"gamma": 1}, "did you mean 'ppo.gamma'"),
        ({"players": 4}, "did you mean 'rules.players'"),
        ({"rules.players": [4, 5], "rules.packs": [1, 1]}, "one pack serves"),
        ({"ppo.gamma": 1.5}, "ppo.gamma = 1.5"),
        ({"ppo.learning_rate": float("nan")}, "ppo.learning_rate"),
        ({"rules.targt": 5}, "did you mean 'target'"),
        ({"rules.players": [2, 9]}, "players = 9"),
        ({"rules.players": []}, "combinations"),
        ({"ppo.games": 60_000, "ppo.n_steps": 4000}, "ppo.games"),
        ({"network.move_features": ["pionts"]}, "did you mean 'points'"),
        ({"network.factory": "os:getcwd"}, "the network os:getcwd failed"),
        ({"opponents.agents.nobody": 1}, "unknown agent 'nobody'"),
        ({"evaluation.against": "nobody"}, "unknown agent 'nobody'"),
        ({"opponents.current": 0, "opponents.pool": 0}, "all weights are 0"),
        ({"start_from": "greedy"}, "needs a trained agent"),
        ({"device": "abacus"}, "device = 'abacus'"),
        ({"format": 2}, "newer kaartspel"),
        ({"seed.x": 1, "game.x": 1}, "not a section"),
    ],
)
def test_mistakes_are_refused_before_any_work(tmp_path, overrides, reason):
    with pytest.raises(KaartspelError, match=reason):
        train("duizenden", "run", overrides=overrides)
    assert not (tmp_path / "run").exists()
