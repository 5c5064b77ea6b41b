import json
from pathlib import Path

import pytest

from kaartspel.envs import IllegalMove, new_game

CASES = [
    case
    for file in sorted(Path(__file__).parent.glob("*rule-cases.json"))
    for case in json.loads(file.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_rule_case(case):
    decks = [deck.split() for deck in case["decks"]]
    game = new_game(case["game"], seed=0, decks=decks, **case["settings"])
    for move in case["moves"]:
        game.play(move)
    for key, expected in case["expect"].items():
        if key == "legal":
            assert sorted(game.legal_moves()) == sorted(expected)
        elif key == "allowed":
            assert set(expected) <= set(game.legal_moves())
        elif key == "refused":
            for move in expected:
                assert move not in game.legal_moves()
                with pytest.raises(IllegalMove):
                    game.play(move)
        elif key in ("hand", "pile", "pot"):
            assert sorted(game.view(game.to_move)[key]) == sorted(expected.split())
        else:
            assert getattr(game, key) == expected
