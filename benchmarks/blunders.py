"""The costliest moves of a champion's heads-up self-play, by `analyse`, sorted into kinds.

`blunders.py [GAME [AGENT]]` judges a sample of the decisions as a review does, with less effort.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kaartspel.agents import load_agent
from kaartspel.agents.search.advice import judge
from kaartspel.agents.search.analysis import Verdict
from kaartspel.envs import Game, new_game
from kaartspel.envs.seats.agent import Agent

FIRST_SEED, MATCHES, COSTLY = 20270101, 300, 0.03
SAMPLED = {"duizenden": 0.015, "eenendertigen": 0.1}
EFFORT = 0.2


def decisions(name: str, agent: Agent) -> Iterator[tuple[Game, str]]:
    generator = np.random.default_rng(0)
    for seed in range(FIRST_SEED, FIRST_SEED + MATCHES):
        game = new_game(name, seed)
        while not game.is_over:
            move = agent.choose(game)
            if len(game.legal_moves()) > 1 and generator.random() < SAMPLED[name]:
                yield game, move
            game.play(move)


def kind(game: Game, own: Verdict, best: Verdict) -> str:
    played, better = ("a way out" if len(it.line) > 1 else it.move.split()[0] for it in (own, best))
    laps = game.view(game.to_move).get("laps")
    when = (
        ""
        if laps is None
        else ", from the sixth lap on"
        if laps >= 5
        else ", in the first five laps"
    )
    return f"{played} in place of {better}{when}"


def report(name: str, agent: str = "champion") -> None:
    costs, looked = defaultdict(list), 0
    for game, move in decisions(name, load_agent(agent, name)):
        looked += 1
        best, own, is_mistake = judge(game, move, EFFORT)
        if is_mistake and own.cost > COSTLY:
            costs[kind(game, own, best)].append(100 * own.cost)
    print(f"{name}: {looked:,} decisions; how many cost over {COSTLY:.0%}, and the points in all")
    for label, found in sorted(costs.items(), key=lambda it: -sum(it[1])):
        print(f"  {label:64}{len(found):4}{sum(found):6.0f}")


if __name__ == "__main__":
    for game_name in sys.argv[1:2] or SAMPLED:
        report(game_name, *sys.argv[2:])
