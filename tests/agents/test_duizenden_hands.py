"""The bit tricks against the plain definitions."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.duizenden import RUNS, SETS, pack, points

from kaartspel.agents.duizenden import hands
from kaartspel.envs.duizenden.state import PACK


@numba.njit
def judge(counts):
    hand = hands.read_hand(counts)
    laid = hands.plan(hand, hands.Ends(0, 0, 0)).points
    return hands.points(hand), hands.outs(hand.once), hands.partners(hand.once), laid


def judged(cards):
    worth, *sets, laid = judge(
        np.bincount([PACK.card(card) for card in cards], minlength=53).astype(np.int8)
    )
    outs, partners = ({PACK.names[c] for c in range(52) if it & hands.BIT[c]} for it in sets)
    return worth, outs, partners, laid


@pytest.mark.slow
@settings(max_examples=200)
@given(st.permutations(pack(2)), st.integers(1, 25))
def test_points_outs_and_partners(deck, size):
    cards = deck[:size]

    def with_at_least(held):
        return {
            c for trio in RUNS + SETS for c in trio if len((set(trio) - {c}) & set(cards)) >= held
        }

    assert judged(cards)[:3] == (sum(map(points, cards)), with_at_least(2), with_at_least(1))


@pytest.mark.parametrize(
    ("cards", "laid"),
    [
        ("AH 2H 3H KS", 30),
        ("KH AH 2H", 0),
        ("JS QS KS QH QD", 120),
        ("9S TS JS JH JD", 30),
        ("2C 3C QS KS *", 135),
        ("5C 5D 5H 5C 5D 5H", 30),
    ],
)
def test_the_plan_lays_the_most_points(cards, laid):
    assert judged(cards.split())[3] == laid
