"""The PettingZoo environment, in which every seat is an agent."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from kaartspel.envs.batch import Batch
from kaartspel.envs.drawing import RENDER_MODES, checked_mode, draw
from kaartspel.envs.errors import validated
from kaartspel.envs.learner import Options, forfeit_reward, observation_space, round_margins
from kaartspel.envs.seeds import SEEDS

_ROW = np.zeros(1, np.int64)


class CardAECEnv(AECEnv):
    """An episode is a match. An illegal action ends it: the offender loses, and the rest get 0."""

    def __init__(
        self, game: str, render_mode: str | None = None, shaping: float = 0.0, **settings: Any
    ) -> None:
        super().__init__()
        self.batch = Batch(game, [0], **settings)
        self.shaping = validated(Options, {"shaping": shaping}, "option").shaping
        self.render_mode, spec = checked_mode(render_mode), self.batch.spec
        self.metadata = {
            "name": f"{spec.name}_v{spec.version}",
            "render_modes": RENDER_MODES,
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(self.batch.settings.players)]
        self.action_spaces = {name: spaces.Discrete(spec.actions) for name in self.possible_agents}
        self.observation_spaces = {
            name: spaces.Dict(
                observation=observation_space(spec),
                action_mask=spaces.Box(0, 1, (spec.actions,), np.int8),
            )
            for name in self.possible_agents
        }
        self._generator = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._generator = np.random.default_rng(seed)
        self.batch.reset(self._generator.integers(SEEDS, size=1))
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos = {name: {"illegal_action": False} for name in self.agents}
        self._select()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        observations, masks = self.batch.observe(seats=[self.possible_agents.index(agent)])
        return {"observation": observations[0], "action_mask": masks[0].view(np.int8)}

    def step(self, action: Any) -> None:
        mover = self.agent_selection
        if self.terminations[mover]:
            self._was_dead_step(action)
        else:
            self._play(mover, action)
        self._select()

    def render(self) -> Any:
        seat, batch = self.possible_agents.index(self.agent_selection), self.batch
        return draw(batch.spec.seen(batch.states[0], batch.settings, seat), self.render_mode)

    def close(self) -> None:
        pass

    def _play(self, mover: str, action: Any) -> None:
        played = self.batch.rounds_played[0]
        is_legal = self.batch.step(np.reshape(action, -1))[0]
        self._cumulative_rewards[mover] = 0.0
        self._clear_rewards()
        if not is_legal:
            self.rewards[mover] = forfeit_reward(self.batch.spec, "match", self.shaping)
            self.infos[mover] = {"illegal_action": True}
            self.terminations = dict.fromkeys(self.agents, True)
        elif self.batch.rounds_played[0] != played:
            self._pay_round()
        self._accumulate_rewards()

    def _pay_round(self) -> None:
        batch = self.batch
        done = batch.is_over[0] | batch.is_out[0]
        rewards = self.shaping * round_margins(batch, _ROW)[0] + done * (2 * batch.payoffs[0] - 1)
        for seat, name in enumerate(self.possible_agents):
            if name in self.agents:
                self.rewards[name], self.terminations[name] = float(rewards[seat]), bool(done[seat])

    def _select(self) -> None:
        """Those who are done take their last step before play goes on."""
        if self.agents:
            done = (name for name in self.agents if self.terminations[name])
            self.agent_selection = next(done, self.possible_agents[self.batch.to_move[0]])


def make(game: str, **keywords: Any) -> AECEnv:
    return OrderEnforcingWrapper(CardAECEnv(game, **keywords))
