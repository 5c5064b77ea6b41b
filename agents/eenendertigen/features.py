"""Eenendertigen positions and moves as numbers, scaled to lie near the range -1 to 1.

The *next player* is the first to your left who is still in. Chances are shares of an opponent's
*likely hands*, which a formula guesses from what they took, gave and left. An opponent's *reply* is
the turn that makes the most of their hand.
"""

import numpy as np

from kaartspel.agents.eenendertigen import belief, duel, reader
from kaartspel.agents.eenendertigen.belief import GUESSES, SCRATCH
from kaartspel.agents.eenendertigen.hands import (
    Trio,
    after,
    best_from,
    best_with,
    read_slots,
    shape,
    worth,
)
from kaartspel.agents.named_features import Features, named_floats
from kaartspel.envs.bits import count, has
from kaartspel.envs.eenendertigen.spec import EENENDERTIGEN
from kaartspel.envs.eenendertigen.state import (
    ACE,
    BLIND,
    FIRST_SWAP,
    HALVES,
    LAST_LAP,
    PASS,
    POINTS,
    RANKS,
    SWAP_ALL,
    THIRTY_ONE,
)
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.vectors import read_set

POSITION = named_floats(
    {
        "blind": "Whether you must keep or switch as dealer.",
        "last_lap": "Whether someone has passed.",
        "heads_up": "Whether two players are left.",
        "players": "The number of players who are still in.",
        "still_to_move": "The opponents who will get another turn.",
        "highest_wins": "Whether the highest hand wins the match.",
        "always_wash": "Whether vuile was is also replaced after swaps.",
        "swap_all": "Whether `swap all` is allowed.",
        "laps": "The log of the laps finished.",
        "first_lap": "Whether this is the first lap.",
        "laps_left": "How near the lap limit is; 1 in the final lap.",
        "is_dealer": "Whether you dealt.",
        "worth": "The worth of your hand.",
        "pot_worth": "The worth of the pot as a hand.",
        "next_known": "The cards that the next player is known to hold.",
        "next_worth": "The average worth of the next player's likely hands.",
        "next_spread": "The standard deviation of that worth.",
        "next_suited": "The chance that the next player holds three of a suit.",
        "next_pair": "The chance that the next player holds two of a rank.",
        "next_gave": "The points of the card that the next player last gave.",
        "next_took": "The points of the card that the next player last took.",
        "next_same_suit": "Whether those two cards are of one suit.",
        "others_lowest": "The lowest expected worth among the opponents.",
        "others_highest": "The highest expected worth among the opponents.",
        "lives": "Your lives, up to 4.",
        "next_lives": "The next player's lives, up to 4.",
        "fewest_lives": "The fewest lives of an opponent who is still in, up to 4.",
        "last_life": "Whether you have one life left.",
        "odds": "Your rough log-odds of winning the match, from the lives.",
    }
    | duel.POSITION
)
MOVE = named_floats(
    {
        "passes": "Whether the move is `pass` or `swap all`.",
        "swap_all": "Whether it is `swap all`.",
        "worth": "The worth of your hand after it.",
        "gain": "The change in that worth.",
        "makes_31": "Whether your hand is then worth 31 or 32.",
        "suited_two": "Whether you then hold exactly two of a suit.",
        "suited_three": "Whether you then hold three of a suit.",
        "pair": "Whether you then hold two of a rank.",
        "given": "The points of the card that you give.",
        "taken": "The points of the card that you take.",
        "ahead_now": "The chance that you then beat the next player's hand as it is.",
        "ahead_reply": "The chance that you beat it after their reply.",
        "next_makes_31": "The chance that the next player's reply makes 31 or 32.",
        "next_gain": "The worth that the next player can expect to gain by their reply.",
        "safe_reply": "The chance that you beat at least one opponent after their replies.",
        "best_reply": "The chance that you beat all opponents after their replies.",
        "outs_31": "The unseen cards that would then give you 30.5 or more.",
        "average_draw": "The worth that an unseen card would then add, on average.",
        "strong": "How far your hand is then above 26.",
        "ace_pair": "Whether you then hold two aces or more.",
        "ace_held": "Whether you then hold an ace.",
        "spare": "The points of your cards that do not count towards that worth.",
        "pot_best": "The most that a card left in the pot would make of your hand.",
        "pot_second": "The same for the second best card left in the pot.",
        "pot_31s": "The cards left in the pot that would give you 31 or 32.",
        "known_31s": "The opponents' known cards that would give you 30.5 or more.",
        "pot_worth": "The worth of the pot that it leaves, as a hand.",
        "tied_reply": "The chance that the next player's reply ties with you.",
        "ahead_later": "The chance that you are ahead after their reply and your next swap.",
        "next_drop_gain": "The worth that you can expect from the pot after their reply.",
        "next_drop_31": "The chance that the pot then gives you 31 or 32.",
        "next_blocks": "The chance that their reply spoils what the pot offered you.",
        "others_make_31": "The later opponents who can be expected to make 31 from the pot.",
        "safe_now": "The chance that you beat at least one opponent's hand as it is.",
        "given_suit_known": "The next player's known cards in the suit that you give.",
        "given_rank_known": "The next player's known cards of the rank that you give.",
        "given_refused": "The cards of that suit that the next player left or gave away.",
        "taken_suit_known": "The next player's known cards in the suit that you take.",
        "undoes": "Whether you give back the card that you last took.",
        "reveals": "Whether you give a card that nobody knew you had.",
        "dirties": "Whether it leaves a 7, 8 and 9 that will be replaced as vuile was.",
        "wasteful": "Whether it misses a 31 or a better final hand; a little for a late swap.",
    }
    | duel.MOVE
)

