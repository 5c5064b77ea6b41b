import numpy as np
import pytest
import torch
from helpers import TINY
from torch.distributions import Categorical
from torch.nn import functional

from kaartspel.agents import load_agent
from kaartspel.agents.networks.checkpoint import save_actor
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.arena import tournament
from kaartspel.envs import new_game
from kaartspel.train import SelfPlayPPO, load_config
from kaartspel.train.named import first_actor
from kaartspel.train.ppo import backprop, loss
from kaartspel.train.ppo.advantages import END, OPEN, gae, trajectories
from kaartspel.train.ppo.optimizer import FlatAdam
from kaartspel.train.runs import calibration


def model_of(name, overrides):
    return SelfPlayPPO(name, TINY | overrides)


def worker_of(name, overrides):
    """With a rollout, and its rewards and advantages."""
    (worker,) = model_of(name, overrides | {"threads": 1}).workers
    worker.collect(1, [], 1.0, 1.0)
    return worker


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


def test_the_clipped_surrogate_against_values_worked_out_by_hand():
    """A move's probability went from 1/2 to 3/4, so its ratio is 1.5, and is clipped to 1.2."""
    logits, figures = np.log(np.float32([3, 1, 3, 1])) + 500, np.zeros(len(loss.FIGURES))
    made = np.array([0, 2, 4]), np.array([0, 2]), np.log(np.float32([0.5, 0.5]))
    gradient = loss.policy_loss(logits, *made, np.float32([2, -1]), np.ones(2), 0.2, 0.0, figures)
    assert figures[loss.SURROGATE] == pytest.approx(-1.2 * 2 + 1.5 * 1, abs=1e-3)
    # Clipping stops the gain, and never the penalty.
    assert gradient == pytest.approx([0, 0, 1.5 / 4, -1.5 / 4], abs=1e-3)


def textbook_loss(worker, decisions, clip_range, ent_coef, vf_coef):
    """As SB3 and CleanRL write it, on logits that are padded and masked."""
    policy, buffer = worker.policy, worker.rollout.buffer
    _, advantages, _, returns, wins = (torch.from_numpy(it) for it in worker.targets)
    positions, counts = torch.from_numpy(buffer.positions[: buffer.size]), np.diff(buffer.starts)
    rows = torch.from_numpy(np.repeat(np.arange(buffer.size), counts[: buffer.size]))
    logits = policy.actor(positions, torch.from_numpy(buffer.moves[: len(rows)]), rows)
    each = logits.split(counts[: buffer.size].tolist())
    padded = torch.nn.utils.rnn.pad_sequence(each, batch_first=True, padding_value=-1e8)
    moves = Categorical(logits=padded[decisions])
    picks = torch.from_numpy(buffer.picks[decisions] - buffer.starts[decisions])
    log_ratio = moves.log_prob(picks) - torch.from_numpy(buffer.log_probs[decisions])
    ratio, advantages = log_ratio.exp(), advantages[decisions]
    surrogate = -torch.min(
        ratio * advantages, ratio.clamp(1 - clip_range, 1 + clip_range) * advantages
    )
    seen, hidden = (
        policy.actor.select(positions[decisions]),
        torch.from_numpy(buffer.hidden[decisions]),
    )
    value = functional.mse_loss(
        policy.critic(torch.cat([seen, hidden], 1))[:, 0], returns[decisions]
    )
    win = functional.binary_cross_entropy_with_logits(
        policy.actor.chance(seen)[:, 0], wins[decisions]
    )
    surrogate, entropy = surrogate.mean(), moves.entropy().mean()
    kl, clipped = (ratio - 1 - log_ratio).mean(), ((ratio - 1).abs() > clip_range).float().mean()
    total = surrogate - ent_coef * entropy + vf_coef * value + 0.1 * win
    return torch.stack([total, surrogate, entropy, kl, clipped, value, win])


