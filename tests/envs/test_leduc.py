"""The example game against OpenSpiel's own Leduc poker, at every node of the tree."""

import pyspiel
import pytest

from kaartspel.envs import openspiel

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("leduc")]


def compare(ours, theirs, pairs):
    assert ours.current_player() == theirs.current_player()
    if theirs.is_terminal():
        assert ours.returns() == theirs.returns()
    elif theirs.is_chance_node():
        # They number the cards by rank and then by suit, and we the other way round.
        outcomes = {card % 2 * 3 + card // 2: card for card, _ in theirs.chance_outcomes()}
        assert ours.chance_outcomes() == [(it, 1 / len(outcomes)) for it in sorted(outcomes)]
        for own, their in outcomes.items():
            compare(ours.child(own), theirs.child(their), pairs)
    else:
        assert ours.legal_actions() == theirs.legal_actions()
        seen = ours.round.observe(ours.current_player())[0].tobytes()
        pairs.add((ours.information_state_string(), theirs.information_state_string(), seen))
        for action in theirs.legal_actions():
            compare(ours.child(action), theirs.child(action), pairs)


def test_it_has_the_moves_payoffs_and_information_states_of_openspiels_leduc():
    games, pairs = (openspiel.load_game("leduc"), pyspiel.load_game("leduc_poker")), set()
    compare(*(game.new_initial_state() for game in games), pairs)
    assert len(pairs) == 936
    assert [len(set(column)) for column in zip(*pairs, strict=True)] == [936] * 3
