"""The costliest moves of a champion's heads-up self-play, by `analyse`, sorted into kinds.

`blunders.py [GAME [AGENT]]` takes a quick look at a sample of the decisions, and a longer one on
other worlds at those that seem costly. Only the second look counts.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kaartspel.agents import analyse, load_agent
from kaartspel.agents.search.analysis import Verdict
from kaartspel.envs import Game, new_game
from kaartspel.envs.seats.agent import Agent

FIRST_SEED, MATCHES, COSTLY = 20270101, 300, 0.03
SAMPLED = {"duizenden": 0.015, "eenendertigen": 0.1}
QUICK, LONG = 0.02, 0.4


def decisions(name: str, agent: Agent) -> Iterator[tuple[Game, str]]:
    generator = np.random.default_rng(0)
    for seed in range(FIRST_SEED, FIRST_SEED + MATCHES):
        game = new_game(name, seed)
        while not game.is_over:
            move = agent.choose(game)
            if len(game.legal_moves()) > 1 and generator.random() < SAMPLED[name]:
                yield game, move
            game.play(move)


def judged(game: Game, move: str, seed: int, effort: float) -> tuple[Verdict, Verdict]:
    verdicts = analyse(game, seed, effort, [move] * (effort > QUICK))
    return next(it for it in verdicts if it.move == move), verdicts[0]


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
        if judged(game, move, 0, QUICK)[0].cost > COSTLY:
            own, best = judged(game, move, 1, LONG)
            if own.cost > COSTLY and own.low > 0:
                costs[kind(game, own, best)].append(100 * own.cost)
    print(f"{name}: {looked:,} decisions; how many cost over {COSTLY:.0%}, and the points in all")
    for label, found in sorted(costs.items(), key=lambda it: -sum(it[1])):
        print(f"  {label:64}{len(found):4}{sum(found):6.0f}")


if __name__ == "__main__":
    for game_name in sys.argv[1:2] or SAMPLED:
        report(game_name, *sys.argv[2:])