@pytest.mark.parametrize("kind", [backprop.CompiledBackprop, backprop.AutogradBackprop])
@pytest.mark.parametrize(
    "network",
    [
        {},
        {"position_layers": [20, 7], "move_layers": [5], "position_features": ["laps", "players"]},
        {"move_layers": [33, 17, 3], "move_features": ["wasteful"], "observation": True},
    ],
)
def test_the_loss_and_its_gradient_are_the_textbooks(name, kind, network, monkeypatch):
    monkeypatch.setattr(backprop, "PIECE", 150)
    worker = worker_of(name, {"network": network})
    policy, generator = worker.policy, np.random.default_rng(0)
    policy.flat += torch.from_numpy(generator.normal(0, 0.1, len(policy.flat))).float()
    decisions, passes = generator.permutation(worker.targets.usable)[:333], kind(policy)
    passes.start()
    arguments = (
        worker.targets,
        decisions,
        1 / 333,
        loss.Coefficients(0.05, 0.3, 0.7, 1.0),
        generator,
    )
    figures = loss.add_gradient(passes, worker.rollout.buffer, *arguments)
    expected = textbook_loss(worker, decisions, 0.05, 0.3, 0.7)
    assert figures == pytest.approx(expected.detach().numpy(), rel=1e-3, abs=1e-5)
    assert figures[loss.CLIPPED] > 0 or "move_features" in network
    expected[0].backward()
    for key, part in policy.by_name(torch.from_numpy(passes.gradient())).items():
        torch.testing.assert_close(part, policy.learned[key].grad, rtol=1e-3, atol=1e-5, msg=key)


def test_sampling_favours_large_advantages_and_stays_unbiased():
    """With the floor of 0.2 the sizes are 0.2, 1 and 4.8, and their mean is 2."""
    advantages, decisions = np.float32([0, -0.8, 4.6] * 20_000), np.arange(60_000)
    uniforms = np.random.default_rng(0).random(60_000)
    kept, weights = loss.sample_by_advantage(decisions, advantages, 0.5, 3.0, uniforms)
    assert np.bincount(kept % 3) / 20_000 == pytest.approx([0.05, 0.25, 1], abs=0.01)
    assert weights == pytest.approx(np.array([60, 12, 3])[kept % 3])
    assert np.bincount(kept % 3, weights) == pytest.approx([3 * 20_000] * 3, rel=0.1)


def test_the_optimizer_is_torchs_adam_with_clipping():
    ours, theirs = torch.ones(50), torch.ones(50)
    optimizer, peer = FlatAdam(ours), torch.optim.Adam([theirs], eps=1e-5, betas=(0.9, 0.99))
    for scale in 0.01, 10, 1e-5, 0.1:
        gradient = np.random.default_rng(int(1e5 * scale)).normal(0, scale, 50).astype(np.float32)
        theirs.grad = torch.tensor(gradient)
        torch.nn.utils.clip_grad_norm_([theirs], 0.5)
        peer.step()
        assert optimizer.descend(gradient, 0.5)
    assert not optimizer.descend(gradient * np.nan, 0.5)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-6)


def test_every_seat_is_paid_its_own_result():
    reward = {"chance": 0, "margin": 0, "win": 1, "waste": 0}
    rules = {"scoring": "highest", "players": [2, 4]}
    worker = worker_of("eenendertigen", {"reward": reward, "rules": rules, "ppo.n_steps": 200})
    rollout = worker.rollout
    buffer, rounds = rollout.buffer, rollout.rounds
    # With gamma and lambda at 1, a return is the result of the round that the decision was in.
    for decision in range(0, rollout.sizes[100], 7):
        is_later = rollout.sizes[rounds.steps + 1] > decision
        own = np.argmax(is_later & (rounds.games == buffer.games[decision]))
        result = rounds.payoffs[own, buffer.seats[decision]]
        assert worker.targets.returns[decision] == pytest.approx(result, abs=1e-4)
    assert (np.diff(buffer.starts) > 1).all()


def test_waste_is_charged_to_the_move_that_made_it():
    worker = worker_of("eenendertigen", {"reward.waste": 100})
    wasteful = worker.rollout.made()[1]["wasteful"]
    assert wasteful.any()
    assert worker.rewards.of_moves == pytest.approx(-100 * wasteful)


def test_any_feature_of_a_move_can_be_charged():
    reward = {"waste": 0, "charges": {"passes": 2, "makes_31": 5}}
    worker = worker_of("eenendertigen", {"reward": reward})
    made = worker.rollout.made()[1]
    assert {*worker.rewards.of_moves} == {0, -2, -5}
    assert worker.rewards.of_moves == pytest.approx(-2 * made["passes"] - 5 * made["makes_31"])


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


@pytest.mark.parametrize(("name", "steps"), [("duizenden", 400_000), ("eenendertigen", 300_000)])
def test_self_play_learns_to_beat_greedy(name, steps):
    model = model_of(name, {"ppo.games": 256, "ppo.batch_size": 512})
    model.learn(steps, log_interval=None)
    agents = [TrainedAgent(model.agent_actor), load_agent("greedy", name)]
    assert (
        tournament(name, agents, matches=300 if name == "duizenden" else 2000).agents[0].low > 0.5
    )
