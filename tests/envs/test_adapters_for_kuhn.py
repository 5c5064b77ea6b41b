"""The adapters on a game that has rules and nothing else."""

import gymnasium
import kuhn
import pyspiel
import pytest
from gymnasium.utils.env_checker import check_env
from open_spiel.python import policy
from open_spiel.python.algorithms import cfr, expected_game_score
from pettingzoo.test import api_test
from sb3_contrib import MaskablePPO

from kaartspel.agents import CardPlanes, MoveFeatures, SB3Agent
from kaartspel.arena import tournament
from kaartspel.envs import KaartspelError, aec_env, openspiel
from kaartspel.envs.sb3 import vec_env


@pytest.mark.filterwarnings("ignore:.*(Observation|observation).*")
def test_the_libraries_own_checks_pass():
    check_env(gymnasium.make("Kuhn-v0").unwrapped)
    api_test(aec_env("kuhn"), num_cycles=20)
    openspiel.register("kuhn")
    pyspiel.random_sim_test(pyspiel.load_game("kaartspel_kuhn"), 10, True, False)


def test_stock_ppo_learns_to_beat_random_play():
    model = MaskablePPO("MlpPolicy", vec_env("kuhn", 64), 0.01, n_steps=8, n_epochs=2, seed=0)
    results = tournament("kuhn", [SB3Agent(model.learn(3000)), "random"], matches=2000)
    assert results.agents[0].low > 0.55


def test_cfr_finds_the_known_value_of_the_game():
    game = openspiel.load_game("kuhn")
    assert len(policy.TabularPolicy(game).state_lookup) == 4 * len(kuhn.PACK.names)
    solver = cfr.CFRPlusSolver(game)
    for _ in range(40):
        solver.evaluate_and_update_policy()
    values = expected_game_score.policy_value(
        game.new_initial_state(), [solver.average_policy()] * 2
    )
    assert values[0] / 2 == pytest.approx(-1 / 18, abs=0.003)  # A margin is twice the chips won.


@pytest.mark.parametrize(
    ("encoder", "lacking"), [(CardPlanes(), "planes"), (MoveFeatures(), "features")]
)
def test_an_encoder_that_the_game_lacks_is_refused(encoder, lacking):
    with pytest.raises(KaartspelError, match=f"kuhn has no .* {lacking}"):
        vec_env("kuhn", 2, encoder=encoder)
