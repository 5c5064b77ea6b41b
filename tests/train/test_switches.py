"""Training under every pair of the config's switches, and with torch's stock layers."""

import itertools
import random
import re

import numpy as np
import pytest
import torch
from helpers import ROOT, TINY
from torch import nn

from kaartspel.agents.blueprint import Blueprint
from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.layers import log_softmax
from kaartspel.arena import tournament
from kaartspel.envs import GAMES, KaartspelError
from kaartspel.train import Progress, SelfPlayPPO, imitate, load_config, ppo_loss, train
from kaartspel.train.config_files import flattened
from kaartspel.train.ppo.buffer import NetworkInputs
from kaartspel.train.ppo.loss import Coefficients
from kaartspel.train.ppo.passes import Passes
from kaartspel.train.ppo.policy import Policy

GAME = "eenendertigen"


class Linear(nn.Module):
    def __init__(self, positions, moves):
        super().__init__()
        self.position, self.move = nn.Linear(positions, 4), nn.Linear(moves, 4)

    def forward(self, positions, moves, rows, history=None):
        return (self.position(positions)[rows] * self.move(moves)).sum(1)


def trailing(batch):
    drift = batch.total(batch.log_probs.exp() * (batch.log_probs - batch.average_log_probs))
    return ppo_loss(batch) + drift + 0 * batch.returns * batch.positions[:, 0]


SWITCHES = {
    "game": ["duizenden", GAME],
    "threads": [1, 2],
    "rules.players": [2, [3, 2]],
    "network.cards": [False, True],
    "network.usual_features": [True, False],
    "network.slow_features": [False, True],
    "network.observation": [False, True],
    "network.move_features": [[], ["wasteful"]],
    "network.position_features": [[], ["laps"]],
    "network.extra_position_features": ["", lambda observations: observations["players"]],
    "network.extra_move_features": ["", lambda observations, actions, rows: actions % 2],
    "network.factory": ["", Linear, (Linear, "with a history")],
    "ppo.warm_up": [0, 3],
    "ppo.n_epochs": [1, 2],
    "ppo.keep": [0.4, 1],
    "ppo.precision": ["float32", "bfloat16"],
    "ppo.policy_loss": [ppo_loss, trailing],
    "ppo.critic_factory": ["", lambda inputs: nn.Linear(inputs, 1)],
    "ppo.critic_sees_hidden": [True, False],
    "reward.win": [0, 1],
    "reward.per_round": ["", lambda rounds: rounds.margins],
    "reward.per_move": ["", lambda positions, moves: np.ones(len(moves))],
    "opponents.pool": [0, 1],
    "opponents.agents": [{}, {"greedy": 1}],
    "evaluation.calibration_matches": [0, 2],
    "start_from": [False, True],
}


def every_pair():
    """A few rows of choices among which any two choices meet: a covering array, built greedily."""
    generator, choices = random.Random(0), [range(len(it)) for it in SWITCHES.values()]
    flat = [(switch, it) for switch, own in enumerate(choices) for it in own]
    left = {(a, b) for a, b in itertools.combinations(flat, 2) if a[0] != b[0]}
    while left:
        tries = ([generator.choice(it) for it in choices] for _ in range(200))
        row = max(tries, key=lambda it: len(left & {*itertools.combinations(enumerate(it), 2)}))
        left -= {*itertools.combinations(enumerate(row), 2)}
        yield "".join(map(str, row))


def test_no_switch_is_left_out():
    values = flattened(load_config({"game": GAME}))
    assert {key for key, it in values.items() if isinstance(it, bool) or it == ""} <= {*SWITCHES}


@pytest.mark.slow
@pytest.mark.parametrize("row", [*every_pair()])
def test_it_learns_saves_resumes_and_plays_under_every_pair_of_switches(row):
    chosen = {key: it[int(i)] for (key, it), i in zip(SWITCHES.items(), row, strict=True)}
    game, goes_on = chosen.pop("game"), chosen.pop("start_from")
    if isinstance(chosen["network.factory"], tuple):
        chosen |= {"network.factory": Linear, "network.history": 2}
    short = {"max_rounds": 1, "reshuffles": 0} if game == "duizenden" else {"lives": 1}
    overrides = TINY | {"rules": short, "steps": 1, "evaluation.against": ["random"]} | chosen
    if goes_on:
        SelfPlayPPO(game, overrides).save("start")
        overrides["start_from"] = "start"
    first = train(game, "run", overrides=overrides)
    before = SelfPlayPPO.load("run/latest").agent_actor.state_dict()
    assert train("run", overrides={"steps": first.steps + 1}, resume=True).steps > first.steps
    after = SelfPlayPPO.load("run/latest").agent_actor.state_dict()
    assert any(not torch.equal(before[it], after[it]) for it in before if "scorer" in it)
    assert tournament(game, ["run", "random"], matches=2, rules=short).matches == 2


