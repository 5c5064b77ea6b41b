"""Duizenden on lists of strings. `reshuffle(cards)` says in which order a new deck lies."""

import itertools
from collections import Counter

RANKS, SUITS = "A23456789TJQK", "CDHS"
RUNS = [[(RANKS + "A")[low + i] + suit for i in range(3)] for suit in SUITS for low in range(12)]
SETS = [[r + s for s in suits] for r in RANKS for suits in itertools.combinations(SUITS, 3)]
CARDS = [rank + suit for suit in SUITS for rank in RANKS] + ["*"]


def in_order(cards):
    return sorted(cards, key=CARDS.index)


def counted(cards):
    return [cards.count(card) for card in CARDS]


def pack(packs):
    return ([rank + suit for suit in SUITS for rank in RANKS] + ["*", "*"]) * packs


def points(card):
    if card[0] == "*":
        return 25
    return 100 if card == "QS" else 20 if card[0] == "A" else 10 if card[0] in "TJQK" else 5


def physical(card):
    return "*" if card[0] == "*" else card


def openings(meld):
    """The (card, end) pairs that would extend `meld`."""
    first, last = meld[0][-2:], meld[-1][-2:]
    if first[1] != last[1]:
        return [(first[0] + s, "set") for s in SUITS if all(card[-1] != s for card in meld)]
    low = [] if first[0] == "A" else [(RANKS[RANKS.index(first[0]) - 1] + first[1], "low")]
    high = [] if last[0] == "A" else [((RANKS + "A")[RANKS.index(last[0]) + 1] + last[1], "high")]
    return low + high


