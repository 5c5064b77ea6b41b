"""The manual's stock `MaskablePPO` example, with each encoder: matches won against `greedy`.

A run has a budget of CPU time on one thread, so a busy machine changes little. With `moves` it is
the example itself, which also stops at its number of steps.
"""

import argparse
import time

import torch
from sb3_contrib import MaskablePPO

from common import heading
from kaartspel.agents import CardPlanes, MoveFeatures, SB3Agent, load_agent
from kaartspel.agents.sb3 import MovePolicy
from kaartspel.arena import tournament
from kaartspel.envs.sb3 import vec_env

SECONDS = {"duizenden": 180, "eenendertigen": 120}
MATCHES = {"duizenden": 2000, "eenendertigen": 10_000}
UNLIMITED = 10**12
ROUTES = {
    "moves": (MoveFeatures(), MovePolicy, 2_000_000),
    "planes": (CardPlanes(), "MlpPolicy", UNLIMITED),
    "default": (None, "MlpPolicy", UNLIMITED),
}
PPO = {
    "n_steps": 32,
    "batch_size": 1024,
    "n_epochs": 1,
    "gamma": 1,
    "gae_lambda": 0.7,
    "ent_coef": 0.01,
}


def train(game: str, route: str, seed: int, seconds: float) -> tuple[MaskablePPO, float]:
    encoder, policy, steps = ROUTES[route]
    env = vec_env(game, 256, opponent=load_agent("greedy", game), episode="round", encoder=encoder)
    start = time.process_time()

    def time_left() -> float:
        return 1 - (time.process_time() - start) / seconds

    def learning_rate(steps_left: float) -> float:
        return 4e-3 * max(time_left() if steps == UNLIMITED else steps_left, 0.1)

    model = MaskablePPO(policy, env, learning_rate, seed=seed, device="cpu", **PPO)
    model.learn(steps, lambda *_: time_left() > 0)
    return model, time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoders", nargs="+", choices=ROUTES, default=list(ROUTES))
    parser.add_argument("--games", nargs="+", choices=SECONDS, default=list(SECONDS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--seconds", type=float, help="in place of each game's budget")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for route in arguments.encoders:
        for game in arguments.games:
            heading(f"{game}, {route}")
            train(game, route, 0, 0.01)  # Compiles, so that the first seed does not pay for it.
            for seed in arguments.seeds:
                model, spent = train(game, route, seed, arguments.seconds or SECONDS[game])
                agents = [SB3Agent(model), "greedy"]
                it = tournament(game, agents, matches=MATCHES[game], seed=2027).agents[0]
                print(
                    f"seed {seed}: {model.num_timesteps:11,} steps in {spent:3.0f} s, "
                    f"{it.win_rate:.1%} ({it.low:.1%} to {it.high:.1%})",
                    flush=True,
                )


if __name__ == "__main__":
    main()