class Stock(nn.Module):
    """Each of these layers does something else in train mode than in eval mode."""

    def __init__(self, positions, moves):
        super().__init__()
        self.kinds, self.move = nn.Embedding(7, 8, sparse=True), nn.Linear(moves, 8)
        layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 1)
        self.memory = nn.LSTM(8, 8, 2, batch_first=True, dropout=0.5)
        self.position = nn.Sequential(nn.Linear(positions, 8), nn.BatchNorm1d(8), nn.Dropout())

    def forward(self, positions, moves, rows, history):
        assert self.memory.training, "cuDNN would refuse to pass back"
        kinds = history[:, :, 1]
        past = self.encoder(self.kinds(kinds + 1), src_key_padding_mask=kinds < 0)
        summary = self.memory(past)[0][:, -1] + self.position(positions)
        return (summary[rows] * self.move(moves)).sum(1)


STOCK = {"network.factory": Stock, "network.history": 3}


def test_stock_layers_give_the_same_in_play_and_in_learning():
    ratios = []

    def loss(batch):
        ratios.append(batch.log_ratio.detach())
        return ppo_loss(batch)

    model = SelfPlayPPO(GAME, TINY | STOCK | {"ppo.policy_loss": loss})
    before = model.agent_actor.scorer.kinds.weight.clone()
    assert not torch.equal(model.learn(1).agent_actor.scorer.kinds.weight, before)
    assert ratios[0].abs().max() < 1e-4 < ratios[-1].abs().max()


def test_stock_layers_are_cloned_when_a_batch_has_one_row(monkeypatch):
    monkeypatch.setattr("kaartspel.train.imitation.BATCH_SIZE", 1)
    tournament(GAME, ["greedy", "random"], matches=6, rules={"lives": 1}, record="games.jsonl")
    scorer = imitate(
        "games.jsonl", "greedy", "clone", overrides=STOCK, epochs=1
    ).agent.network.scorer
    assert scorer.position[1].num_batches_tracked == 0


class ThroughNumpy(Linear):
    def forward(self, *inputs):
        return torch.from_numpy(super().forward(*inputs).numpy(force=True))


class NotANumber(Linear):
    def forward(self, *inputs):
        return super().forward(*inputs) * np.nan


@pytest.mark.parametrize(
    ("key", "code", "reason"),
    [
        ("ppo.policy_loss", lambda it: torch.tensor(ppo_loss(it).tolist()), "has no gradient"),
        ("network.factory", ThroughNumpy, "ThroughNumpy gives has no gradient"),
        ("network.factory", NotANumber, r"after step 0; check what \S*NotANumber gives\.$"),
    ],
)
def test_own_code_from_which_nothing_can_be_learned_is_named(key, code, reason):
    with pytest.raises(KaartspelError, match=reason):
        train(GAME, "run", overrides=TINY | {key: code})


def test_the_manuals_network_passes_forward_and_back_on_another_device():
    """On the device "meta" torch computes nothing, but it refuses a tensor from another device."""
    page, names = (ROOT / "docs/ideas.md").read_text(encoding="utf-8"), {"torch": torch, "nn": nn}
    exec(re.search(r"(?s)class Attentive.*?\n\n\n", page)[0], names)
    config = load_config(GAME)
    actor = Actor(GAME, Blueprint(factory=names["Attentive"], history=8))
    policy = Policy(actor, config.ppo, torch.device("meta"))
    position, move = len(actor.inputs.position.computed), len(actor.inputs.move.computed)
    shapes = (2, position), (5, move), (2, position + len(policy.hidden.names))
    positions, moves, for_critic = (np.zeros(it, np.float32) for it in shapes)
    inputs = NetworkInputs(positions, moves, np.array([0, 2, 5]), for_critic, None)
    outputs, backward = Passes(policy)._traced(inputs)
    assert all(it.is_meta for it in backward([torch.ones_like(it) for it in outputs]).values())


def test_a_loss_sees_each_decisions_own_inputs_history_and_return():
    """Two threads learn from all of their decisions at once, and keep some for the policy."""
    batches = []

    def loss(batch):
        batches.append(batch)
        return ppo_loss(batch)

    network = {"factory": Linear, "history": 1, "observation": True}
    ppo = SelfPlayPPO(GAME, TINY | {"ppo.policy_loss": loss, "network": network}).ppo
    ppo.collect(Progress(1, 0, 0))
    ppo.estimate_advantages()
    ppo.policy.flat += 0.3  # The policy has moved on, and its average has not.
    ppo.gradient([it.usable for it in ppo.targets], Coefficients(0.2, 0, 0, 0))
    (batch,) = batches
    assert (batch.average_log_probs - batch.old_log_probs).abs().max() < 1e-4
    logits = ppo.policy.actor.scorer(batch.positions, batch.moves, batch.rows)
    assert torch.allclose(log_softmax(logits, batch.rows), batch.log_probs)
    assert (batch.log_probs - batch.old_log_probs).abs().max() > 0.1
    known = {(a, r) for it in ppo.targets for a, r in zip(it.advantages, it.returns, strict=True)}
    assert {*zip(batch.advantages.numpy(), batch.returns.numpy(), strict=True)} <= known

    # The card that the last swap gave away has to lie in this position's pot.
    layout, spec = GAMES[GAME].layout, GAMES[GAME]
    seen = layout.named((batch.positions[:, -layout.size :].numpy() * layout.high).round())
    _, kinds, given, _ = batch.history[:, 0].T.numpy()
    swaps = np.flatnonzero(kinds == spec.loops.kinds.index("swap"))
    assert len(swaps) > 50
    assert seen["pot"][swaps, given[swaps]].all()
