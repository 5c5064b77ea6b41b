from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import TINY
from torch.distributions import Categorical
from torch.nn import functional

from kaartspel.agents import load_agent
from kaartspel.agents.networks.actor import save_actor
from kaartspel.agents.networks.layers import log_softmax
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.arena import tournament
from kaartspel.envs import new_game
from kaartspel.train import Progress, SelfPlayPPO, load_config
from kaartspel.train.named import first_actor
from kaartspel.train.ppo.advantages import END, OPEN, gae, targets_of, trajectories
from kaartspel.train.ppo.buffer import by_advantage
from kaartspel.train.ppo.loss import Coefficients, Minibatch, ppo_loss
from kaartspel.train.ppo.passes import Passes
from kaartspel.train.ppo.rewards import Rewards
from kaartspel.train.runs import calibration


def model_of(name, overrides):
    return SelfPlayPPO(name, TINY | overrides)


def collected(name, overrides):
    """A PPO that has played its rollouts, and estimated their advantages."""
    ppo = model_of(name, {"threads": 1, "ppo.gae_lambda": 1} | overrides).ppo
    ppo.collect(Progress(1, 0, 0))
    ppo.estimate_advantages()
    return ppo


def test_advantages_against_values_worked_out_by_hand():
    """Seat 0 moves twice in a row, seat 1 drops out, and seat 2 is left waiting at the end."""
    seats, times = np.array([0, 0, 1, 2, 0, 2, 0]), np.array([4, 7])
    rewards = np.float32([[1, -2, 0.5], [3, 9, 0]])
    ends = np.array([[False, True, False], [True, True, False]])
    following, paid = trajectories(0 * seats, seats, 0 * times, times, 1, rewards, ends)
    assert following.tolist() == [1, 4, END, 5, 6, OPEN, END]
    values = np.float32([1, 2, 3, 4, 5, 6, 7])

    # With gamma 0.5 and lambda 0.5: A = r + 0.5 * V' - V + 0.25 * A'.
    a6 = 3 - 7
    a4 = 0 + 3.5 - 5 + 0.25 * a6
    a1 = 1 + 2.5 - 2 + 0.25 * a4
    a0 = 0 + 1 - 1 + 0.25 * a1
    a2 = -2 - 3  # The 9 came after seat 1 was out.
    a3 = 0.5 + 3 - 4
    assert gae(following, paid, values, 0.5, 0.5).tolist() == [a0, a1, a2, a3, a4, 0, a6]


def test_the_target_of_the_winning_chance_against_values_worked_out_by_hand():
    """Seats 0 and 1 move in turn, twice. Then seat 0 wins the match."""
    seats = np.array([0, 1, 0, 1])
    buffer = SimpleNamespace(games=0 * seats, seats=seats, size=4)
    done, payoffs = np.array([[True, True]]), np.float32([[1, 0]])
    rounds = SimpleNamespace(
        games=np.array([0]), steps=np.array([3]), payoffs=payoffs, is_done=done
    )
    nothing = np.zeros(4, np.float32)
    rewards, chances = Rewards(nothing, 0 * payoffs, done), np.float32([0.5, 0.5, 0.6, 0.2])
    rollout = SimpleNamespace(
        buffer=buffer, rounds=rounds, rewards=rewards, sizes=np.arange(5), batch=[None]
    )
    wins = targets_of(rollout, nothing, chances, 1.0, 0.5).wins
    # An earlier target mixes the next estimate (5%) with the next target (95%).
    assert wins == pytest.approx([0.05 * 0.6 + 0.95, 0.05 * 0.2, 1, 0])


def test_the_clipped_surrogate_against_values_worked_out_by_hand():
    """Two moves went from 1/2 to 3/4, a ratio of 1.5 that is clipped to 1.2. Two others went to
    1/4, a ratio of 0.5 that is clipped to 0.8."""
    logits = (torch.tensor([3.0, 1] * 4).log() + 500).requires_grad_()
    rows, halves = torch.arange(4).repeat_interleave(2), torch.full((8,), 0.5).log()
    advantages, entropy = torch.tensor([2.0, -1, 2, -1]), torch.tensor([0.0, 3, 0, 0])
    made, log_probs = torch.tensor([0, 2, 5, 7]), log_softmax(logits, rows)
    batch = Minibatch(0.2, 0.1, 0, 0, advantages, entropy, made, log_probs, halves, rows, None)
    losses = ppo_loss(batch)
    assert losses.tolist() == pytest.approx([-1.2 * 2, 1.5 - 0.1 * 3, -0.5 * 2, 0.8], abs=1e-3)
    losses.sum().backward()
    # Clipping stops the gain, and never the penalty.
    gradient = [0, 0, 1.5 / 4, -1.5 / 4, 3 / 4, -3 / 4, 0, 0]
    assert logits.grad.tolist() == pytest.approx(gradient, abs=1e-3)


