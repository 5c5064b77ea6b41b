"""How often the champions do what would make a player frown, heads-up."""

from collections import Counter

import numpy as np

from kaartspel.agents import load_agent
from kaartspel.agents.features.named import as_records
from kaartspel.agents.games import knowledge_of
from kaartspel.envs import Game, new_game

FIRST_SEED = 20270101
MATCHES = {"duizenden": 200, "eenendertigen": 1500}


def faults(game: Game, move: str) -> Counter[str]:
    features, legal = knowledge_of(game.name).features, game.legal_moves()
    choices = features.encode(game.observation(game.to_move)[None], game.action_mask()[None])
    is_wasteful = as_records(choices.moves, features.move)["wasteful"] == 1
    could_keep_joker = "discard *" in legal and sum("discard" in it for it in legal) > 1
    return Counter(
        {
            "moves with a sure thing to take": int(is_wasteful.any()),
            "sure things passed up": int(is_wasteful[legal.index(move)]),
            "discards with a joker in hand": int(could_keep_joker and "discard" in move),
            "jokers thrown away": int(could_keep_joker and move == "discard *"),
        }
    )


def watch(name: str, rival: str) -> Counter[str]:
    agents, counts = [load_agent("champion", name), load_agent(rival, name, 0)], Counter()
    for seed in FIRST_SEED + np.arange(MATCHES[name]):
        game = new_game(name, int(seed))
        while not game.is_over:
            player = (game.to_move + seed) % 2
            move = agents[player].choose(game)
            if player == 0:
                counts += faults(game, move)
            if result := game.play(move):
                counts.update(["rounds", f"rounds ended by {result['ending']}"])
    return counts


if __name__ == "__main__":
    for name in MATCHES:
        for rival in ["expert"] if name == "duizenden" else ["greedy", "expert"]:
            print(f"\n{name}, champion against {rival}")
            for label, count in sorted(watch(name, rival).items()):
                print(f"  {label:40}{count:8,}", flush=True)