class Duizenden:
    def __init__(self, decks, reshuffle, players, packs, target, reshuffles, max_rounds):
        self.decks, self.reshuffle, self.players = decks, reshuffle, players
        self.target, self.reshuffles, self.max_rounds = target, reshuffles, max_rounds
        self.packs = packs
        self.scores, self.round, self.winners, self.seen = [0] * players, 0, [], Counter()
        self.deal()

    def deal(self):
        self.deck, self.to_move = list(self.decks[self.round]), self.round % self.players
        self.round += 1
        self.hands, self.melds = [[] for _ in self.scores], [[] for _ in self.scores]
        for place in range(self.players):
            self.hands[(self.to_move + place) % self.players] = self.deck[:13]
            del self.deck[:13]
        self.pile, self.left, self.has_played = [self.deck.pop(0)], self.reshuffles, set()
        self.phase, self.drew_queen, self.laid = "draw", False, 0
        self.known, self.left_lying, self.thrown = ([[] for _ in self.scores] for _ in range(3))
        self.drawn, self.recycled, self.turns, self.history = None, [], 0, []

    def view(self, seat):
        return {
            "phase": self.phase,
            "first_turn": self.to_move not in self.has_played,
            "hand": in_order(self.hands[seat]),
            "drawn": self.drawn if seat == self.to_move else None,
            "pile": self.pile,
            "melds": self.melds,
            "deck_size": len(self.deck),
            "hand_sizes": [len(hand) for hand in self.hands],
            "known": [in_order(cards) for cards in self.known],
            "reshuffles_left": self.left,
            "table_points": [sum(points(c) for m in melds for c in m) for melds in self.melds],
        }

    def observation(self, seat):
        """As the manual's table describes it; what is left out is zero."""
        view, seats = self.view(seat), [(seat + i) % self.players for i in range(self.players)]
        fits = [{it for meld in self.melds[s] for it in openings(meld)} for s in seats]
        laid = [[card for meld in self.melds[s] for card in meld] for s in seats]
        ends = {"low": 1, "high": 2, "set": 4}
        return {
            "players": self.players,
            "packs": self.packs,
            "target": divmod(self.target, 100),
            "max_rounds": divmod(self.max_rounds, 100),
            "reshuffles": self.reshuffles,
            "round": divmod(self.round, 100),
            "reshuffles_left": self.left,
            "starter": seats.index((self.round - 1) % self.players),
            "to_move": seats.index(self.to_move),
            "phase": ["draw", "claim", "lay"].index(self.phase),
            "laps": min(self.turns // self.players, 127),
            "has_melded": self.laid > 0,
            "drawn": 1 + CARDS.index(view["drawn"]) if view["drawn"] else 0,
            "deck_size": len(self.deck),
            "pile_size": len(self.pile),
            "hand_sizes": [len(self.hands[s]) for s in seats],
            "totals": [divmod(self.scores[s], 100) for s in seats],
            "table_points": [divmod(view["table_points"][s], 100) for s in seats],
            "hand": counted(self.hands[seat]),
            "pile": [1 + CARDS.index(card) for card in reversed(self.pile)],
            "melded": counted([physical(card) for cards in laid for card in cards]),
            "recycled": counted(self.recycled),
            "known": [counted(self.known[s]) for s in seats],
            "ends": [
                [sum(ends[e] for c, e in it if c == card) for card in CARDS[:-1]] for it in fits
            ],
            "stand_ins": [["*" + card in cards for card in CARDS[:-1]] for cards in laid],
            "passed_on": [
                [(card in self.left_lying[s]) + 2 * (card in self.thrown[s]) for card in CARDS]
                for s in seats
            ],
        }

    def legal_moves(self):
        hand = self.hands[self.to_move]
        if self.phase == "draw":
            return ["draw", "take"] if self.lays(claiming=True) else ["draw"]
        if self.phase == "claim":
            return self.lays(claiming=True)
        ends_round = len(hand) == 1 or not (self.deck or self.left)
        moves = [f"discard {c}" for c in set(hand) if c != "QS" or (self.drew_queen and ends_round)]
        if self.to_move in self.has_played:
            moves += [f"swap {card}" for card in set(hand) if self.joker_for(card)]
        return moves + self.lays(claiming=False)

    def lays(self, claiming):
        hand, is_first = self.hands[self.to_move], self.to_move not in self.has_played
        usable, options = hand + self.pile[-1:] * claiming, []
        if not (is_first and self.laid) and not (claiming and len(hand) < 3):
            for trio in RUNS + SETS:
                forms = [[c] * (c in usable) + ["*" + c] * ("*" in usable) for c in trio]
                options += [("meld", list(cards), []) for cards in itertools.product(*forms)]
        if not is_first and not (claiming and len(hand) != 1):
            for card, end in {it for meld in self.melds[self.to_move] for it in openings(meld)}:
                options += [("add", [card], [end]), ("add", ["*" + card], [end])]
        return [
            " ".join([verb, *cards, *end])
            for verb, cards, end in options
            if self.may_lay([physical(card) for card in cards], usable, claiming, is_first)
        ]

    def may_lay(self, cards, usable, claiming, is_first):
        if any(cards.count(card) > usable.count(card) for card in cards):
            return False
        if (is_first and "*" in cards) or (claiming and self.pile[-1] not in cards):
            return False
        rest = usable + self.pile[:-1] * claiming
        for card in cards:
            rest.remove(card)
        is_stuck = rest == ["QS"] and not self.drew_queen
        self.seen["lone queen"] += is_stuck
        return bool(rest) and not is_stuck

    def joker_for(self, card):
        for step in range(1, self.players):
            for meld in self.melds[(self.to_move + step) % self.players]:
                if "*" + card in meld:
                    return meld
        return None

    def described(self, verb, words):
        """The kind of a move and its cards, with a laid joker as the card that it stands for."""
        jokers, cards = "".join(words).count("*"), [word[-2:] for word in words]
        if verb == "meld":
            kind = "run" if cards in RUNS else "set"
            return kind + f" with {jokers} joker{'s' * (jokers > 1)}" * (jokers > 0), cards
        if verb == "add":
            return f"add{' joker' * jokers} {words[1]}", cards[:1]
        return verb + " joker" * jokers, self.pile[-1:] if verb == "take" else cards

    def play(self, move):
        verb, *words = move.split()
        self.history.insert(0, (self.to_move, *self.described(verb, words)))
        hand, known = self.hands[self.to_move], self.known[self.to_move]
        if verb == "take":
            self.phase = "claim"
            self.seen["one-card take"] += len(hand) == 1
            return
        if self.phase == "claim":
            hand += self.pile
            known += self.pile
            self.pile = []
        self.phase = "lay"
        for card in words[:1] if verb == "add" else words:
            hand.remove(physical(card))
            if physical(card) in known:
                known.remove(physical(card))
        getattr(self, verb)(*words)
        if not hand or (len(hand) == 2 and hand[0][0] == hand[1][0]):
            self.end_round("last pair" if hand else "went out")
        elif verb == "discard":
            self.end_turn()

    def draw(self):
        self.drew_queen, self.drawn = self.deck[0] == "QS", self.deck[0]
        self.left_lying[self.to_move].append(self.pile[-1])
        self.hands[self.to_move].append(self.deck.pop(0))

    def meld(self, *cards):
        self.melds[self.to_move].append(list(cards))
        self.laid += 1

    def add(self, card, end):
        meld = next(m for m in self.melds[self.to_move] if (card[-2:], end) in openings(m))
        meld.insert(0 if end == "low" else len(meld), card)
        if end == "set":
            meld.sort(key=lambda card: card[-1])

    def swap(self, card):
        meld = self.joker_for(card)
        meld[meld.index("*" + card)] = card
        self.hands[self.to_move].append("*")
        self.known[self.to_move].append("*")
        self.seen["swap"] += 1

    def discard(self, card):
        self.pile.append(card)
        self.thrown[self.to_move].append(card)
        self.seen["queen discarded"] += card == "QS"

    def end_turn(self):
        if not self.deck:
            if not self.left:
                return self.end_round("spent deck")
            self.deck, self.pile, self.left = (
                self.reshuffle(self.pile[:-1]),
                self.pile[-1:],
                self.left - 1,
            )
            self.seen["reshuffle"] += 1
            self.recycled = list(self.deck)
        self.has_played.add(self.to_move)
        self.turns, self.drawn = self.turns + 1, None
        self.to_move = (self.to_move + 1) % self.players
        self.phase, self.drew_queen, self.laid = "draw", False, 0
        return None

    def end_round(self, how):
        self.seen[how] += 1
        for seat, (hand, melds) in enumerate(zip(self.hands, self.melds, strict=True)):
            self.scores[seat] += sum(points(c) for m in melds for c in m) - sum(map(points, hand))
        best = max(self.scores)
        if best >= self.target or self.round == self.max_rounds:
            self.winners = [seat for seat, score in enumerate(self.scores) if score == best]
            self.to_move = None
        else:
            self.deal()

    def greedy_rank(self, move):
        """The baseline as the design describes it; it plays a move of the lowest rank."""
        verb, *words = move.split()
        order = ["take0", "swap0", "meld0", "add0", "meld1", "meld2", "add1", "meld3", "draw0"]
        if verb != "discard":
            kind = f"{verb}{move.count('*')}"
            return order.index(kind), -sum(map(points, words)) * (kind == "meld0"), 0
        card, others = words[0], set(self.hands[self.to_move]) - {words[0]}
        trios = sum(card in trio and bool(others & set(trio)) for trio in RUNS + SETS)
        return 10 + (card == "*"), trios, -points(card)
