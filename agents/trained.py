"""The agent that plays with a trained network."""

from typing import Any

import numpy as np
import torch

from kaartspel.agents.features import Choices
from kaartspel.agents.games import GAME_AGENTS
from kaartspel.agents.network import Actor, move_rows, one_thread
from kaartspel.agents.picking import checked_actions, pick_best, pick_sampled
from kaartspel.envs.agent import Agent
from kaartspel.envs.errors import IllegalMove, KaartspelError
from kaartspel.envs.game import Game
from kaartspel.envs.seeds import checked_seed


class TrainedAgent(Agent):
    """Takes its best move, or with `sample` draws one as it did in training."""

    def __init__(self, actor: Actor, seed: int | None = None, sample: bool = False) -> None:
        self.actor, self.sample = actor, sample
        self.generator = np.random.default_rng(checked_seed(seed))

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._act(observations, masks, self.sample)

    def predict(
        self,
        observation: np.ndarray,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool | None = None,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Any]:
        """Stable-Baselines3's way to ask, for one observation or a batch."""
        if action_masks is None:
            raise KaartspelError("predict needs action_masks, such as info['action_mask']")
        sample = self.sample if deterministic is None else not deterministic
        actions = self._act(np.atleast_2d(observation), np.atleast_2d(action_masks), sample)
        return actions.reshape(np.shape(observation)[:-1]), state

    def preferences(self, game: Game) -> dict[str, float]:
        """The legal moves, best first, each with the probability that the policy gives it."""
        choices = self._choices(game)
        chances = torch.from_numpy(self._logits(choices)).softmax(0).tolist()
        ranked = sorted(zip(choices.actions, chances, strict=True), key=lambda pair: -pair[1])
        return {game.move(action): chance for action, chance in ranked}

    def win_chance(self, game: Game) -> float:
        """The mover's chance of winning the match, judged from that seat's observation alone.

        It is learned on positions with more than one legal move, among players like itself.
        """
        with torch.no_grad(), one_thread():
            positions = torch.from_numpy(self._choices(game).positions)
            return self.actor.win_logits(positions).sigmoid().item()

    def _act(self, observations: np.ndarray, masks: np.ndarray, sample: bool) -> np.ndarray:
        features = GAME_AGENTS[self.actor.game].features
        actions, starts = checked_actions(features.spec, observations, masks)
        actions, unforced = actions[starts[:-1]], np.flatnonzero(starts[1:] - starts[:-1] > 1)
        if len(unforced):
            choices = features.encode(observations[unforced], masks[unforced])
            logits = self._logits(choices)
            if sample:
                uniforms = self.generator.random(len(unforced))
                picks, _ = pick_sampled(logits, choices.starts, uniforms)
            else:
                picks = pick_best(logits, choices.starts)
            actions[unforced] = choices.actions[picks]
        return actions

    def _choices(self, game: Game) -> Choices:
        if game.to_move is None:
            raise IllegalMove("the game is over", "game_over")
        observation, mask = game.observation(game.to_move), game.action_mask()
        return GAME_AGENTS[self.actor.game].features.encode(observation[None], mask[None])

    def _logits(self, choices: Choices) -> np.ndarray:
        inputs = choices.positions, choices.moves, move_rows(choices.starts)
        with torch.no_grad(), one_thread():
            return self.actor(*map(torch.from_numpy, inputs)).numpy()
