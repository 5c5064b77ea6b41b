import random

import gymnasium
import numpy as np
import pytest
from helpers import SEEDS, TABLES, positions
from hypothesis import given
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from kaartspel.agents import load_agent
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.named_features import as_records
from kaartspel.agents.picking import pick_sampled
from kaartspel.arena import tournament
from kaartspel.envs import Batch, IllegalMove, KaartspelError, new_game


@pytest.mark.slow
@given(TABLES, SEEDS)
def test_every_agent_plays_legally_under_any_rules(table, seed):
    name, rules = table
    agents = [load_agent(it, name, seed) for it in ("random", "greedy", "expert", "champion")]
    batch, generator = Batch(name, seed + np.arange(8), **rules), random.Random(seed)
    for _ in range(150):
        rows = np.flatnonzero(~batch.is_over)
        if len(rows):
            choices = knowledge_of(name).features.encode(*batch.observe(rows))
            assert np.isfinite(choices.positions).all()
            assert np.isfinite(choices.moves).all()
            assert batch.step(generator.choice(agents).act(*batch.observe(rows)), rows).all()


def test_features_do_not_depend_on_the_neighbours_in_a_batch(name):
    game, features = new_game(name, 3, players=3), knowledge_of(name).features
    seen = [
        (it.observation(it.to_move), it.action_mask())
        for it, _ in zip(positions(game, 0), range(60), strict=False)
    ]
    together = features.encode(*map(np.stack, zip(*seen, strict=True)))
    apart = [features.encode(observation[None], mask[None]) for observation, mask in seen]
    assert (together.moves == np.concatenate([it.moves for it in apart])).all()
    assert (together.positions == np.concatenate([it.positions for it in apart])).all()


@pytest.mark.slow
def test_the_agents_rank_as_they_should(name):
    matches = {"duizenden": 400, "eenendertigen": 6000}[name]
    for better, worse in ("champion", "expert"), ("expert", "greedy"), ("greedy", "random"):
        assert tournament(name, [better, worse], matches=matches).agents[0].low > 0.5


@pytest.mark.parametrize("agent", ["expert", "champion"])
def test_good_players_make_31_when_they_can(agent):
    game = new_game("eenendertigen", decks=["7H KS TS JC TD JH AS 8D QD"])
    game.play("keep")
    assert load_agent(agent, "eenendertigen").choose(game) == "swap 7H AS"


def wasteful(game):
    features = knowledge_of(game.name).features
    choices = features.encode(game.observation(game.to_move)[None], game.action_mask()[None])
    flags = as_records(choices.moves, features.move)["wasteful"]
    return {game.move(action) for action in choices.actions[flags == 1]}


def test_passing_up_31_or_a_better_last_hand_is_wasteful():
    game = new_game("eenendertigen", decks=["7H KS TS JC TD JH AS 8D QD"])
    game.play("keep")
    assert set(game.legal_moves()) - wasteful(game) == {"swap 7H AS"}
    game.play("pass")
    assert set(game.legal_moves()) - wasteful(game) == {"swap JC QD", "swap JH QD"}


@pytest.mark.parametrize(("target", "is_certain"), [(40, True), (1000, False)])
def test_passing_up_a_certain_win_in_duizenden_is_wasteful(target, is_certain):
    """Laying the run leaves 9C 9D KS, and discarding the king then ends the round on a pair."""
    hand = "2H 3H 4H 5H 6H 7H 8H 9H TH JH QH 9C 9D"
    deck = f"{hand} 2C 4C 6C 8C TC QC 3D 5D 7D JD AS 2S 4S KC 6S 8S KS"
    game = new_game("duizenden", 0, [deck], target=target)
    for move in "draw", "meld 2H 3H 4H", "discard 6S", "draw", "discard 8S", "draw":
        game.play(move)
    for rank in "56789TJ":
        game.play(f"add {rank}H high")
    assert wasteful(game) == (set(game.legal_moves()) - {"add QH high"} if is_certain else set())
    if is_certain:
        champion = load_agent("champion", "duizenden")
        while game.to_move == 0:
            game.play(champion.choose(game))
        assert game.winners == [0]


@pytest.mark.slow
def test_the_champion_adapts_to_a_single_lap():
    results = tournament(
        "eenendertigen", ["champion", "greedy"], rules={"max_laps": 1}, matches=6000
    )
    assert results.agents[0].low > 0.5


def test_sampling_follows_the_softmax():
    logits = np.tile(np.log(np.float32([0.2, 0.5, 0.3])) + 40, 4)
    picks, log_probs = pick_sampled(logits, np.arange(0, 13, 3), np.array([0.19, 0.21, 0.69, 0.71]))
    assert (picks % 3).tolist() == [0, 1, 1, 2]
    assert np.exp(log_probs) == pytest.approx([0.2, 0.5, 0.3] * 4, abs=1e-4)


def test_a_trained_agent_samples_only_when_asked(name):
    observations, masks = Batch(name, np.arange(500)).observe()
    moves = {
        sample: [
            load_agent("champion", name, seed, sample).act(observations, masks) for seed in (1, 2)
        ]
        for sample in (False, True)
    }
    assert (moves[False][0] == moves[False][1]).all()
    assert (moves[True][0] != moves[True][1]).any()


def test_sb3_can_evaluate_a_trained_agent(name):
    env = Monitor(gymnasium.make(f"kaartspel.envs:{name.title()}-v0"))
    env.reset(seed=0)
    assert evaluate_policy(load_agent("champion", name), env, n_eval_episodes=6)[0] > 0


@pytest.mark.parametrize("agent", ["greedy", "champion"])
def test_misuse_is_explained(agent):
    with pytest.raises(KaartspelError, match="this agent plays duizenden"):
        load_agent(agent, "duizenden").choose(new_game("eenendertigen"))
    game = new_game("duizenden", 0)
    with pytest.raises(IllegalMove, match="no legal action"):
        load_agent(agent, "duizenden").act(game.observation(1)[None], game.action_mask(1)[None])


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        ("gready", "did you mean 'greedy'"),
        (".", "not a run folder"),
        ("nowhere:make", "cannot import"),
    ],
)
def test_unknown_agents_are_explained(agent, reason):
    with pytest.raises(KaartspelError, match=reason):
        load_agent(agent, "duizenden")
