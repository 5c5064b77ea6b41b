"""Each kind of reason in a hint is worked out again here, from the cards and the rules' text."""

import itertools
from collections import Counter

import pytest
from helpers import positions
from hosting import four_left, played, rival_jokers, second_turn

from kaartspel.agents import Verdict
from kaartspel.agents.advice import beliefs
from kaartspel.envs import new_game
from kaartspel.play.analysis import judging
from kaartspel.play.games import table_game
from kaartspel.play.words import in_english, words

CARDS = [rank + suit for suit in "CDHS" for rank in "A23456789TJQK"]
SHORT_PACK = [rank + suit for suit in "CDHS" for rank in "789TJQKA"]


def points(cards):
    special = {"QS": 100, "*": 25, "A": 20} | dict.fromkeys("TJQK", 10)
    return sum(special.get(it) or special.get(it[0], 5) for it in cards)


def is_meld(*cards):
    if "*" in cards or len(set(cards)) < 3:
        return False
    ranks, suits = ({it[part] for it in cards} for part in (0, 1))
    runs = [set("A23456789TJQKA"[low : low + 3]) for low in range(12)]
    return len(ranks) == 1 or (len(suits) == 1 and ranks in runs)


def completing(hand):
    pairs = list(itertools.combinations(set(hand), 2))
    return [card for card in CARDS if any(is_meld(card, *it) for it in pairs)]


def without(hand, *cards):
    return list((Counter(hand) - Counter(cards)).elements())


def worth(hand):
    if len({it[0] for it in hand}) == 1:
        return 32 if hand[0][0] == "A" else 30.5
    value = {"7": 7, "8": 8, "9": 9, "A": 11}
    return max(sum(value.get(it[0], 10) for it in hand if it[1] == suit) for suit in "CDHS")


def duizenden_facts(game, move):
    view, (_, *cards) = game.view(game.to_move), move.split()
    hand, pile, cards = view["hand"], view["pile"], [it for it in cards if not it.islower()]
    rest, top = without(hand, *cards), pile[-1:]
    discards = [it.split()[1] for it in game.legal_moves() if it.startswith("discard")]

    def round_points():
        trial = game.copy()
        result = trial.play(move)
        laid = itertools.chain(*result["melds"][game.to_move])
        return points(laid) - points(result["hands"][game.to_move])

    return {
        "ends_round": lambda it: it == round_points(),
        "take": lambda card, total: (card, total) == (top, points(pile)),
        "joker": lambda it: it == points(cards),
        "lays": lambda it: it == points(cards),
        "seldom_taken": lambda it: it == 4,
        "saves_joker": lambda it: it == top and top[0] not in completing(hand) and "*" in hand,
        "small_pile": lambda size, two: (
            size == len(pile) and is_meld(*two, *top) and {*two} <= {*hand}
        ),
        "burden": lambda size, total: (size, total) == (len(pile) - 1, points(pile[:-1])),
        "holds_back": lambda meld, count: (
            is_meld(*meld) and {*meld} <= {*rest} and count == len(completing(rest))
        ),
        "twin": lambda: cards[0] in rest,
        "loose": lambda: not any(completing([*cards, it]) for it in rest),
        "most_open": lambda it: (
            it == len(completing(rest)) == max(len(completing(without(hand, c))) for c in discards)
        ),
        "sheds": lambda it: it == points(cards),
        "keeps": lambda two, third: {*two} <= {*rest} and third == completing(two),
    }


def eenendertigen_facts(game, move):
    view = game.view(game.to_move)

    def after(move):
        _, *cards = move.split()
        if len(cards) < 2:
            return (view["pot"], view["hand"]) if cards else (view["hand"], view["pot"])
        give, take = cards
        return [*without(view["hand"], give), take], [*without(view["pot"], take), give]

    def reach(move):
        trial, pot = game.copy(), after(move)[1]
        trial.play(move)
        return sum(
            chance * max(map(worth, [hand, *([*two, it] for two in pairs for it in pot)]))
            for hand, chance in believed(game, trial.to_move).items()
            for pairs in [list(itertools.combinations(hand, 2))]
        )

    def third_makes(sign):
        two = [it for it in after(move)[0] if sign in it]
        thirds = [it for it in SHORT_PACK if sign in it and it not in two]
        return len(two) == 2 and min(worth([*two, it]) for it in thirds)

    swaps = [it for it in game.legal_moves() if it.startswith("swap")]
    near = lambda value, move: value == pytest.approx(reach(move), abs=0.051)  # noqa: E731
    return {
        "blind": lambda: view["hand"] == view["pot"] == [],
        "to_pass": lambda it: it == worth(view["hand"]) and view["passer"] is None,
        "to_keep": lambda it: it == worth(view["hand"]) and view["passer"] is not None,
        "pass_risk": lambda it: it == 30,
        "gains": lambda old, new: old == worth(view["hand"]) < new == worth(after(move)[0]),
        "collects": lambda kind, least: least == third_makes(kind["word"][-1]),
        "plays_on": lambda it: (
            it == worth(after(move)[0]) == max(worth(after(other)[0]) for other in swaps)
        ),
        "blocks": lambda own, other, theirs, more, less: (
            own == worth(after(move)[0]) < theirs == worth(after(other["move"])[0])
            and near(more, other["move"])
            and near(less, move)
        ),
        "leaves_little": lambda less, more: less < more and near(less, move),
    }