CIRCLING = 0.05  # How wasteful a swap is once `duel.PATIENCE` laps have been played.


@entry
def describe(
    observations: np.ndarray,
    actions: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    moves: np.ndarray,
) -> None:
    scratch = np.empty(1, SCRATCH)  # Indexed in the loop: a record does not keep its array alive.
    replies = np.empty((7, GUESSES), np.int32)
    positions.view(np.float32)[:] = 0
    moves.view(np.float32)[:] = 0
    for i in range(len(observations)):
        o, p = observations[i], positions[i]
        if o.to_move != 0:
            continue
        _table(o, p)
        if o.phase != BLIND:
            legal = slice(starts[i], starts[i + 1])
            _cards(o, actions[legal], p, moves[legal], scratch[0], replies)
            _waste(o, moves[legal])


@kernel
def _life_weight(lives: int) -> float:
    """A rough weight for `odds`, which stored networks learned with. `chances.py` does better."""
    return lives**1.8


@kernel
def _scaled(halves: float) -> float:
    """A worth of 15 to 29 points, brought to the range -1 to 1."""
    return (halves - 44) / 14


@kernel
def _table(o: Struct, p: Struct) -> None:
    rivals, waiting, fewest, weight = 0, 0, 99, 0.0
    for seat in range(1, o.players):
        if o.lives[seat]:
            rivals, waiting = rivals + 1, waiting + (not belief.is_done(o, seat))
            fewest, weight = (
                min(fewest, o.lives[seat]),
                weight + _life_weight(as_int(o.lives[seat])),
            )
    p.blind, p.last_lap, p.is_dealer = o.phase == BLIND, o.phase == LAST_LAP, o.dealer == 0
    p.heads_up, p.players, p.still_to_move = rivals == 1, (rivals - 1) / 3, waiting / 3
    p.highest_wins, p.always_wash, p.swap_all = o.highest_wins, o.always_wash, o.swap_all
    p.laps, p.first_lap = np.log1p(as_int(o.laps)) / 1.5, o.laps == 0
    p.laps_left = 1 / max(o.max_laps - o.laps, 1)
    p.odds = np.log(_life_weight(as_int(o.lives[0])) / weight) / 2
    if not o.highest_wins:
        p.lives, p.last_life = min(o.lives[0], 4) / 3, o.lives[0] == 1
        p.next_lives, p.fewest_lives = min(o.lives[belief.next_seat(o)], 4) / 3, min(fewest, 4) / 3


@kernel
def _cards(
    o: Struct, actions: np.ndarray, p: Struct, moves: np.ndarray, w: Struct, replies: np.ndarray
) -> None:
    hand, pot, unseen = read_slots(o.hand_slots), read_slots(o.pot_slots), belief.unseen_cards(o)
    rival, known = belief.next_seat(o), as_int(0)
    for seat in range(1, o.players):
        known |= read_set(o.known[seat])
    p.worth, p.pot_worth = _scaled(o.worth + 0.0), _scaled(worth(pot) + 0.0)
    p.others_lowest, p.others_highest = 9, -9
    _last_swap(o, rival, p)
    for move in range(len(actions)):
        _own_hand(o, hand, pot, actions[move], unseen, known, moves[move])
        _signals(o, hand, pot, actions[move], rival, moves[move])
        moves[move].safe_reply = moves[move].safe_now = moves[move].best_reply = 1
    for seat in range(1, o.players):
        if o.lives[seat]:
            belief.guess(o, seat, unseen, w)
            _weigh(hand, pot, belief.is_done(o, seat), w.guesses, replies)
            _guessed_worth(replies, seat == rival, w.guesses, p)
            for move in range(len(actions)):
                _compare(hand, pot, actions[move], replies, seat == rival, moves[move])
            if seat == rival and o.phase != LAST_LAP:
                _look_ahead(hand, pot, actions, w.guesses, replies, moves)
    for m in moves:  # So far these were the chances of beating nobody.
        m.safe_reply, m.safe_now = 1 - m.safe_reply, 1 - m.safe_now