def padded_loss(policy, buffer, targets, decisions, clip_range, ent_coef, vf_coef):
    """As SB3 and CleanRL write it: plain modules, and logits that are padded and masked."""
    _, advantages, _, returns, wins = (torch.from_numpy(it) for it in targets)
    positions, counts = torch.from_numpy(buffer.positions[: buffer.size]), np.diff(buffer.starts)
    rows = torch.from_numpy(np.repeat(np.arange(buffer.size), counts[: buffer.size]))
    logits = policy.actor(positions, torch.from_numpy(buffer.moves[: len(rows)]), rows)
    each = logits.split(counts[: buffer.size].tolist())
    padded = torch.nn.utils.rnn.pad_sequence(each, batch_first=True, padding_value=-1e8)
    moves, picks = Categorical(logits=padded[decisions]), buffer.picks[decisions]
    log_prob = moves.log_prob(torch.from_numpy(picks - buffer.starts[decisions]))
    log_ratio = log_prob - torch.from_numpy(buffer.log_probs[picks])
    ratio, advantages = log_ratio.exp(), advantages[decisions]
    clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
    surrogate = -torch.min(ratio * advantages, clipped * advantages).mean()
    seen = policy.actor.select(positions[decisions])
    hidden = torch.from_numpy(buffer.critic_inputs[decisions, positions.shape[1] :])
    values, win_logits = policy.critic(torch.cat([seen, hidden], 1)), policy.actor.chance(seen)
    value = functional.mse_loss(values[:, 0], returns[decisions])
    win = functional.binary_cross_entropy_with_logits(win_logits[:, 0], wins[decisions])
    return {
        "loss": surrogate - ent_coef * moves.entropy().mean() + vf_coef * value + 0.1 * win,
        "policy_gradient_loss": surrogate,
        "entropy": moves.entropy().mean(),
        "approx_kl": (ratio - 1 - log_ratio).mean(),
        "clip_fraction": (ratio != clipped).float().mean(),
        "value_loss": value,
        "win_chance_loss": win,
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "network",
    [
        {},
        {"position_layers": [20, 7], "move_layers": [5], "position_features": ["laps", "players"]},
        {"move_layers": [33, 17, 3], "move_features": ["wasteful"], "observation": True},
    ],
)
def test_the_compiled_passes_give_the_loss_and_gradient_of_plain_torch(name, network, monkeypatch):
    monkeypatch.setattr("kaartspel.train.ppo.learner.PIECE", 100)
    ppo = collected(name, {"network": network, "ppo.keep": 1, "threads": 3, "ppo.games": 48})
    policy, generator = ppo.policy, np.random.default_rng(0)
    policy.flat += torch.from_numpy(generator.normal(0, 0.1, len(policy.flat))).float()
    ppo.passes.refresh()
    pairs = zip(ppo.targets, (133, 70, 0), strict=True)
    shares = [generator.permutation(targets.usable)[:size] for targets, size in pairs]
    gradient, figures = ppo.gradient(shares, Coefficients(0.05, 0.3, 0.7, 0))
    expected = Counter()
    for rollout, targets, share in zip(ppo.rollouts, ppo.targets, shares[:2], strict=False):
        means = padded_loss(policy, rollout.buffer, targets, share, 0.05, 0.3, 0.7)
        (len(share) * means["loss"]).backward()
        expected.update({key: len(share) * it.item() for key, it in means.items()})
    assert dict(figures) == pytest.approx(expected, rel=1e-3, abs=1e-3)
    assert figures["clip_fraction"] > 0 or "move_features" in network
    for key, part in policy.by_name(gradient).items():
        torch.testing.assert_close(part, policy.learned[key].grad, rtol=1e-3, atol=2e-3, msg=key)


