"""A seeded evening at a shared table, at which people do anything in any order.

Whoever is present can always play a match to its end or leave it, and gets only their own cards.
"""

import os
import random
import secrets
from collections import Counter, defaultdict

import pytest
from hosting import House, hear
from starlette.websockets import WebSocketDisconnect

from kaartspel.envs import new_game
from kaartspel.play import limits
from kaartspel.play.lobby import dealer
from kaartspel.play.tables.live import Screen

STEPS = 120
EVENINGS = 3


class Evening:
    """It keeps its own account of who sat down where, to hold the server's answers to."""

    def __init__(self, chance, clock):
        self.chance, self.clock, self.house = chance, clock, House(None, ["greedy"], share=True)
        self.people = [self.house.host()]
        self.removed, self.screens, self.heard, self.matches = [], [], [], []
        self.sat_at = defaultdict(set)  # By person.
        self.owners = {}  # By match and seat, once the cards are dealt.
        self.names = (f"Guest {it}" for it in range(STEPS))
        for _ in range(3):
            self.come_in(None)

    def step(self):
        weights = {
            self.open_table: 3, self.join: 8, self.fill: 1, self.open_seats: 1, self.leave: 2,
            self.play: 6, self.see_it_through: 2, self.again: 5, self.rematch: 1, self.hand_over: 3,
            self.watch: 3, self.walk_off: 1, self.peek: 3, self.wait: 2, self.come_in: 1,
            self.switch_browser: 1, self.remove: 1, self.close: 1, self.restart: 1,
        }  # fmt: skip
        (action,) = self.chance.choices([*weights], [*weights.values()])
        action(self.chance.choice(self.people))
        self.check_cards()
        self.check_lobby()

    def ask(self, person, match, action, **body):
        answer = person.ask(f"matches/{match}/{action}", **body)
        assert answer.status_code in (200, 400, 404, 429)
        found = answer.json() or {}
        if "id" in found:
            self.sit(person, found["id"])
        return found

    def sit(self, person, match):
        self.sat_at[person.number].add(match)
        self.matches += [match] * (match not in self.matches)

    def pick(self, person, *stages):
        """Mostly a match at which the action makes sense, and sometimes any."""
        saved = {it.id: it for it in self.house.lobby.store.matches()}
        fit = [
            it for it in self.matches if it in saved and saved[it].stage(person.number) in stages
        ]
        if None in stages:
            fit = [it for it in fit if saved[it].is_waiting]
        pool = fit if fit and self.chance.random() < 0.9 else self.matches
        return self.chance.choice(pool or ["0" * 16])

    def look(self, person, match):
        """What the page gets when it opens the table, or None."""
        try:
            with person.live(match) as socket:
                update = hear(socket)
        except WebSocketDisconnect:
            return None
        if "state" in update:
            self.heard.append((person.number, update))
        return update.get("state")

    def come_in(self, _):
        self.people.append(self.house.guest(next(self.names)))

    def open_table(self, person):
        others = self.chance.choice([[None], [None], [None], [None, None], [None, "greedy"]])
        rules = {"players": len(others) + 1, "lives": self.chance.choice([1, 2]), "max_laps": 2}
        answer = person.ask("matches", game="eenendertigen", rules=rules, others=others)
        if answer.status_code != 429:
            self.sit(person, answer.json()["id"])

    def join(self, person):
        saved = self.house.lobby.store.last_seen(match := self.pick(person, None))
        seats = saved.people.values() if saved else []
        may_sit = any({it.guest, it.kept_for} - {None} <= {person.number} for it in seats)
        assert ("id" in self.ask(person, match, "join")) == may_sit

    def fill(self, person):
        self.ask(person, self.pick(person, "waiting"), "fill")

    def open_seats(self, person):
        self.ask(person, self.pick(person, "waiting"), "open-seats")

    def close(self, person):
        self.ask(self.people[0], self.pick(person, "waiting"), "close")

    def leave(self, person):
        match = self.pick(person, "waiting", "unfinished")
        self.ask(person, match, "leave")
        tables = [it for it in person.get("tables").json() if "'you'" in str(it["seats"])]
        unfinished = person.get("history/unfinished").json()["matches"]
        assert match not in [it["id"] for it in tables + unfinished]

    def play(self, person):
        """Those who are awaited move, for a while or until someone has to read a round's result."""
        match = self.pick(person, "unfinished")
        for _ in range(self.chance.choice([1, 6])):
            state = self.look(person, match)
            if not state or not state["awaited"]:
                return
            seat = self.house.lobby.store.read(match).people.get(state["awaited"][0])
            mover = next((it for it in self.people if seat and it.number == seat.guest), person)
            if (state := self.look(mover, match))["shows_round"] and self.chance.random() < 0.5:
                return
            mover.step(state)

    def hand_over(self, person):
        self.ask(
            person, self.pick(person, "unfinished"), "hand-over", seat=self.chance.randrange(3)
        )

    def rematch(self, person):
        self.ask(person, self.pick(person, "finished"), "rematch", seat=0, stand_in=True)

    def again(self, person):
        """Whoever is not asked first comes to the table that the others came to."""
        match = self.pick(person, "finished")
        before = self.house.lobby.store.last_seen(match)
        answer = self.ask(person, match, "again")
        if answer.get("key") == "sequel_gone":
            self.ask(person, match, "again", anew=True)
        elif "id" in answer and before.sequel:
            assert answer["id"] == before.sequel
        elif "id" in answer:
            held = {it.holder for it in self.house.lobby.store.read(answer["id"]).people.values()}
            assert held - {None} == set(before.guests) & {it.number for it in self.people}

    def see_it_through(self, person, match=None):
        """With what the page offers, while nobody else does anything."""
        match = match or self.pick(person, "waiting", "unfinished", "put_away")
        saved = self.house.lobby.store.last_seen(match)
        if not saved or person.number not in saved.guests:
            return
        for _ in range(100):
            self.house.lobby.tables[match].let_agents_play()
            state = self.look(person, match)
            if state["view"] and (state["view"]["is_over"] or state["is_out"]):
                return
            self._go_on(person, state)
        pytest.fail(f"stuck at {state}")

    def _go_on(self, person, state):
        if not state["view"]:
            assert not self.ask(person, state["id"], "fill")
        elif state["seat"] in state["stood_in"]:
            assert not self.ask(person, state["id"], "come-back")
        elif state["legal"] or state["shows_round"]:
            assert person.step(state).status_code == 200
        else:
            self.clock.now += limits.IDLE
            assert not self.ask(person, state["id"], "hand-over", seat=state["awaited"][0])

    def watch(self, person):
        """Leave a screen open at a table."""
        if self.look(person, match := self.pick(person, "waiting", "unfinished")):
            screen = Screen(person.number, lambda it: it and self.heard.append((person.number, it)))
            self.screens.append((table := self.house.lobby.tables[match], screen))
            table.watch(screen)

    def walk_off(self, person):
        for table, screen in self.screens:
            if screen.guest == person.number:
                table.unwatch(screen)

    def peek(self, person):
        match = self.chance.choice(self.matches or ["0" * 16])
        self.look(person, match)
        if person.get(f"matches/{match}/positions?seat=0&page=0").status_code == 200:
            assert match in self.sat_at[person.number]
            assert self.house.lobby.store.read(match).record.winners
        for removed in self.removed[-1:]:
            assert removed.get(self.house.invitation).status_code != 200 or removed.me is None
            assert self.look(removed, match) is None

    def wait(self, _):
        self.clock.now += self.chance.choice([limits.GONE, limits.IDLE, limits.ABANDONED])

    def switch_browser(self, person):
        link = self.people[0].ask(f"guests/{person.number}/link").json()["link"]
        person.cookies.clear()
        person.get(link)
        assert person.me == person.number

    def remove(self, person):
        if person is not self.people[0]:
            action = self.chance.choice(["remove", "forget"])
            assert self.people[0].ask(f"guests/{person.number}/{action}").status_code == 200
            self.people.remove(person)
            self.removed.append(person)

    def restart(self, _):
        self.house, self.screens = House(None, ["greedy"], share=True), []
        self.house.lobby.store.matches()  # As the command does at its start.
        self.people = [it.after_restart(self.house) for it in self.people]
        self.removed = [it.after_restart(self.house) for it in self.removed]

    def check_cards(self):
        while self.heard:
            guest, update = self.heard.pop()
            state = update["state"]
            assert state["id"] in self.sat_at[guest]
            saved = self.house.lobby.store.last_seen(state["id"])
            if not state["view"] or not saved:
                continue
            assert self.owners.setdefault((state["id"], state["seat"]), guest) == guest
            game = saved.record.start()
            views = [game.view(state["seat"])]
            for move in saved.record.moves:
                game.play(move)
                views.append(game.view(state["seat"]))
            assert all(it["view"] in views for it in (state, *update["frames"]))

    def check_lobby(self):
        """Every table that is listed has someone at it who can start it, and nobody sits twice."""
        welcome = {it.number for it in self.people}
        for saved in self.house.lobby.seating.listed(0):
            holders = Counter(it.holder for it in saved.people.values() if it.holder is not None)
            assert saved.guests
            assert set(holders) <= welcome
            assert set(holders.values()) == {1}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(EVENINGS))
def test_nobody_gets_stuck_or_sees_anothers_cards(seed, clock, monkeypatch):
    chance, lots = random.Random(seed), random.Random(seed)
    monkeypatch.setattr(secrets, "randbelow", chance.randrange)
    monkeypatch.setattr(secrets, "token_hex", lambda size=32: lots.randbytes(size).hex())
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.setattr(limits, "REQUESTS_A_SECOND", 100_000)
    monkeypatch.setattr(
        dealer, "new_game", lambda name, **rules: new_game(name, chance.getrandbits(32), **rules)
    )
    evening = Evening(chance, clock)
    for _ in range(STEPS):
        evening.step()
    for person in evening.people:
        for listed in person.get("history/unfinished").json()["matches"]:
            evening.see_it_through(person, listed["id"])
        assert person.get("history/unfinished").json()["total"] == 0
    evening.check_cards()
    clock.now += limits.ABANDONED
    assert evening.house.lobby.seating.listed(0) == []