@kernel
def _waste(o: Struct, moves: np.ndarray) -> None:
    best, can_call = -np.inf, False
    for m in moves:
        best, can_call = max(best, m.worth), can_call or m.makes_31 > 0
    for m in moves:
        if o.phase == LAST_LAP:
            m.wasteful = belief.is_done(o, belief.next_seat(o)) and m.worth < best
        elif can_call:
            m.wasteful = not m.makes_31
        else:
            m.wasteful = CIRCLING * (o.laps >= duel.PATIENCE and not m.passes)


@kernel
def _last_swap(o: Struct, rival: int, p: Struct) -> None:
    p.next_known = count(read_set(o.known[rival])) / 2
    given, taken = o.last_swaps[rival, 0] - 1, o.last_swaps[rival, 1] - 1
    if taken >= 0:
        p.next_gave, p.next_took = (POINTS[given] - 6) / 4, (POINTS[taken] - 6) / 4
        p.next_same_suit = given // RANKS == taken // RANKS


@kernel
def _own_hand(
    o: Struct, hand: Trio, pot: Trio, action: int, unseen: int, known: int, m: Struct
) -> None:
    hand, pot = after(hand, pot, action)
    value, (suited, pairs) = worth(hand), shape(hand)
    m.passes, m.swap_all = action in (PASS, SWAP_ALL), action == SWAP_ALL
    m.worth, m.gain, m.makes_31 = _scaled(value + 0.0), (value - o.worth) / 14, value >= THIRTY_ONE
    m.suited_two, m.suited_three, m.pair = suited == 1, suited == 3, pairs > 0
    m.strong, m.pot_worth = max(value - 52, 0) / 6, _scaled(worth(pot) + 0.0)
    aces = (hand[0] % RANKS == ACE) + (hand[1] % RANKS == ACE) + (hand[2] % RANKS == ACE)
    m.ace_pair, m.ace_held = aces >= 2, aces > 0
    m.spare = (POINTS[hand[0]] + POINTS[hand[1]] + POINTS[hand[2]] - value / 2) / 10
    a, b, c = best_with(hand, pot[0]), best_with(hand, pot[1]), best_with(hand, pot[2])
    m.pot_best = _scaled(max(a, b, c) + 0.0)
    m.pot_second = _scaled(a + b + c - max(a, b, c) - min(a, b, c) + 0.0)
    m.pot_31s = (a >= THIRTY_ONE) + (b >= THIRTY_ONE) + (c >= THIRTY_ONE)
    m.dirties = (
        o.always_wash and 1 << pot[0] % RANKS | 1 << pot[1] % RANKS | 1 << pot[2] % RANKS == 7
    )
    gain = outs = known_outs = 0
    rows = HALVES[hand[1], hand[2]], HALVES[hand[0], hand[2]], HALVES[hand[0], hand[1]]
    for card in range(len(rows[0]) if o.phase != LAST_LAP else 0):
        best, is_unseen = max(rows[0][card], rows[1][card], rows[2][card]), has(unseen, card)
        gain += max(best - value, 0) * is_unseen
        outs += (best >= THIRTY_ONE - 1) & is_unseen
        known_outs += (best >= THIRTY_ONE - 1) & has(known, card)
    m.average_draw, m.outs_31, m.known_31s = gain / max(count(unseen), 1) / 4, outs / 3, known_outs