def test_the_passes_in_torch_give_the_compiled_ones_gradient_with_a_reader():
    ppo = collected("eenendertigen", {"network.slow_features": True, "ppo.keep": 1})
    usable, coefficients = ppo.targets[0].usable, Coefficients(0.2, 0.1, 0.5, 0)
    compiled, figures = ppo.gradient([usable], coefficients)
    ppo.passes = Passes(ppo.policy)
    in_torch, _ = ppo.gradient([usable], coefficients)
    torch.testing.assert_close(in_torch, compiled, rtol=1e-3, atol=1e-4)
    # A new reader knows nothing, so it picks among 16 hands by chance.
    assert figures["reading_loss"] / len(usable) == pytest.approx(np.log(16), 0.1)
    weights, lineups = ppo.policy.actor.reader, ppo.rollouts[0].buffer.lineups[usable]
    log_odds = weights[lineups[lineups[:, 0, 0] >= 0].astype(int)].sum(2).relu() @ weights[-1]
    (expected,) = torch.autograd.grad(-0.5 * log_odds.log_softmax(1)[:, 0].sum(), weights)
    torch.testing.assert_close(
        ppo.policy.by_name(compiled)["actor.reader"], expected, rtol=1e-3, atol=1e-4
    )


def test_the_decisions_that_the_policy_learns_from_stand_for_all_of_them():
    """Each has a loss of one here, so the total is their number, however few of them are kept."""
    overrides = {"ppo.keep": 0.3, "ppo.ent_coef": 0, "ppo.games": 256}
    ppo = collected("eenendertigen", overrides | {"ppo.policy_loss": lambda it: 1 + 0 * it.entropy})
    _, figures = ppo.gradient([usable := ppo.targets[0].usable], Coefficients(0.2, 0, 0.5, 0))
    assert figures["policy_gradient_loss"] == pytest.approx(len(usable), rel=0.15)


@pytest.mark.parametrize(("longest", "length"), [(1e-3, 1e-3), (1e6, None)])
def test_a_step_follows_the_mean_gradient_cut_to_its_longest(longest, length):
    """Without momentum, Adam's first moment is the gradient that it was last given."""
    sizes = {"ppo.batch_size": 10_000, "ppo.keep": 1, "ppo.momentum": 0, "ppo.ent_coef": 0.1}
    ppo = collected("eenendertigen", sizes | {"ppo.max_grad_norm": longest})
    usable = ppo.targets[0].usable
    mean = ppo.gradient([usable], Coefficients(0.2, 0.1, 0.5, 0))[0] / len(usable)
    ppo.update(Progress(1, 0, 0))
    expected = mean * (length / mean.norm() if length else 1)
    given = ppo.policy.optimizer.state[ppo.policy.flat]["exp_avg"]
    torch.testing.assert_close(given, expected, rtol=1e-2, atol=1e-4 * expected.norm())


@pytest.mark.parametrize(
    ("overrides", "games"),
    [
        ({}, [64, 128, 192, 256, 256]),
        ({"threads": 2}, [128, 128, 192, 256, 256]),  # Each thread starts with at least 64.
        ({"opponents": {"current": 0, "agents": {"greedy": 1}}}, [64, 128, 192, 256, 256]),
        ({"start_from": "champion"}, [256] * 5),
    ],
)
def test_a_warm_up_brings_the_games_into_play_evenly(overrides, games):
    sizes = {"threads": 1, "ppo.games": 256, "ppo.warm_up": 4, "ppo.n_steps": 12}
    sizes["rules.players"] = 2  # At a larger table, the learner may be out for a whole rollout.
    model, played = SelfPlayPPO("eenendertigen", sizes | overrides), []
    for _ in games:
        model.learn(1, log_interval=None)
        buffers = model.rollout_buffer
        played.append(sum(len({*it.games[: it.size]}) for it in buffers))
    assert played == games


def test_the_buffer_keeps_the_log_probability_of_every_legal_move(name):
    ppo = collected(name, {})
    buffer, end = ppo.rollouts[0].buffer, ppo.rollouts[0].buffer.size
    for decision in range(0, end, 37):
        own = slice(*buffer.starts[decision : decision + 2])
        position, moves = buffer.positions[decision : decision + 1], buffer.moves[own]
        logits = ppo.policy.actor(*map(torch.tensor, (position, moves, [0] * len(moves))))
        assert buffer.log_probs[own] == pytest.approx(logits.log_softmax(0).tolist(), abs=1e-5)


