import dataclasses
import re
import tomllib
from collections import Counter

import numpy as np
import pytest
import torch
from helpers import TINY

from kaartspel.agents.games import KNOWLEDGE
from kaartspel.envs import KaartspelError
from kaartspel.train import SelfPlayPPO, load_config, train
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


def test_a_mix_draws_by_its_lists_and_leaves_out_what_cannot_be_played():
    mix = load_config("duizenden", {"rules": {"players": [4, 2, 2], "packs": [1, 2]}}).mix()
    drawn = Counter((it.players, it.packs) for it in mix.draw(5000, np.random.default_rng(0)))
    assert drawn == pytest.approx({(2, 1): 2000, (2, 2): 2000, (4, 2): 1000}, abs=120)
    assert (mix.first.players, mix.first.packs, mix.largest.players) == (4, 2, 4)


def test_a_mix_has_no_limit_and_each_match_draws_anew():
    rules = {"players": [2, 3, 8], "max_laps": [*range(1, 101)], "lives": [*range(1, 21)]}
    overrides = TINY | {"rules": rules | {"scoring": "highest"}, "ppo.games": 2}
    model, seen = SelfPlayPPO("eenendertigen", overrides), set()
    for _ in range(40):
        states = model.learn(1, log_interval=None).ppo.rollouts[0].batch.states
        seen.add(states[["players", "max_laps", "starting_lives"]][0].item())
    assert len(seen) > 10
    assert {players for players, _, _ in seen} == {2, 3, 8}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("steps = 500.000", "steps = '500.000': write a whole number without points"),
        ("steps = 1.000.000", "not valid TOML.*1_000_000"),
        ("minutes = 1.440", "write 1440 or 1.44"),
        ("rules.target = [500, 1.000]", "target = '1.000'"),
        (
            "format = 2\nnovelty = 1",
            "mine.toml: format 2 is from a newer kaartspel; please upgrade",
        ),
        ("a" + ".a" * 45_000 + " = 1", "more than 16 parts"),
        ("[" + '"a".' * 20_000 + "a]", "more than 16 parts"),
        ("seed = " + "[" * 2000 + "]" * 2000, "nested more than"),
        ("seed = " + "9" * 5000, "digits"),
        ("seed = 0x" + "9" * 5000, "digits"),
    ],
    ids=lambda text: text[:20],
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, line, reason):
    (tmp_path / "mine.toml").write_text(f'game = "duizenden"\n{line}\n')
    with pytest.raises(KaartspelError, match=reason):
        load_config("mine.toml")


def test_numbers_that_are_clear_stay_valid(tmp_path):
    lines = "steps = 1e6", "rules.target = 1_000", "ppo.gamma = 1.000", "reward.win = 1.125"
    (tmp_path / "mine.toml").write_text("\n".join(['game = "duizenden"', *lines]))
    config = load_config("mine.toml")
    found = config.steps, config.first_rules()["target"], config.ppo.gamma, config.reward.win
    assert found == (1_000_000, 1000, 1.0, 1.125)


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
        ({"reward.charges.pionts": 1}, "reward.charges 'pionts'; did you mean 'points'"),
        ({"reward.charges.way_out": 1, "network.slow_features": False}, "of this network"),
        ({"start_from": "champion", "reward.charges.x": 1}, "unknown move feature"),
        ({"network.factory": "os:getcwd"}, "the network os:getcwd failed"),
        ({"opponents.agents.nobody": 1}, "unknown agent 'nobody'"),
        ({"evaluation.against": "nobody"}, "unknown agent 'nobody'"),
        ({"opponents.current": 0, "opponents.pool": 0}, "all weights are 0"),
        ({"start_from": "greedy"}, "needs a trained agent"),
        ({"device": "abacus"}, "device = 'abacus'"),
        ({"device": f"cuda:{torch.cuda.device_count()}"}, "device = 'cuda:.*cannot be used"),
        ({"device": "mps"}, "needs threads = 1"),
        ({"format": 2, "novelty": 1}, "newer kaartspel"),
        ({"seed": 10**5000}, "digits"),
        ({"reward.per_round": "__local__:gone"}, "defined in another process"),
        ({"reward.per_move": "nowhere:reward"}, "cannot import nowhere:reward"),
        ({"seed.x": 1, "game.x": 1}, "not a section"),
    ],
)
def test_mistakes_are_refused_before_any_work(tmp_path, overrides, reason):
    with pytest.raises(KaartspelError, match=reason):
        train("duizenden", "run", overrides=overrides)
    assert not (tmp_path / "run").exists()


def test_many_threads_each_keep_the_work_that_two_have():
    two, many = (load_config("duizenden", {"threads": it}).ppo for it in (2, 32))
    assert (many.games, many.batch_size) == (16 * two.games, 16 * two.batch_size)
    assert load_config("duizenden", {"threads": 32, "ppo.games": 100}).ppo.games == 100
    assert load_config("duizenden", {"threads": 64, "ppo.n_steps": 128}).ppo.games == 2**20 // 128


def test_the_defaults_follow_what_a_game_has_brought(monkeypatch):
    known = dataclasses.replace(KNOWLEDGE["duizenden"], heuristics={}, features=None)
    monkeypatch.setitem(KNOWLEDGE, "duizenden", known)
    two, four = (load_config({"game": "duizenden", "threads": it}) for it in (2, 4))
    assert two.evaluation.against == ["champion-2"]
    assert four.ppo.games == 2 * two.ppo.games == 256


@pytest.mark.parametrize(
    "reward, charges",
    [
        ({}, {"wasteful": 0.2}),
        ({"charges": {"passes": 1}}, {"wasteful": 0.2, "passes": 1}),
        ({"charges": {"wasteful": 0}}, {"wasteful": 0}),
        # Release 0.3.0 stored `waste`, and took off both that and the charges.
        ({"waste": 0.2, "charges": {}}, {"wasteful": 0.2}),
        ({"waste": 0}, {"wasteful": 0}),
        ({"waste": 0.5, "charges": {"wasteful": 1}}, {"wasteful": 1.5}),
    ],
)
def test_waste_is_charged_until_a_config_says_otherwise(reward, charges):
    config = load_config({"game": "eenendertigen", "reward": reward})
    assert config.reward.charges == load_config(config).reward.charges == charges