@kernel
def _signals(o: Struct, hand: Trio, pot: Trio, action: int, rival: int, m: Struct) -> None:
    """How a swap's cards relate to what has been shown."""
    if action < FIRST_SWAP:
        return
    given, taken = hand[(action - FIRST_SWAP) // 3], pot[(action - FIRST_SWAP) % 3]
    m.given, m.taken = (POINTS[given] - 9) / 2, (POINTS[taken] - 9) / 2
    suit, other_suit = given - given % RANKS, taken - taken % RANKS
    for rank in range(RANKS):
        m.given_suit_known += o.known[rival, suit + rank]
        m.taken_suit_known += o.known[rival, other_suit + rank]
        m.given_refused += o.passed_on[rival, suit + rank] / 3
    for card in range(given % RANKS, 4 * RANKS, RANKS):
        m.given_rank_known += o.known[rival, card]
    m.undoes = given == o.last_swaps[0, 1] - 1
    m.reveals = not o.known[0, given]


@kernel
def _weigh(hand: Trio, pot: Trio, is_done: bool, guesses: np.ndarray, replies: np.ndarray) -> None:
    """Fill a column of `replies` for each guessed hand.

    Rows 0 to 2 get its worth if it takes each card of the pot, rows 3 to 5 the same for each card
    of our hand, and row 6 its worth as it is.
    """
    for i in range(GUESSES):
        theirs = belief.guessed(guesses, i)
        value = replies[6, i] = worth(theirs)
        for slot in range(3):
            replies[slot, i] = value if is_done else best_with(theirs, pot[slot])
            replies[3 + slot, i] = value if is_done else best_with(theirs, hand[slot])


@kernel
def _guessed_worth(replies: np.ndarray, is_next: bool, guesses: np.ndarray, p: Struct) -> None:
    total = squares = suited = pairs = 0
    for i in range(GUESSES):
        total, squares = total + replies[6, i], squares + replies[6, i] ** 2
        by_suit, by_rank = shape(belief.guessed(guesses, i))
        suited, pairs = suited + (by_suit == 3), pairs + (by_rank > 0)
    mean = total / GUESSES
    p.others_lowest = min(p.others_lowest, _scaled(mean))
    p.others_highest = max(p.others_highest, _scaled(mean))
    if is_next:
        p.next_worth, p.next_spread = (
            _scaled(mean),
            np.sqrt(max(squares / GUESSES - mean**2, 0)) / 8,
        )
        p.next_suited, p.next_pair = suited / GUESSES, pairs / GUESSES


@kernel
def _compare(
    hand: Trio, pot: Trio, action: int, replies: np.ndarray, is_next: bool, m: Struct
) -> None:
    value = worth(after(hand, pot, action)[0])
    _, (a, b, c) = after((3, 4, 5), (0, 1, 2), action)  # The rows for the cards left in the pot.
    held, first, second, third = replies[6], replies[a], replies[b], replies[c]
    now = ahead = tied = calls = gain = 0
    for i in range(len(held)):  # Without branches, so that it runs on vectors.
        reply = max(held[i], first[i], second[i], third[i])
        now += (value > held[i]) + (value >= held[i])
        ahead, tied = ahead + (value > reply), tied + (value == reply)
        calls, gain = calls + (reply >= THIRTY_ONE), gain + reply - held[i]
    m.safe_now *= 1 - now / 2 / GUESSES
    m.safe_reply *= 1 - ahead / GUESSES
    m.best_reply *= (ahead + tied / 2) / GUESSES
    if is_next:
        m.ahead_now, m.ahead_reply = now / GUESSES - 1, (2 * ahead + tied) / GUESSES - 1
        m.tied_reply, m.next_makes_31 = 2 * tied / GUESSES, 2 * calls / GUESSES
        m.next_gain = gain / GUESSES / 8
    else:
        m.others_make_31 += calls / GUESSES


@kernel
def _look_ahead(
    hand: Trio,
    pot: Trio,
    actions: np.ndarray,
    guesses: np.ndarray,
    replies: np.ndarray,
    moves: np.ndarray,
) -> None:
    """Let the next player make their best swap, and see what the pot then offers us."""
    for move in range(len(actions)):
        if actions[move] < FIRST_SWAP:
            continue
        mine, left = after(hand, pot, actions[move])
        _, columns = after((3, 4, 5), (0, 1, 2), actions[move])
        value, offered = worth(mine), best_from(mine, left)
        kept = best_with(mine, left[0]), best_with(mine, left[1]), best_with(mine, left[2])
        ahead = gain = calls = blocks = 0
        for i in range(0, GUESSES, 2):
            a, b, c = replies[columns[0], i], replies[columns[1], i], replies[columns[2], i]
            reply, best = as_int(max(a, b, c, replies[6, i])), offered
            if reply >= THIRTY_ONE:
                best = value
            elif reply > replies[6, i]:
                taken = left[0] if a == reply else left[1] if b == reply else left[2]
                dropped = _dropped(belief.guessed(guesses, i), taken, reply)
                best = max(value, best_with(mine, dropped), kept[0] * (taken != left[0]))
                best = max(best, kept[1] * (taken != left[1]), kept[2] * (taken != left[2]))
            ahead += (best > reply) + (best >= reply)
            gain, calls = gain + best - value, calls + (best >= THIRTY_ONE)
            blocks += best < offered
        m, tried = moves[move], GUESSES // 2
        m.ahead_later, m.next_drop_gain = ahead / tried - 1, gain / tried / 10
        m.next_drop_31, m.next_blocks = calls / tried, blocks / tried


@kernel
def _dropped(hand: Trio, taken: int, value: int) -> int:
    """The card that goes when `taken` brings `hand` to `value`."""
    a, b, c = hand
    return a if worth((b, c, taken)) == value else b if worth((a, c, taken)) == value else c


FEATURES = Features(EENENDERTIGEN, POSITION, MOVE, describe, duel, reader.READER)
