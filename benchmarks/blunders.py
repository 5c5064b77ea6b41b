"""The costliest moves of a champion's heads-up self-play, by `analyse`, sorted into kinds.

`blunders.py GAME [AGENT]` takes a quick look at a sample of the decisions, and a longer one on
other worlds at those that seem costly. Only the second look counts.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kaartspel.agents import analyse, load_agent
from kaartspel.agents.analysis import Verdict
from kaartspel.envs import Game, new_game
from kaartspel.envs.agent import Agent

FIRST_SEED, MATCHES, COSTLY = 20270101, 300, 0.03
SAMPLED = {"duizenden": 0.03, "eenendertigen": 0.3}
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


def kind(game: Game, verdict: Verdict) -> str:
    word = verdict.move.split()[0]
    if game.name == "duizenden":
        return "a way out" if verdict.facts["ends_round"] == 1 else word
    return word + ", leaving a likely 31" * (verdict.facts["next_makes_31"] > 0.25)


def main(name: str, agent: str = "champion") -> None:
    costs, looked = defaultdict(list), 0
    for game, move in decisions(name, load_agent(agent, name)):
        looked += 1
        if judged(game, move, 0, QUICK)[0].cost > COSTLY:
            own, best = judged(game, move, 1, LONG)
            if own.cost > COSTLY and own.low > 0:
                costs[f"{kind(game, own)} in place of {kind(game, best)}"].append(100 * own.cost)
                print(
                    game.view(game.to_move),
                    game.moves[-game.moves_in_round :][-8:],
                    move,
                    best.line,
                    f"{own.cost:.3f}",
                    file=sys.stderr,
                )
    print(f"{name}: {looked:,} decisions; how many cost over {COSTLY:.0%}, and the points in all")
    for label, found in sorted(costs.items(), key=lambda it: -sum(it[1])):
        print(f"  {label:64}{len(found):4}{sum(found):6.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
