"""The reference results: `reference.py [LEARNER [GAME [SEED]]]`, where each defaults to all.

Each run gets three minutes of CPU time on one thread, and prints its score as a line of JSON.
"""

import itertools
import json
import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from learning import iterations
from stock import RECIPE, stock_ppo

from kaartspel.agents import Agent, SB3Agent
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.agents.portable import PortableAgent
from kaartspel.arena import score
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.replies import look_ahead
from kaartspel.envs import new_game
from kaartspel.train import Minibatch, load_config, ppo_loss

SECONDS = 180
FRACTION = 0.1  # The share of the matches of `kaartspel score` that each seed plays.
SEARCHED_MATCHES = 24


def clock() -> Callable[[], float]:
    """A function that gives the share of the budget that has been spent since now."""
    start = time.process_time()
    return lambda: (time.process_time() - start) / SECONDS


def self_play(config: str, seed: int, overrides: dict | None = None) -> Agent:
    settings = load_config(config, {"threads": 1, "seed": seed} | (overrides or {}))
    next(iterations(settings, lambda: 0))  # So that compiling does not count.
    *_, actor = iterations(settings, clock())
    return TrainedAgent(actor.for_play())


def magnetic(batch: Minibatch) -> torch.Tensor:
    drift = batch.total(batch.log_probs.exp() * (batch.log_probs - batch.old_log_probs))
    return ppo_loss(batch) + 0.5 * drift


def deep_monte_carlo(game: str, seed: int) -> Agent:
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "deep_monte_carlo.py"))
    return self_play(game, seed, {"algorithm": example["DeepMonteCarlo"], "network": {}})


def stock(game: str, seed: int) -> Agent:
    spent = clock()
    model = stock_ppo(game, seed, lambda _: 1 - spent(), **RECIPE)
    return SB3Agent(model.learn(10**12, lambda *_: spent() < 1, log_interval=None))


LEARNERS: dict[str, Callable[[str, int], Agent]] = {
    "ppo": self_play,
    "cards": lambda game, seed: self_play(f"{game}-cards", seed),
    "mmd": lambda game, seed: self_play(
        game, seed, {"ppo.policy_loss": magnetic, "ppo.ent_coef": 0.1}
    ),
    "dmc": deep_monte_carlo,
    "stock": stock,
}


def measured(agent: Agent, game: str, seed: int) -> dict:
    figures = score(agent, game, fraction=FRACTION).as_dict()
    if game == "eenendertigen":
        rival = Entrant("the learner", PortableAgent.pack(agent, game))
        reply = look_ahead(rival, new_game(game).settings, 2027 + seed, SEARCHED_MATCHES)
        figures["exploitability"] = reply and reply.margin._asdict()
    return figures


def main(learner: str = "", game: str = "", seed: str = "") -> None:
    torch.set_num_threads(1)
    games = [game] if game else ["duizenden", "eenendertigen"]
    runs = itertools.product([learner] if learner else LEARNERS, games, [seed] if seed else "012")
    for name, game, number in runs:
        figures = measured(LEARNERS[name](game, int(number)), game, int(number))
        print(json.dumps({"learner": name, "seed": int(number)} | figures), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
