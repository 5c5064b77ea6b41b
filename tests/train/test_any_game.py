"""Training without our features: from the cards, on a third game, and with a history."""

import os

import numpy as np
import pyspiel
import pytest
import safetensors.numpy
import torch
from helpers import ROOT, TINY, as_arguments, run
from open_spiel.python import policy
from open_spiel.python.algorithms.exploitability import exploitability

from kaartspel.agents import load_agent
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.arena import tournament
from kaartspel.envs import KaartspelError, new_game
from kaartspel.train import SelfPlayPPO, imitate, load_config, train


def test_the_cards_configs_use_none_of_our_features(name):
    ppo = SelfPlayPPO(f"{name}-cards", TINY | {"threads": 1}).learn(1).ppo
    known, inputs = knowledge_of(name), ppo.policy.inputs
    position, move = known.features.names()
    ours = {*position, *move, *(f"hidden {it}" for it in known.oracle.hidden.names)}
    assert not inputs.has_features and not ppo.rollouts[0].rewards.of_moves.any()
    # The two sizes are in the observation, under names that features have too.
    shared = {*inputs.position.computed, *inputs.move.computed, *ppo.policy.critic_names} & ours
    assert shared <= {it.name for it in ppo.rollouts[0].batch.spec.layout.parts}


def test_the_critic_sees_the_next_hand_that_is_still_in_and_the_actor_does_not():
    model = SelfPlayPPO("eenendertigen-cards", TINY | {"threads": 1, "rules.players": 3})
    batch, hidden = model.ppo.rollouts[0].batch, model.policy.hidden
    batch.step(np.zeros(len(batch), int))  # The dealer keeps, and seat 0 is to move.
    batch.states["is_out"][::2, 1] = 1
    rows = np.arange(len(batch))
    (seen,) = hidden.look(batch, rows, batch.observe()[0], np.random.default_rng(0)).for_critic
    first = hidden.names.index("next: hand: 7 of suit 0")
    nothing = seen.min(axis=0) + 0.5  # Each input has its usual value taken off.
    for row in rows:
        ranks = (seen[row, first : first + 32] > nothing[first : first + 32]).nonzero()[0] % 8
        assert sorted(ranks) == sorted(batch.states["hand"][row, 1 if row % 2 else 2] % 8)
    assert not any(it.startswith("next:") for it in model.policy.inputs.position.computed)


def kuhn_exploitability(agent):
    """In chips, by OpenSpiel's own Kuhn poker, whose states are a card and the moves so far."""
    theirs = pyspiel.load_game("kuhn_poker")
    table = policy.TabularPolicy(theirs)
    for key, row in table.state_lookup.items():
        cards = ["JQK"[(int(key[0]) + it) % 3] + "S" for it in (0, 1)]
        game = new_game("kuhn", 0, [cards if len(key) % 2 else cards[::-1]])
        for move in key[1:]:
            game.play(game.legal_moves()[move == "b"])
        table.action_probability_array[row] = [
            agent.preferences(game)[it] for it in game.legal_moves()
        ]
    return exploitability(theirs, table)


@pytest.mark.slow
@pytest.mark.usefixtures("third_game")
def test_kuhn_poker_comes_close_to_its_equilibrium():
    """Playing at random can be exploited for 0.46 chips."""
    done = train("kuhn", "run", overrides={"steps": 1_500_000, "threads": 1})
    assert kuhn_exploitability(done.agent) < 0.05


@pytest.mark.slow
def test_the_command_trains_a_third_game_and_says_how_to_go_on():
    budget = as_arguments({"steps": 3000, "evaluation.final_matches": 10})
    path = os.pathsep.join([str(ROOT / "tests"), os.environ.get("PYTHONPATH", "")])
    done = run("--import", "kuhn", "train", "kuhn", *budget, env=os.environ | {"PYTHONPATH": path})
    assert "kaartspel --import kuhn tournament kuhn runs/kuhn random" in done.stdout, done.stderr
    assert "--opponent runs/kuhn --terminal" in done.stdout


class Recaller(torch.nn.Module):
    """Likes a pass as much as its weight for the kind of the last move says."""

    def __init__(self, positions, moves):
        super().__init__()
        self.by_kind = torch.nn.Embedding(7, moves)
        self.heard = []

    def forward(self, positions, moves, rows, history):
        self.heard[:] = [history]
        return (self.by_kind(history[:, 0, 1] + 1)[rows] * moves).sum(1)


REMEMBERING = TINY | {"network.factory": Recaller, "network.history": 3}


def test_a_network_gets_the_last_moves():
    agent = TrainedAgent(SelfPlayPPO("eenendertigen", REMEMBERING).learn(1).agent_actor)
    game = new_game("eenendertigen", 0, ["KH TH 7C 8S 9S JS AH 7D QC"])
    for move in "keep", "swap 7C QC":
        game.play(move)
    agent.choose(game)
    kinds, card = game.spec.loops.kinds, game.spec.pack.card
    swap, keep = [1, kinds.index("swap"), card("7C"), card("QC")], [0, kinds.index("keep"), -1, -1]
    assert agent.network.scorer.heard[0].tolist() == [[swap, keep, [-1] * 4]]


@pytest.mark.slow
def test_a_run_with_a_history_resumes_exactly_and_can_be_cloned():
    overrides = REMEMBERING | {"evaluation.calibration_matches": 4, "opponents.pool": 1}
    whole = train("eenendertigen", "whole", overrides=overrides)
    calls = iter(range(60, -1000, -1))
    train("eenendertigen", "parts", overrides=overrides, callback=lambda *_: next(calls) > 0)
    parts = train("parts", resume=True)
    files = (safetensors.numpy.load_file(it.folder / "latest.safetensors") for it in (whole, parts))
    np.testing.assert_equal(*files)
    tournament("eenendertigen", ["whole", "greedy"], matches=20, record="games.jsonl")
    clone = imitate("games.jsonl", "greedy", "clone", overrides=REMEMBERING, epochs=1)
    assert load_agent(clone.path, "eenendertigen").history == 3


def test_our_own_network_takes_no_history():
    with pytest.raises(KaartspelError, match=r"set network\.factory"):
        load_config("duizenden", {"network.history": 4})
