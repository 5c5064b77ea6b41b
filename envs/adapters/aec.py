"""The PettingZoo environment, in which every seat is an agent."""

from operator import attrgetter
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from kaartspel.common.errors import KaartspelError, unknown, validated
from kaartspel.envs.adapters.learner import Options, forfeit_reward
from kaartspel.envs.adapters.mask_watch import MaskWatch
from kaartspel.envs.encoders import Encoder, Encoding, RawObservation, mask_space, row_of
from kaartspel.envs.engine.drawing import RENDER_MODES, draw
from kaartspel.envs.engine.matches import Matches
from kaartspel.envs.engine.single import ROW
from kaartspel.envs.loops import DEAL_ON
from kaartspel.envs.seeds import SEEDS

MODES = ["human", *RENDER_MODES]
_WHOLE = int, np.int64


class CardAECEnv(AECEnv):
    """All players end together, as Tianshou and TorchRL need; one who drops out gets no more turns.

    An illegal action ends the episode: the offender loses, and the rest get 0.
    """

    def __init__(
        self,
        game: str,
        render_mode: str | None = None,
        shaping: float = 0.0,
        episode: str = "match",
        max_episode_steps: int | None = None,
        encoder: Encoder | None = None,
        **settings: Any,
    ) -> None:
        super().__init__()
        self.batch = Matches(game, [0], **settings)
        options = {"shaping": shaping, "episode": episode, "max_episode_steps": max_episode_steps}
        self.options = validated(Options, options, "option")
        if render_mode is not None and render_mode not in MODES:
            raise KaartspelError(unknown("render_mode", render_mode, MODES))
        self.render_mode, spec = render_mode, self.batch.spec
        self.metadata = {
            "name": f"{spec.name}_v{spec.version}",
            "render_modes": MODES,
            "is_parallelizable": False,
        }
        self.encoding = Encoding.of(encoder, self.batch)
        table = self.encoding.table
        self.possible_agents = [f"player_{seat}" for seat in range(table.players)]
        self._seats = {name: np.array([seat]) for seat, name in enumerate(self.possible_agents)}
        self._no_points = np.zeros(table.players, np.float32)
        self.action_spaces = {name: spaces.Discrete(spec.actions) for name in self.possible_agents}
        self.observation_spaces = {
            name: spaces.Dict(observation=self.encoding.space(), action_mask=mask_space(table))
            for name in self.possible_agents
        }
        seat = RawObservation().space(table)
        self.state_space = spaces.Box(
            np.tile(seat.low, table.players), np.tile(seat.high, table.players)
        )
        self._is_shipped, self._is_raw = spec.is_shipped, encoder is None
        # Without an encoder, the game's loops are called directly, with these arrays.
        self._seen, self._move = self.batch.observe(), (ROW.copy(), ROW.copy())
        self._generator, self._watch = np.random.default_rng(), MaskWatch()

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._generator = np.random.default_rng(seed)
        self.batch.reset([self._generator.integers(SEEDS)])
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self._steps, self._rounds, self._is_done = 0, 0, False
        self._paid = set(self.batch.is_out[0].nonzero()[0].tolist())  # The seats that are settled.
        self._scores = self.batch.scores[0]
        self._inform(ended=False)
        self._select()
        self._show()

    def observe(self, agent: str) -> dict[str, Any]:
        """Only the mover's mask allows anything, until the end: a last mask is never empty."""
        if agent not in self._seats:
            raise KaartspelError(unknown("player", agent, self._seats))
        batch, seats = self.batch, self._seats[agent]
        if self._is_raw:
            seen, masks = self._seen
            batch.spec.loops.observe(batch.states, ROW, seats, seen, masks)
            observation = seen[0].astype(np.float32)
        else:
            encoded, masks = self.encoding.observe(batch, None, seats)
            observation = row_of(encoded, 0)
        mask = masks[0].astype(np.int8)
        if self._is_done and not mask.any():
            mask[0] = 1
        return {"observation": observation, "action_mask": mask}

    def state(self) -> np.ndarray:
        """Every seat's raw observation in a row, so with all hands: for a critic, not a policy."""
        seats = np.arange(len(self.possible_agents))
        return self.batch.observe(np.zeros_like(seats), seats)[0].astype(np.float32).ravel()

    def step(self, action: Any) -> None:
        if self._is_done:
            self._was_dead_step(action)
            self._select()
        else:
            self._play(self.agent_selection, action)
            self._select()
            self._show()

    def render(self) -> Any:
        seat, batch = self.possible_agents.index(self.agent_selection), self.batch
        view = batch.spec.seen(batch.states[0], batch.settings, seat)
        if self.render_mode != "human":
            return draw(view, self.render_mode)
        print(draw(view, "ansi"), end="\n\n")
        return None

    def close(self) -> None:
        pass

    def _play(self, mover: str, action: Any) -> None:
        batch, options, (actions, refusals) = self.batch, self.options, self._move
        if self._is_raw and type(action) in _WHOLE and 0 <= action < SEEDS:
            actions[0] = action
            batch.spec.loops.step(batch.states, ROW, actions, refusals, DEAL_ON)
        else:  # The batch checks the action, and keeps the history that an encoder may need.
            refusals = batch.play(np.ravel(action))
        is_legal = not refusals.item()
        ended = batch.rounds_played.item() != self._rounds
        self._steps, self._cumulative_rewards[mover] = self._steps + 1, 0.0
        self._clear_rewards()
        self._inform(ended, None if is_legal else mover)
        if is_legal and not ended and self._steps != options.max_episode_steps:
            return
        if not is_legal:
            self.rewards[mover] = forfeit_reward(batch, options.episode, options.shaping)
        elif ended:
            self.rewards = dict(zip(self.agents, self._pay().tolist(), strict=True))
            self._rounds += 1
        self._accumulate_rewards()
        is_over = not is_legal or batch.is_over.item() or (ended and options.episode == "round")
        self._is_done = is_over or self._steps == options.max_episode_steps
        self.terminations = dict.fromkeys(self.agents, is_over)
        self.truncations = dict.fromkeys(self.agents, self._is_done and not is_over)
        self._watch.count(self._is_done, not is_legal)

    def _pay(self) -> np.ndarray:
        """The rewards for the round that has just ended. Whoever drops out is paid only now."""
        batch, margins = self.batch, self.batch.round_margins(ROW)[0]
        if self.options.episode == "round":
            return margins
        rewards, is_over = self.options.shaping * margins, batch.is_over.item()
        for seat, is_out in enumerate(batch.is_out.tolist()[0]):
            if (is_over or is_out) and seat not in self._paid:
                rewards[seat] += 2 * batch.payoffs[0, seat] - 1
                self._paid.add(seat)
        return rewards

    def _inform(self, ended: bool, offender: str | None = None) -> None:
        if ended or not self._is_shipped:  # In our own games, only a round's end changes a score.
            self._scores = self.batch.scores[0]
        totals = self._scores
        points = self.batch.round_points[0] if ended else self._no_points
        self.infos = {
            name: {
                "illegal_action": name == offender,
                "scores": totals.copy(),
                "rounds_ended": int(ended),
                "round_points": points.copy(),
            }
            for name in self.agents
        }

    def _select(self) -> None:
        if self._is_done and self.agents:
            self.agent_selection = self.agents[0]
        elif self.agents:
            self.agent_selection = self.possible_agents[self.batch.to_move.item()]

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()


class _InOrder(OrderEnforcingWrapper):
    """PettingZoo's wrapper is slow to pass attributes on, so those of every step go round it."""

    agents = property(attrgetter("env.agents"))
    agent_selection = property(attrgetter("env.agent_selection"))

    def step(self, action: Any) -> None:
        if not (self._has_reset and self.env.agents):
            return super().step(action)
        self._has_updated = True
        return self.env.step(action)

    def last(self, observe: bool = True) -> Any:
        return self.env.last(observe) if self._has_reset else super().last(observe)

    def __str__(self) -> str:
        return str(self.env)


def make(game: str, **keywords: Any) -> AECEnv:
    return _InOrder(CardAECEnv(game, **keywords))
