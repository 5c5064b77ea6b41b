"""Eenendertigen on lists of strings."""

from collections import Counter

PACK = [rank + suit for suit in "CDHS" for rank in "789TJQKA"]


def in_order(cards):
    return sorted(cards, key=PACK.index)


def numbered(cards):
    return [1 + PACK.index(card) for card in cards]


def worth(hand):
    if len({card[0] for card in hand}) == 1:
        return 32 if hand[0][0] == "A" else 30.5
    points = {"7": 7, "8": 8, "9": 9, "A": 11}
    return max(sum(points.get(card[0], 10) for card in hand if card[1] == s) for s in "CDHS")


class Eenendertigen:
    def __init__(self, decks, players, scoring, lives, max_laps, vuile_was, swap_all, **house):
        self.decks, self.players, self.scoring, self.max_laps = decks, players, scoring, max_laps
        self.vuile_was, self.swap_all, self.lives = vuile_was, swap_all, [lives] * players
        self.starting_lives, self.house, self.spared = lives, house, []
        self.scores = self.lives if scoring == "lives" else [0] * players
        self.round, self.winners, self.seen = 0, [], Counter()
        self.deal(players - 1)

    def after(self, seat):
        """Those who are still in, from the left of `seat`."""
        seats = [(seat + step) % self.players for step in range(1, self.players + 1)]
        return [seat for seat in seats if self.lives[seat]]

    def three(self):
        return [self.deck.pop(0) for _ in range(3)]

    def deal(self, dealer):
        self.deck, self.dealer, self.to_move = list(self.decks[self.round]), dealer, dealer
        self.round += 1
        self.hands = {seat: self.three() for seat in self.after(dealer)}
        self.pot, self.aside, self.is_blind, self.laps = self.three(), [], True, 0
        self.last_lap, self.swaps, self.passer, self.last_swap = None, Counter(), None, {}
        self.known, self.left_lying, self.given = ([set() for _ in self.lives] for _ in range(3))
        self.history, self.has_called = [], False
        if self.house["open_pot"]:
            self.wash()
            self.is_blind, self.to_move = False, self.after(dealer)[0]

    def view(self, seat):
        hand = [] if self.is_blind and seat == self.dealer else self.hands.get(seat, [])
        pot = [] if self.is_blind else self.pot
        return {
            "phase": "blind" if self.is_blind else "swap" if self.passer is None else "last_lap",
            "hand": in_order(hand),
            "worth": worth(hand) if hand else None,
            "pot": in_order(pot),
            "aside": in_order(self.aside),
            "known": [in_order(cards) for cards in self.known],
            "out": [lives == 0 for lives in self.lives],
            "dealer": self.dealer,
            "passer": self.passer,
            "has_called": self.has_called,
            "spared": self.spared,
            "laps": self.laps,
            "deck_size": len(self.deck),
        }

    def observation(self, seat):
        """As the manual's table describes it; what is left out is zero."""
        view, seats = self.view(seat), [(seat + i) % self.players for i in range(self.players)]
        return {
            "players": self.players,
            "highest_wins": self.scoring == "highest",
            "starting_lives": self.starting_lives,
            "max_laps": self.max_laps,
            "always_wash": self.vuile_was == "always",
            "swap_all": self.swap_all,
            "phase": ["blind", "swap", "last_lap"].index(view["phase"]),
            "laps": self.laps,
            "dealer": seats.index(self.dealer),
            "to_move": seats.index(self.to_move),
            "passer": -1 if self.passer is None else seats.index(self.passer),
            "deck_size": len(self.deck),
            "worth": 2 * (view["worth"] or 0),
            "lives": [self.lives[s] for s in seats],
            "hand_slots": numbered(view["hand"]),
            "pot_slots": numbered(view["pot"]),
            "last_swaps": [numbered(self.last_swap.get(s, ())) or [0, 0] for s in seats],
            **{key: [card in view[key] for card in PACK] for key in ("hand", "pot", "aside")},
            "known": [[card in self.known[s] for card in PACK] for s in seats],
            "passed_on": [
                [(card in self.left_lying[s]) + 2 * (card in self.given[s]) for card in PACK]
                for s in seats
            ],
        }

    def must_call(self):
        return self.last_lap is None and worth(self.hands[self.to_move]) >= 31

    def legal_moves(self):
        if self.is_blind:
            return ["keep", "switch"]
        if self.must_call():
            return ["verbied"]
        swaps = [
            f"swap {mine} {theirs}" for mine in self.hands[self.to_move] for theirs in self.pot
        ]
        return ["pass", *swaps] + ["swap all"] * self.swap_all

    def wash(self):
        washes = 0
        while sorted(card[0] for card in self.pot) == ["7", "8", "9"]:
            if len(self.deck) < 3:
                self.seen["vuile was with no cards left"] += 1
                break
            self.aside, self.pot, washes = self.aside + self.pot, self.three(), washes + 1
        self.seen["repeated vuile was"] += washes > 1

    def play(self, move):
        seat, hand = self.to_move, self.hands[self.to_move]
        cards = move.split()[1:] if move.count(" ") == 2 else []
        self.history.insert(0, (seat, "swap" if cards else move, cards))
        if move == "verbied":
            self.has_called = True
            is_last_turn = self.house["after_31"] == "last_turn"
            return self.end_turn(True) if is_last_turn else self.show("verbied")
        held, offered = set(hand), set(self.pot)
        if move in ("switch", "swap all"):
            self.hands[seat], self.pot = self.pot, hand
        elif move.startswith("swap"):
            _, mine, theirs = move.split()
            hand[hand.index(mine)], self.pot[self.pot.index(theirs)] = theirs, mine
            self.swaps[seat], self.last_swap[seat] = self.swaps[seat] + 1, (mine, theirs)
        if not self.is_blind:
            holds = set(self.hands[seat])
            self.known[seat] = self.known[seat] - (held - holds) | holds - held
            self.given[seat] |= held - holds
            self.left_lying[seat] |= offered - holds
        if self.is_blind or (self.vuile_was == "always" and move != "pass"):
            self.wash()
        if self.is_blind:
            self.is_blind, self.to_move = False, self.after(seat)[0]
        elif not self.must_call():
            self.end_turn(move in ("pass", "swap all"))
        return None

    def end_turn(self, passes):
        if passes and self.last_lap is None:
            self.last_lap, self.passer = self.after(self.to_move)[:-1], self.to_move
        self.laps += self.last_lap is None and self.to_move == self.dealer
        if self.last_lap:
            self.to_move = self.last_lap.pop(0)
        elif self.last_lap is not None:
            self.show("verbied" if self.has_called else "pass")
        elif all(self.swaps[seat] == self.max_laps for seat in self.hands):
            self.show("lap limit")
        else:
            self.to_move = self.after(self.to_move)[0]

    def show(self, how):
        self.seen[how] += 1
        worths = {seat: worth(hand) for seat, hand in sorted(self.hands.items())}
        if self.scoring == "highest":
            self.scores, self.to_move = list(worths.values()), None
            self.winners = [seat for seat in worths if worths[seat] == max(self.scores)]
            return
        losers = [seat for seat in worths if worths[seat] == min(worths.values())]
        if how == "verbied" and self.house["after_31"] == "all_lose":
            losers = [seat for seat in worths if worths[seat] < 31] or losers
        losses = Counter(losers)
        if how == "pass" and self.house["wrong_pass"] and self.passer in losers:
            losses[self.passer] = 2
        put_out = [seat for seat in worths if losses[seat] >= self.lives[seat]]
        if put_out == list(worths):
            self.seen["everyone out"] += 1
            losses, put_out = {}, []
        for seat, loss in losses.items():
            self.lives[seat] = max(self.lives[seat] - loss, 0)
        if self.house["last_chance"] and not self.spared:
            self.spared = put_out
            self.seen["several op de bok"] += len(put_out) > 1
            for seat in put_out:
                self.lives[seat] = 1
        if len(self.after(0)) == 1:
            self.winners, self.to_move = self.after(0), None
        else:
            self.deal(self.after(self.dealer)[0])

    def greedy_rank(self, move):
        """The baseline as the design describes it; it plays a move of the lowest rank."""
        hand, words = self.hands[self.to_move], move.split()
        if len(words) == 3:
            gain = worth([words[2] if card == words[1] else card for card in hand]) - worth(hand)
            return (0 if gain > 0 else 2), -gain
        is_content = self.last_lap is not None or worth(hand) >= 20
        return (1 if move in ("keep", "verbied") or (move == "pass" and is_content) else 3), 0