def test_sampling_favours_large_advantages_and_stays_unbiased():
    """With the floor of 0.2 the sizes are 0.2, 1 and 4.8, and their mean is 2."""
    advantages = np.float32([0, -0.8, 4.6] * 20_000)
    is_kept, weights = by_advantage(advantages, 0.5, np.random.default_rng(0))
    kept = np.flatnonzero(is_kept)
    assert np.bincount(kept % 3) / 20_000 == pytest.approx([0.05, 0.25, 1], abs=0.01)
    assert weights == pytest.approx(np.array([20, 4, 1])[kept % 3], rel=1e-4)
    assert np.bincount(kept % 3, weights) == pytest.approx([20_000] * 3, rel=0.1)


def test_every_seat_is_paid_its_own_result():
    reward = {"chance": 0, "margin": 0, "win": 1, "charges": {"wasteful": 0}}
    rules = {"scoring": "highest", "players": [2, 4]}
    ppo = collected("eenendertigen", {"reward": reward, "rules": rules, "ppo.n_steps": 200})
    rollout = ppo.rollouts[0]
    buffer, rounds = rollout.buffer, rollout.rounds
    # With gamma and lambda at 1, a return is the result of the round that the decision was in.
    for decision in range(0, rollout.sizes[100], 7):
        is_later = rollout.sizes[rounds.steps + 1] > decision
        own = np.argmax(is_later & (rounds.games == buffer.games[decision]))
        result = rounds.payoffs[own, buffer.seats[decision]]
        assert ppo.targets[0].returns[decision] == pytest.approx(result, abs=1e-4)
    assert (np.diff(buffer.starts) > 1).all()


def test_waste_is_charged_to_the_move_that_made_it():
    ppo = collected("eenendertigen", {"reward.charges.wasteful": 100})
    wasteful = ppo.rollouts[0].made()[1]["wasteful"]
    assert wasteful.any()
    assert ppo.rollouts[0].rewards.of_moves == pytest.approx(-100 * wasteful)


def test_any_feature_of_a_move_can_be_charged():
    reward = {"charges": {"wasteful": 0, "passes": 2, "makes_31": 5}}
    ppo = collected("eenendertigen", {"reward": reward})
    made = ppo.rollouts[0].made()[1]
    assert {*ppo.rollouts[0].rewards.of_moves} == {0, -2, -5}
    assert ppo.rollouts[0].rewards.of_moves == pytest.approx(
        -2 * made["passes"] - 5 * made["makes_31"]
    )


@pytest.mark.slow
def test_calibration_corrects_the_winning_chance_and_nothing_else(tmp_path, monkeypatch):
    """Four equal players win a quarter each, and a new network says a half."""
    monkeypatch.setattr(calibration, "BATCH_SIZE", 16)
    overrides = {"rules.players": 4, "evaluation.calibration_matches": 1000}
    config, path = load_config("eenendertigen", overrides), tmp_path / "agent.safetensors"
    save_actor(path, before := first_actor(config))
    calibration.calibrate(path, config)
    agent, game = load_agent(path, "eenendertigen"), new_game("eenendertigen", 0, players=4)
    assert TrainedAgent(before).win_chance(game) > 0.45
    assert 0.15 < agent.win_chance(game) < 0.35
    game.play("keep")
    assert agent.preferences(game) == TrainedAgent(before.for_play()).preferences(game)
    once = path.read_bytes()
    calibration.calibrate(path, config)  # As after a kill that came just too early to note it.
    assert path.read_bytes() == once


def test_only_learning_seats_are_steps():
    model = model_of(
        "eenendertigen", {"opponents": {"current": 0, "agents": {"random": 1}}, "rules.players": 4}
    )
    model.learn(1, log_interval=None)
    assert 0.1 < model.num_timesteps / (32 * 16) < 0.4


@pytest.mark.slow
def test_self_play_learns_duizenden():
    model = model_of("duizenden", {"ppo.games": 256, "ppo.batch_size": 512})
    agent = TrainedAgent(model.learn(250_000, log_interval=None).agent_actor.for_play())
    assert tournament("duizenden", [agent, "greedy"], matches=200).agents[0].low > 0.5
