"""Where agents' code restates a rule or makes an estimate, against the engine or a plain count."""

import itertools
import math

import numba
import numpy as np
import pytest
from helpers import positions
from reference.eenendertigen import PACK, worth

from kaartspel.agents.duizenden import deductions, hands
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.named_features import as_records
from kaartspel.envs import new_game
from kaartspel.envs.duizenden.actions import ADD, DISCARD, DRAW, KIND, MELD, TAKE


@numba.njit
def foreseen(observations, action):
    o = observations[0]
    k = deductions.study(o)
    hand, ends = deductions.hand_after(k, action), deductions.ends_after(k.ends, action)
    takes = hands.takeable(k.hand, k.ends, o.hand_sizes[0]) & hands.BIT[o.pile[0] - 1] != 0
    return k.hand, k.ends, hand, ends, hands.is_last_pair(hand), takes


@pytest.mark.slow
def test_duizendens_bit_tricks_foresee_what_the_engine_does():
    checked = set()
    for seed in range(12):
        game = new_game("duizenden", seed, packs=1, max_rounds=3)  # No two melds want one card.
        layout = game.spec.layout
        for _ in positions(game, seed, greedy=0.8):
            seat, view = game.to_move, game.view(game.to_move)
            seen = layout.named(game.observation(seat)[None])
            # The queen of spades may be all that a take would leave.
            is_plain = view["pile"][-1:] != ["*"] and "QS" not in view["hand"] + view["pile"]
            if view["phase"] == "draw" and not view["first_turn"] and is_plain:
                takes = foreseen(seen, TAKE)[-1]
                assert takes == ("take" in game.legal_moves())
                checked.add(("take", takes, len(view["hand"]) == 1))
            for move in game.legal_moves()[:: 1 + seed % 3]:
                action, trial = game.action(move), game.copy()
                if KIND[action] in (DRAW, TAKE):
                    continue
                _, _, hand, ends, is_pair, _ = foreseen(seen, action)
                result = trial.play(move)
                assert is_pair == bool(result and result["ending"] == "last_pair")
                if not result:
                    then = foreseen(layout.named(trial.observation(seat)[None]), DRAW)
                    assert hand == then[0]
                    assert all(mine & ~real == 0 for mine, real in zip(ends, then[1], strict=True))
                    assert ends == then[1] or "*" in str(view["melds"][seat]) + move
                checked.add((KIND[action], is_pair))
    assert {(MELD, True), (ADD, True), (DISCARD, True), ("take", True, True)} <= checked


@pytest.mark.parametrize("swaps", [["swap JH QD"], ["swap JH QD", "swap 8D 7H", "swap JC 8D"]])
def test_the_eenendertigen_belief_is_the_weighted_mean_of_all_hands(swaps):
    """A hand counts for less the further its last swap fell short of the best one in sight."""
    game = new_game("eenendertigen", decks=["7H KS TS JC 9C JH AS 8D QD"])
    for move in "keep", "swap 7H 8D", *swaps:
        game.play(move)
    view, (_, given, taken) = game.view(0), swaps[-1].split()
    known, weights = view["known"][1], {}
    unseen = set(PACK) - {*view["hand"], *view["pot"], *known}
    for hidden in itertools.combinations(sorted(unseen), 3 - len(known)):
        hand = *known, *hidden
        before = [given if card == taken else card for card in hand]
        offered = {*view["pot"], taken} - {given}
        options = [before] + [
            [*two, it] for two in itertools.combinations(before, 2) for it in offered
        ]
        short = 2 * (max(map(worth, options)) - worth(hand))
        weights[hand] = (worth(hand) < 31) * (0.03 + 0.97 * math.exp(-short / 3))
    mean = np.average([worth(hand) for hand in weights], weights=list(weights.values()))
    features = knowledge_of(game.name).features
    choices = features.encode(game.observation(0)[None], game.action_mask()[None])
    guessed = 22 + 7 * as_records(choices.positions, features.position)["next_worth"][0]
    assert guessed == pytest.approx(mean, abs=0.6)  # It keeps 32 of the hands.
    assert abs(mean - np.mean([worth(hand) for hand in weights])) > 1.2