def believed(game, seat, known={}):  # noqa: B006
    """The chance of each hand that `seat` may have, in the worlds that the advice rests on."""
    if (key := (game.seed, len(game.moves), seat)) not in known:
        worlds, known[key] = beliefs(game, 0.01), Counter()
        for cards, weight in zip(worlds.states["hand"][:, seat], worlds.weights, strict=True):
            known[key][tuple(SHORT_PACK[it] for it in cards)] += weight
    return known[key]


def choices(name, count, step):
    games = (new_game(name, seed, players=2 + seed % 3) for seed in itertools.count())
    walk = (it for game in games for it in itertools.islice(positions(game, 0, 0.8), 70))
    walk = (it.copy() for it in walk if len(it.legal_moves()) > 1)
    return list(itertools.islice(walk, 0, count * step, step))


@pytest.mark.slow
def test_every_kind_of_reason_for_a_move_follows_from_the_cards(name):
    games, seen = choices(name, 14, 4), set()
    facts = {"ends_round": 0, "next_takes": 0.04, "loses_life": 0.3}
    if name == "duizenden":
        hand = "6H 7H 9H 5C 5D 5S 2C 3C 9D 9S KH QH *"
        games += [rival_jokers()]
        games += [second_turn(hand, top) for top in ("7D", "8H")]
        games += [second_turn(hand.replace("KH QH", "JH JD"), moves="draw, discard JS, " * 2)]
        games += [played(four_left("9D 9S JC QC", "8H"), "draw, add JC high, add QC high")]
    for game in games:
        reasons = table_game(name).reasons(game, 0.01)
        for move in (it for it in game.legal_moves() if "*" not in it[:-1]):
            checks = (duizenden_facts if name == "duizenden" else eenendertigen_facts)(game, move)
            for note in reasons.merits(Verdict(move, 0.5, 0, 0, 0, (move,), facts)):
                seen.add(kind := note["key"].removeprefix("reason_"))
                assert checks[kind](*note["values"]), (game.view(game.to_move), move, note)
                assert note["key"] in words("nl")
    assert seen == set(checks)


def test_the_reading_of_a_hand_is_that_of_the_worlds_behind_the_advice():
    """Seat 1 broke up 19 in clubs to take one eight, and then took another."""
    game = new_game("eenendertigen", 0, ["7H KS QD 8S 9C TC 8D 8H 7D"])
    played(game, "keep, swap 7H 7D, swap 9C 8D, swap 7D 7H, swap TC 8H")
    holds, spread = table_game(game.name).reasons(game, 0.01).reading()
    hands = believed(game, 1)
    share = sum(it for hand, it in hands.items() if worth(hand) == 30.5)
    assert in_english(holds, "AB").endswith(f"holds three eights ({share:.0%}).")
    _, median, own, higher = spread["values"]
    assert own == worth(game.view(0)["hand"])
    assert higher == round(100 * sum(it for hand, it in hands.items() if worth(hand) > own))
    below, up_to = (
        sum(it for hand, it in hands.items() if worth(hand) < median + more) for more in (0, 0.1)
    )
    assert below < 0.5 <= up_to


@pytest.mark.slow
def test_nine_in_ten_hints_have_a_reason(name, monkeypatch):
    monkeypatch.setattr(judging, "EFFORT", 0.01)
    hints = [judging.hint(game) for game in choices(name, 10, 7)]
    assert sum(bool(it["options"][0]["reasons"]) for it in hints) >= 9
